import assert from "node:assert/strict";
import { test } from "node:test";
import { detailsFixture, triple } from "./support/details.js";

const { request, store, ingest, uuidOf, open, see, gone, texts, press } = detailsFixture(["--demo"]);

const times = (count, make) => Array.from({ length: count }, (_, place) => make(place));
const update = (uuid, patch, reason) =>
  request("mutation($uuid: ID!, $patch: EntityEdgePatch!, $reason: String) { updateEdge(uuid: $uuid, patch: $patch, reason: $reason) { __typename } }", { uuid, patch, reason });

test("an entity's facts page to the last, newest first, and a live update keeps them, the scroll and the focus", async () => {
  await store("hub", ...times(130, (n) => triple(`P${n}|visited|Hub`, { validAt: `${1800 + n}`, invalidAt: n % 10 ? "1990" : null })));
  const page = await open({ group: "hub", entity: await uuidOf("hub", "Hub") });
  for (const shown of [60, 120]) {
    await see(".connections footer", `${shown} of 130 facts`);
    await press("Show more", ".connections");
  }
  await see(".connections footer", "All 130 facts");
  assert.deepEqual(await texts(".connections .fact div > span"), times(130, (n) => `P${129 - n} visited Hub`));
  assert.equal(await page.locator(".connections .fact:not(.idle)").count(), 13);

  await page.locator(".connections .fact", { hasText: "P9 visited" }).focus();
  await store("hub", triple("Newcomer|visited|Hub", { validAt: "2020" }));
  await see("#details .switch", "All time 131");
  assert.match(await page.evaluate(() => document.activeElement.textContent), /^P9 visited/);
  assert.ok((await page.locator("#details").evaluate((panel) => panel.scrollTop)) > 1000);

  await press("True at this time 14");
  await gone(".connections .fact.idle");
  assert.equal(await page.locator(".connections .fact").count(), 14);
});

test("another record opens at its top, with the focus still in Details", async () => {
  const [oldest] = await store("tall", ...times(40, (n) => triple(`Ada|read|Book ${n}`, { validAt: `${1900 + n}` })));
  await update(oldest, { attributes: Object.fromEntries(times(60, (n) => [`page ${n}`, n])) });
  const page = await open({ group: "tall", entity: await uuidOf("tall", "Ada") });
  await page.locator(".connections .fact", { hasText: "Book 0" }).press("Enter");
  await see("#details h2", "Ada read Book 0");
  assert.deepEqual(await page.locator("#details").evaluate((panel) => [panel.scrollTop, panel.contains(document.activeElement)]), [0, true]);
});

test("a long timeline, history and list of sources each begin with the newest, and reach the oldest", async () => {
  await store("long", ...times(34, (n) => triple(`Tam|sails on|Ship ${n}`, { validAt: `${1950 + n}`, replaces: true })));
  const said = triple("Tam|sails on|Heron", { validAt: "2000", replaces: true });
  const [fact] = await store("long", said);
  for (let n = 0; n < 7; n++) await ingest("long", { content: `Day ${n}. Tam sails on Heron.`, validAt: `${2010 + n}`, facts: [{ ...said, quote: "sails on Heron" }] });
  for (let n = 1; n <= 45; n++) await update(fact, { confidence: n / 100 });
  await open({ group: "long", fact });

  await see(".timeline footer", "10 of 35 facts");
  assert.match((await texts(".timeline .fact"))[0], /Heron/);
  assert.match((await texts("#details blockquote"))[0], /^Day 6/);
  await press("Show more", '.paged:has(h3:text("Sources"))');
  await see("#details blockquote:last-child", "Day 0");
  assert.deepEqual(await texts("#details blockquote mark"), times(7, () => "sails on Heron"));

  for (const shown of [20, 40]) {
    await see(".paged:has(.revisions) > footer", `${shown} of 53 revisions`);
    await press("Show more", ".paged:has(.revisions)");
  }
  await see(".revisions li:last-child", "First stored");
  assert.deepEqual(await texts(".revisions dd"), times(45, (n) => `${n === 44 ? 1 : (44 - n) / 100} → ${(45 - n) / 100}`));
  assert.equal((await texts(".revisions b")).filter((title) => title.startsWith("Said again")).length, 7);
});

