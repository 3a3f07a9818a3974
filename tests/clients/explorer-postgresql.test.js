// One visit to the explorer on a database server. Each step goes on from the last.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { launchBrowser, openPage } from "./support/browser.js";
import { startPostgres } from "./support/postgres.js";
import { startServer } from "./support/server.js";
import { drawn, holds } from "./support/stage.js";

let postgres, server, browser, page;

const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const press = (name, within = "aside") => page.locator(within).getByRole("button", { name, exact: true }).click();
const openTab = (name) => page.getByRole("tab", { name }).click();
const type = (label, text) => page.getByLabel(label).pressSequentially(text);

before(async () => {
  [postgres, browser] = await Promise.all([startPostgres(), launchBrowser()]);
  server = await startServer(["--demo"], postgres.settings);
  page = await openPage(browser, server.url);
});
after(async () => {
  await Promise.all([browser?.close(), server?.stop()]);
  await postgres?.stop();
});
afterEach(() => assert.deepEqual(page.faults, []));

test("on PostgreSQL, the graph follows both clocks", async () => {
  assert.equal((await server.request("{ serverInfo { store } }")).serverInfo.store, "postgresql");
  await holds(page, "Marek Lindqvist > Lisbon");
  await page.goto(`${server.url}/#group=demo&validAt=2024-01-01&knownAt=2024-07-01`);
  await holds(page, "Marek Lindqvist > Tallinn");
  await page.locator("#known-now").click();
  await holds(page, "Marek Lindqvist > Lisbon");
  await page.locator("#valid-now").click();
});

test("a search leads to a fact, its history and its source", async () => {
  await page.locator("#search").fill("marek lind");
  await page.keyboard.press("Enter");
  await see("#details h2", /^Marek Lindqvist$/);
  await page.locator("#details .fact", { hasText: "Tallinn" }).first().click();
  await see("#details .revisions li", "Superseded");
  await see("#details blockquote", "works from Tallinn");
  await page.locator("#details blockquote button").first().click();
  await see(".note-text", "works from Tallinn");
});

test("a note is ingested and asked about, and its fact is then forgotten", async () => {
  await openTab("Ingest");
  await type("Text to remember", "Ada Brandt joined Lumen Works in May 2024. It rained.");
  await press("Ingest");
  await holds(page, "Ada Brandt > Lumen Works");

  await openTab("Ask");
  await type("I am", "Ada Brandt");
  await type("Question", "Where do I work?\n");
  await page.locator(".verdict.facts .fact", { hasText: "Ada Brandt works at Lumen Works" }).click();
  await press("Forget");
  await see("dialog li", "Lumen Works");
  await press("Forget", "dialog");
  await drawn(page, "edge", "Ada Brandt > Lumen Works", false);
  await openTab("Ask");
  await see("#ask", "This answer was removed");

  await openTab("Notes");
  await press("← All notes");
  await see(".note-row", /█.*It rained/);
});

test("a long list pages to its end", async () => {
  await server.upsert("hub", Array.from({ length: 70 }, (_, n) => ({ subject: `Guest ${n}`, relation: "visited", object: "Hub", validAt: `${1900 + n}` })));
  const { entity } = await server.request('{ entity(groupId: "hub", name: "Hub") { uuid } }');
  await page.goto(`${server.url}/#group=hub&entity=${entity.uuid}`);
  await see(".connections footer", "60 of 70 facts");
  await press("Show more", ".connections");
  await see(".connections footer", "All 70 facts");
  assert.equal(new Set(await page.locator(".connections .fact").allTextContents()).size, 70);
});

test("the page follows what another server writes to the database while its own is down, and after", async (t) => {
  const other = await startServer([], postgres.settings);
  t.after(other.stop);
  await page.goto(`${server.url}/#group=demo`);
  await holds(page, "Marek Lindqvist > Lisbon");
  await server.halt();
  await see("#notice", "cannot be reached");
  await other.upsert("demo", [{ subject: "Yuki Hale", relation: "PLAYS", object: "Oboe" }]);
  await server.resume();
  await holds(page, "Yuki Hale > Oboe");

  await see("#live:visible", "Live");
  await other.upsert("demo", [{ subject: "Yuki Hale", relation: "PLAYS", object: "Harp" }]);
  await holds(page, "Yuki Hale > Harp");
});
