import assert from "node:assert/strict";
import { test } from "node:test";
import { GUARDED, KEYS } from "./support/credentials.js";
import { detailsFixture, triple } from "./support/details.js";

const fixture = detailsFixture([], GUARDED, KEYS.admin);
const { request, store, ingest, uuidOf, open, see, gone, texts, press } = fixture;

const field = (label) => fixture.page.locator("dialog").getByLabel(label, { exact: true });

/** Fills the open dialog's fields, by label, and presses its button. */
async function submit(action, values = {}) {
  for (const [label, value] of Object.entries(values)) await field(label).fill(value);
  await press(action, "dialog");
}

/** Every fact of the group, by its wording. */
async function stored(group) {
  const query = `query($group: String!) { entityEdges(groupIds: [$group], time: {allTime: true}) {
    nodes { uuid fact name validAt validAtPrecision invalidAt retracted pinned confidence value { number unit } } } }`;
  return Object.fromEntries((await request(query, { group })).entityEdges.nodes.map((fact) => [fact.fact, fact]));
}

const homes = (group) =>
  store(group, triple("Ana|LIVES_IN|Oslo", { validAt: "2018", replaces: true }), triple("Ana|LIVES_IN|Rome", { validAt: "2022", replaces: true }));

test("a fact is pinned, ended, retracted and restored, and the focus stays on its button", async () => {
  const [, fact] = await homes("keep");
  const page = await open({ group: "keep", fact });
  await press("Pin");
  await see("#details .chip", "pinned");
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "Unpin");

  await press("End");
  await submit("End", { "No longer true from": "2021", "Reason (optional)": "She left" });
  await see("dialog .error", "had not begun");
  await submit("End", { "No longer true from": "2024-05" });
  await see("#details .revisions li:first-child", /Ended by admin.*none → May 2024.*She left/);
  await page.waitForFunction(() => document.activeElement.textContent === "End");

  await press("Retract");
  await field("Reason (optional)").press("Escape");
  await gone("dialog");
  assert.equal((await stored("keep"))["Ana lives in Rome"].retracted, false);
  await press("Retract");
  await submit("Retract");
  await see("#details [role=status]", "moved the end of “Ana lives in Oslo”");
  assert.equal((await stored("keep"))["Ana lives in Oslo"].invalidAt, null);
  await press("Restore");
  await see("#details .timeline .fact", /Oslo2018 – 2022/);
});

test("a correction sends only what was edited, and a refused one keeps what was typed", async () => {
  const [, fact] = await homes("correct");
  await open({ group: "correct", fact });
  await press("Correct");
  await store("correct", triple("Ana|LIVES_IN|Rome", { validAt: "2022", confidence: 0.7 }));
  await submit("Save", { Wording: "Ana has a flat in Rome", Until: "2001" });
  await see("dialog .error", "not after the start");
  await submit("Save", { Until: "" });
  await see("#details h2", "Ana has a flat in Rome");
  const { confidence, validAtPrecision } = (await stored("correct"))["Ana has a flat in Rome"];
  assert.deepEqual([confidence, validAtPrecision], [0.7, "YEAR"]);
});

test("another object retracts the fact and takes its place, and the first can be put back", async () => {
  const [fact] = await store("object", triple("Ana|earns|50000", { valueType: "NUMBER", unit: "EUR", pinned: true }));
  const standing = async () => Object.values(await stored("object")).flatMap((one) => (one.retracted ? [] : [[one.value, one.validAt, one.invalidAt, one.pinned]]));
  await open({ group: "object", fact });
  await press("Correct");
  await submit("Save", { Value: "lots" });
  await see("dialog .error", "not a NUMBER");
  assert.deepEqual(await standing(), [[{ number: 50000, unit: "EUR" }, null, null, true]]);
  for (const number of [55000, 50000]) {
    await submit("Save", { Value: String(number) });
    await see("#details h2", `${number} EUR`);
    assert.deepEqual(await standing(), [[{ number, unit: "EUR" }, null, null, true]]);
    await press("Correct");
  }
});