test("a revision gives the old and the new of whatever changed", async () => {
  const [fact] = await store("revised", triple("Ana|works at|Acme", { validAt: "2020", attributes: { role: "cook", desk: 4 } }));
  const patch = { fact: "Ana cooks at Acme", confidence: 0.5, validAt: "2020-03", invalidAt: "2024", pinned: true, replaces: true, attributes: { role: "chef", desk: "4" } };
  await update(fact, patch, "Asked her");
  await update(fact, { retracted: true });
  await open({ group: "revised", fact });
  const changes = async (place) => {
    const [names, values] = await Promise.all(["dt", "dd"].map((tag) => texts(`.revisions li:nth-child(${place}) ${tag}`)));
    return Object.fromEntries(names.map((name, index) => [name, values[index]]));
  };
  assert.deepEqual(await changes(1), { Retracted: "no → yes" });
  assert.deepEqual(await changes(2), {
    Wording: "Ana works at Acme → Ana cooks at Acme",
    Start: "2020 → Mar 2020",
    End: "none → 2024",
    Confidence: "1 → 0.5",
    Pinned: "no → yes",
    "Replaces earlier": "no → yes",
    "“role”": "cook → chef",
    "“desk”": '4 → "4"',
  });
  await see(".revisions li:nth-child(2)", "Reason: Asked her");
});

test("Known at leaves out later notes, facts, revisions and entities, and the past cannot be changed", async () => {
  const marek = await uuidOf("demo", "Marek Lindqvist");
  const page = await open({ group: "demo", entity: marek });
  await see("#details blockquote", /Said .* 2025/);
  await see("#details .fact", "lives in Lisbon");

  await page.evaluate((hash) => (location.hash += hash), "&knownAt=2024-06-30");
  await see("#details", "The past cannot be changed");
  await see("#details blockquote");
  assert.doesNotMatch(await page.locator("#details").innerText(), /2025|lives in Lisbon|Rename/);
  await page.locator("#details .fact", { hasText: "lives in Tallinn" }).click();
  await see("#details .revisions", "First stored");
  assert.doesNotMatch(await page.locator("#details").innerText(), /2025|lives in Lisbon|Superseded|Correct/);
  await press("Show the latest");
  await see("#details .revisions li", /Superseded.*none → Aug 2023/);

  await page.evaluate((hash) => (location.hash = hash), `group=demo&entity=${marek}&knownAt=2001`);
  await see("#details", "did not know this entity at that time");
});

test("a changing number is a chart, for each unit, without what was retracted", async () => {
  const weighs = (object, validAt, unit = "kg") => triple(`Rex|weighs|${object}`, { valueType: "NUMBER", unit, validAt, replaces: unit === "kg" });
  const legs = triple("Rex|legs|4", { valueType: "NUMBER", validAt: "2020" });
  const [, , , typo] = await store("dog", weighs("4", "2020"), weighs("12.5", "2021"), weighs("9", "2022"), weighs("900", "2023"), weighs("20", "2019", "lb"), legs);
  await update(typo, { retracted: true });
  const page = await open({ group: "dog", entity: await uuidOf("dog", "Rex") });
  assert.deepEqual(await texts(".chart figcaption"), ["weighs (kg)"]);
  assert.deepEqual(await texts(".chart text"), ["4", "12.5", "2020", "2022"]);
  const [first, second, third] = await page.locator(".chart circle").evaluateAll((dots) => dots.map((dot) => dot.cy.baseVal.value));
  assert.ok(second < third && third < first);
  await see("#details .profile", "9 kg");
  await page.locator(".chart circle").nth(1).click();
  await see("#details h2", "12.5 kg");
});

test("a fact of one day reads as one day, however its dates were given", async () => {
  const spans = [
    ["2024-03-15", "2024-03-15", "on 15 Mar 2024"],
    ["2024-03-15", "2024-03-16", "on 15 Mar 2024"],
    ["2024-03-01T00:00:00Z", "2024-03-02T00:00:00Z", "on 1 Mar 2024"],
    ["2024-03-15T09:00:00Z", "2024-03-15T17:30:00Z", "15 Mar 2024, 09:00:00 – 17:30:00 UTC"],
    ["2024-03-15", "2024-03-17", "15 Mar 2024 – 17 Mar 2024"],
    ["2024", "2024", "in 2024"],
  ];
  await store("days", ...spans.map(([validAt, invalidAt], n) => triple(`Ana|was at|Fair ${n}`, { validAt, invalidAt })));
  await open({ group: "days", entity: await uuidOf("days", "Ana") });
  assert.deepEqual((await texts(".connections .fact")).sort(), spans.map(([, , text], n) => `Ana was at Fair ${n}${text}`));
});

test("a message's greeting is not marked for the sake of its speaker's name", async () => {
  const facts = [triple("Caroline Voss|enjoys|Painting", { uuid: "paints" }), triple("Caroline Voss|owns|Canine", { uuid: "owns" })];
  await ingest("greeting", { content: "Caroline Voss: Hey there! I do like to paint. Rex barks.", facts });
  await open({ group: "greeting", entity: await uuidOf("greeting", "Caroline Voss") });
  await see("#details blockquote");
  assert.deepEqual(await texts("#details blockquote mark:not(.guess)"), ["Caroline Voss"]);
  for (const [fact, marked] of [["paints", ["I do like to paint."]], ["owns", []]]) {
    await open({ group: "greeting", fact });
    await see("#details blockquote");
    assert.deepEqual(await texts("#details blockquote mark"), marked);
  }
});
