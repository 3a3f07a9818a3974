import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { launchBrowser, openPage } from "./support/browser.js";
import { startServer } from "./support/server.js";
import { clickNode, drawn, holds, nodes } from "./support/stage.js";

let server, browser, page;

const open = async (hash, options) => (page = await openPage(browser, `${server.url}/${hash}`, { reducedMotion: "reduce", ...options }));
const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const slider = (name) => page.getByRole("slider", { name });
const uuidOf = async (group, name) =>
  (await server.request("query($group: String!, $name: String!) { entity(groupId: $group, name: $name) { uuid } }", { group, name })).entity.uuid;
const remove = async (group, name) => server.request("mutation($uuid: ID!) { deleteNodes(uuids: [$uuid]) { __typename } }", { uuid: await uuidOf(group, name) });
const residents = (town, count) => Array.from({ length: count }, (_, n) => ({ subject: `${town} resident ${n}`, relation: "lives_in", object: town }));

before(async () => ([server, browser] = await Promise.all([startServer(["--demo"]), launchBrowser()])));
after(() => Promise.all([server.stop(), browser.close()]));
afterEach(async () => {
  assert.deepEqual(page.faults, []);
  await page.close();
});

test("a large group opens on its best-connected entities, says that they are a part, and ranks them only when it must", async () => {
  const towns = Array.from({ length: 14 }, (_, n) => residents(`Town ${n}`, 30 - n));
  await server.upsert("towns", towns.flat());
  await open("#group=towns");
  await see("#counts", "A part of the group: 36 of 329 facts true at this time");
  assert.deepEqual((await page.locator("#details .hub").allTextContents()).slice(0, 2), ["Town 030 facts", "Town 129 facts"]);
  assert.equal((await nodes(page)).find(({ name }) => name === "Town 0").label, "Town 0\n+27 more");

  let rankings = 0;
  page.on("request", (request) => (rankings += request.postData()?.includes("bestConnected") ?? 0));
  await server.upsert("towns", [{ subject: "A newcomer", relation: "lives_in", object: "Town 0" }]);
  await see("#details .hub", "31 facts");
  await see("#counts", "of 330 facts");
  assert.equal(rankings, 0);

  await remove("towns", "Town 0");
  await see("#details .hub", "Town 12");
  await drawn(page, "node", "Town 0", false);
});

test("the stage grows where it is clicked, counts a shared fact once, and draws the chosen fact", async () => {
  await server.upsert("twins", [...residents("Buda", 25), ...residents("Pest", 100), { subject: "Buda", relation: "faces", object: "Pest" }]);
  await open(`#group=twins&alone=1&open=${await uuidOf("twins", "Buda")}`);
  await see("#counts", "26 of 126 facts");
  await clickNode(page, "Pest");
  await page.locator("#counts", { hasText: /5[56] of 126 facts/ }).waitFor();
  const onStage = await nodes(page);
  const missing = Array.from({ length: 100 }, (_, n) => `Pest resident ${n}`).filter((name) => !onStage.some((node) => node.name === name));
  assert.equal(onStage.find(({ name }) => name === "Pest").label, `Pest\n+${missing.length} more`);
  await see("#counts", `${126 - missing.length} of 126 facts`);

  await page.locator("#search").fill(`${missing.at(-1)} lives in Pest`);
  await page.getByRole("option", { name: `${missing.at(-1)} lives in Pest` }).click();
  await drawn(page, "edge.chosen", `${missing.at(-1)} > Pest`);
  await holds(page, `${missing.at(-1)} > Pest`);

  await page.getByRole("button", { name: "Start over" }).click();
  await see("#details", "Best connected");
});

test("Known at stops at every revision of a fact, on a scale of its own", async () => {
  for (let n = 1; n <= 14; n++) await server.upsert("revised", [{ subject: "Noor", relation: "plays", object: "Cello", confidence: n / 20 }]);
  const { entityEdges } = await server.request('{ entityEdges(groupIds: ["revised"]) { nodes { revisions { nodes { recordedAt } } } } }');
  await open("#group=revised");
  await page.locator('#known-at[max="14"]').waitFor();
  await slider("Known at").press("ArrowLeft");
  await page.waitForURL((url) => new URLSearchParams(url.hash.slice(1)).get("knownAt") === entityEdges.nodes[0].revisions.nodes[12].recordedAt);

  await server.upsert("revised", [{ subject: "Noor", relation: "plays", object: "Cello", confidence: 0.9 }]);
  await page.locator('#known-at[max="15"]').waitFor();
  await page.locator("#group").selectOption("demo");
  await see("#known-marks", "3 Feb 2020");
});