test("a correction that is cut off half way says so, and saving again finishes it", async () => {
  const [fact] = await store("halfway", triple("Ana|earns|50000", { valueType: "NUMBER" }));
  const standing = async () => Object.values(await stored("halfway")).flatMap((one) => (one.retracted ? [] : [[one.fact, one.validAt]]));
  const page = await open({ group: "halfway", fact });
  await page.route("**/graphql", (route) => (route.request().postData().includes("mutation Retract") ? route.abort() : route.fallback()));
  await press("Correct");
  // The server starts an undated fact now if it replaces another, and the page takes that start away last.
  await page.getByLabel("It replaces").check();
  await submit("Save", { Value: "55000" });
  await see("dialog .error", /“Ana earns 55000” is stored.*Save again/);
  assert.equal((await standing()).length, 2);
  assert.ok((await stored("halfway"))["Ana earns 55000"].validAt);
  await page.unroute("**/graphql");
  await submit("Save");
  await see("#details h2", "55000");
  assert.deepEqual(await standing(), [["Ana earns 55000", null]]);
});

test("the second click of a double click neither undoes the first nor confirms a new list", async () => {
  const [fact] = await store("twice", triple("Ana|likes|Tea"));
  const page = await open({ group: "twice", fact });
  async function secondClick(name, within) {
    const button = page.locator(within).getByRole("button", { name, exact: true });
    await button.hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
  }
  await press("Pin");
  await see("#details [role=status]", "Pinned");
  await secondClick("Unpin", "#details");
  // Any button of Mend empties this line as soon as it is pressed.
  assert.match((await texts("#details .mended")).join(), /Pinned/);
  await press("Unpin");
  await gone("#details .chip", "pinned");
  assert.equal((await stored("twice"))["Ana likes Tea"].pinned, false);

  await open({ group: "twice", entity: await uuidOf("twice", "Tea") });
  await press("Delete");
  await see("dialog h3", "1 fact");
  await store("twice", triple("Bo|likes|Tea"));
  await submit("Delete");
  await see("dialog .error", "nothing was erased");
  await fixture.page.locator("dialog .danger").dispatchEvent("click", { detail: 2 });
  await press("Cancel", "dialog");
  assert.equal(Object.keys(await stored("twice")).length, 2);
});

test("an added fact joins the stored relation and the chosen entity, or starts an empty group", async () => {
  await homes("add");
  await store("add", triple("Bo|LIVES_IN|Bergen Sentrum"));
  const page = await open({ group: "add", entity: await uuidOf("add", "Ana") });
  await press("Add a fact");
  await field("Object").fill("Bergen");
  await page.getByRole("radio", { name: /Bergen Sentrum/ }).check();
  await page.getByLabel("It replaces").check();
  await submit("Add", { Relation: "lives in", "From (optional)": "2025-02" });
  await see("#details h2", "Ana lives in Bergen Sentrum");
  await see("#details .timeline .fact", /Rome2022 – Feb 2025/);

  await page.evaluate(() => (location.hash = "group=empty"));
  await press("Add a fact");
  await field("Kind of object").selectOption("A number");
  await submit("Add", { Subject: "Rex", Relation: "weighs", Value: "9.5", Unit: "kg" });
  await see("#details h2", "Rex weighs 9.5 kg");
});

test("entities are renamed, merged and unmerged", async () => {
  await store("who", triple("Mel|paints|Sunsets"), triple("Melanie|plays|Violin"));
  const page = await open({ group: "who", entity: await uuidOf("who", "Mel") });
  await press("Rename");
  await submit("Rename", { Name: "Melanie" });
  await see("dialog .error", /merge/i);
  await page.getByLabel("still leads to it").uncheck();
  await submit("Rename", { Name: "Melly" });
  await see("#details .fact", "Melly paints Sunsets");
  assert.equal(await uuidOf("who", "Mel"), undefined);

  await press("Merge");
  await submit("Merge", { "The same as": "Melanie" });
  await see("dialog .error", "Choose the other entity");
  await page.getByRole("radio", { name: /Melanie 1 fact/ }).check();
  await page.getByRole("radio", { name: "Keep “Melanie”" }).check();
  await submit("Merge");
  await see("#details .fact", "Melanie paints Sunsets");
  await see("#details", "Also called Melly");

  await press("Unmerge");
  await submit("Unmerge");
  await gone("#details .merge");
  assert.deepEqual(Object.keys(await stored("who")).sort(), ["Melanie plays Violin", "Melly paints Sunsets"]);
});

test("Forget first names the words and records that go, and then does just that", async () => {
  await store("forget", triple("Eve|LIVES_IN|Graz", { validAt: "2018" }));
  const moved = triple("Eve|LIVES_IN|Rome", { validAt: "2022", replaces: true, quote: "I moved to Rome", uuid: "eve-rome" });
  await ingest("forget", { uuid: "diary", content: "I moved to Rome, and it rains.", facts: [moved] });
  await open({ group: "forget", fact: "eve-rome" });
  await press("Forget");
  await see("dialog li");
  assert.deepEqual(await texts("dialog li > span"), ["Rome", "Eve lives in Rome", "I moved to Rome", "Eve lives in Graz"]);
  assert.ok((await stored("forget"))["Eve lives in Rome"]);
  await submit("Forget");
  await see("#details [role=status]", "forgotten");
  assert.equal((await request('{ episodicNode(uuid: "diary") { content } }')).episodicNode.content, "███████████████, and it rains.");
  assert.equal((await stored("forget"))["Eve lives in Graz"].invalidAt, null);
  assert.equal(await uuidOf("forget", "Rome"), undefined);
});

test("Delete lists every fact that goes, and asks again if that has changed", async () => {
  await store("delete", ...Array.from({ length: 10 }, (_, n) => triple(`P${n}|visited|Hub`)), triple("P0|knows|P1"));
  await open({ group: "delete", entity: await uuidOf("delete", "Hub") });
  await press("Delete");
  await press("Show more", "dialog");
  await see("dialog footer", "All 10 facts");
  await store("delete", triple("Late|visited|Hub"));
  await submit("Delete");
  await see("dialog .error", "nothing was erased");
  await see("dialog h3", "11 facts will be erased");
  await submit("Delete");
  await see("#details [role=status]", "deleted");
  assert.deepEqual(Object.keys(await stored("delete")), ["P0 knows P1"]);
});

test("a reader gets no button that writes, where a writer gets them all", async () => {
  const [fact] = await homes("north");
  await store("north", triple("Anna|likes|Tea"));
  const [keep, merge] = [await uuidOf("north", "Ana"), await uuidOf("north", "Anna")];
  await request("mutation($keep: ID!, $merge: ID!) { mergeEntities(keep: $keep, merge: [$merge]) { mergeId } }", { keep, merge });
  const views = [
    [{}, "north", ["Add a fact"]],
    [{ entity: keep }, /^Ana$/, ["Add a fact", "Rename", "Merge", "Delete", "Unmerge"]],
    [{ fact }, "Oslo", ["Correct", "End", "Retract", "Pin", "Forget"]],
  ];
  for (const key of [KEYS.north, KEYS.reader]) {
    const page = await open({ group: "north" }, key);
    for (const [view, heading, buttons] of views) {
      await page.evaluate((hash) => (location.hash = hash), String(new URLSearchParams({ group: "north", ...view })));
      await see("#details h2", heading);
      assert.deepEqual(await texts("#details :is(.actions, .merge) button"), key === KEYS.reader ? [] : buttons);
    }
  }
});