test("an odd date leaves True at usable, and Back undoes a slider's moves", async () => {
  const lived = (object, validAt, invalidAt) => ({ subject: "Noor", relation: "lives_in", object, validAt, invalidAt });
  await server.upsert("odd", [lived("Rome", "0079", "0080"), lived("Oslo", "2020", "2021"), lived("Bern", "2021", "2023"), lived("Riga", "2023", "9999")]);
  await open("#group=odd");
  await holds(page, "Noor > Riga");
  const { width, height } = await slider("True at").boundingBox();
  await slider("True at").click({ position: { x: width / 2, y: height / 2 } });
  assert.match(await page.locator("#valid-date").inputValue(), /^202\d/);

  await page.locator("#valid-date").fill("2022-06-01");
  await slider("True at").press("ArrowLeft");
  await slider("True at").press("ArrowLeft");
  assert.equal(await page.locator("#valid-date").inputValue(), "2020-01-01");
  await holds(page, "Noor > Oslo");

  await page.goBack();
  await holds(page, "Noor > Riga");
  assert.equal(page.url(), `${server.url}/#group=odd`);
});

test("a day in the date box takes in what began during it, and today is Now", async () => {
  const played = (object, validAt) => ({ subject: "Noor", relation: "plays", object, validAt });
  await server.upsert("today", [played("Cello", "2024-05-01T15:00:00Z"), played("Oboe", new Date().toISOString())]);
  await open("#group=today", { timezoneId: "Pacific/Honolulu" });
  await page.locator("#valid-date").fill("2024-05-01");
  await drawn(page, "edge.idle", "Noor > Oboe");
  await holds(page, "Noor > Cello");

  await page.locator("#valid-date").fill(new Date().toLocaleDateString("en-CA", { timeZone: "Pacific/Honolulu" }));
  await holds(page, "Noor > Oboe");
  assert.ok(await page.getByRole("button", { name: "Now", exact: true }).isDisabled());
});

test("Enter takes the hit of what is in the search box, however soon it is pressed", async () => {
  await open("#group=demo");
  await holds(page, "Marek Lindqvist > Lisbon");
  await page.locator("#search").fill("Marek");
  await see("#hits [aria-selected=true]", "Marek Lindqvist");

  let release;
  const entered = new Promise((resolve) => (release = resolve));
  await page.route("**/graphql", (route) => entered.then(() => route.continue()));
  await page.locator("#search").fill("Priya");
  await page.keyboard.press("Enter");
  release();
  await drawn(page, "node.chosen", "Priya Raman");
  await page.goBack();
  assert.equal(page.url(), `${server.url}/#group=demo`);
});

test("a search finds notes, shows more on demand, and drops what is deleted", async () => {
  await server.upsert("found", residents("Ghent", 6));
  const content = `${"Nothing much happened. ".repeat(8)}The kettle was descaled.`;
  await server.request('mutation($content: String!) { ingest(groupId: "found", episodes: [{content: $content, facts: []}]) { jobs { uuid } } }', { content });
  await open("#group=found");
  await holds(page, "Ghent resident 0 > Ghent");
  await page.locator("#search").fill("Ghent resident");
  await page.getByRole("option", { name: "Show more results" }).click();
  for (let n = 0; n < 6; n++) await page.getByRole("option", { name: `Ghent resident ${n}`, exact: true }).waitFor();

  await remove("found", "Ghent resident 3");
  await page.waitForFunction(() => !document.getElementById("hits").textContent.includes("resident 3"));
  await see("#hits", "Ghent resident 4");

  await page.locator("#search").fill("kettle");
  await page.getByRole("option", { name: /^….*The kettle was descaled/ }).click();
  await page.waitForURL(/note=.*tab=notes/);
  await see("#notes", content);
});

test("a live update leaves the keyboard's focus where it is", async () => {
  await server.upsert("focus", residents("Ghent", 2));
  await open("#group=focus");
  await page.getByRole("button", { name: "Ghent resident 1 lives in Ghent" }).focus();
  await server.upsert("focus", [{ subject: "Ada", relation: "lives_in", object: "Ghent" }]);
  await see("#details .fact", "Ada lives in Ghent");
  await see(":focus", /^Ghent resident 1 lives in Ghent/);
});

test("on a phone, labels can be read, and both clocks and Details are on the first screen", async () => {
  await open("#group=demo", { viewport: { width: 390, height: 844 } });
  await holds(page, "Marek Lindqvist > Lisbon");
  const labels = (await nodes(page)).map(({ labelPixels }) => labelPixels).filter(Boolean);
  assert.ok(labels.length >= 5 && Math.min(...labels) > 9.5, String(labels));
  for (const selector of ["#valid-at", "#known-at", "#details .fact"]) {
    const { x, y, width, height } = await page.locator(selector).first().boundingBox();
    assert.ok(x + width <= 390 && y + height <= 844, selector);
  }

  await page.getByRole("button", { name: "Hide graph" }).click();
  assert.ok((await page.locator("#details").boundingBox()).height > 500);
});
