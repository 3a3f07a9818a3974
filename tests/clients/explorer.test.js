import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { launchBrowser, openPage } from "./support/browser.js";
import { startServer } from "./support/server.js";

let server, browser, page;

const open = async (hash = "", on = server) => (page = await openPage(browser, `${on.url}/${hash}`));
const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

/** Waits until the canvas draws, among the elements that the Cytoscape selector finds, one that reads so, or none. */
const drawn = (selector, text, present = true) =>
  page.waitForFunction(([selector, text, present]) => {
    const label = (item) => (item.isNode() ? item.data("name") : `${item.source().data("name")} > ${item.target().data("name")}`);
    return document.getElementById("canvas")._cyreg?.cy.$(selector).map(label).includes(text) === present;
  }, [selector, text, present]);
const holds = (text) => drawn("edge", text).then(() => drawn("edge.idle", text, false));

before(async () => ([server, browser] = await Promise.all([startServer(["--demo"]), launchBrowser()])));
after(() => Promise.all([server.stop(), browser.close()]));
afterEach(async () => {
  assert.deepEqual(page.faults, []);
  await page.close();
});

test("the two sliders redraw the graph, and the URL restores the view", async () => {
  await open("#group=demo");
  await holds("Marek Lindqvist > Lisbon");
  await drawn("edge.idle", "Marek Lindqvist > Tallinn");

  await page.getByRole("slider", { name: "True at" }).fill(String(Date.parse("2024-01-01") / 86_400_000));
  await holds("Ines Okafor > Lisbon");
  await holds("Marek Lindqvist > Lisbon");

  await page.getByRole("slider", { name: "Known at" }).press("ArrowLeft");
  await holds("Marek Lindqvist > Tallinn");
  await drawn("edge.idle", "Marek Lindqvist > Lisbon");

  await page.waitForURL(/validAt=2024-01-01&knownAt=2024-06-10/);
  await page.reload();
  await holds("Marek Lindqvist > Tallinn");
  await see("#known-text", "10 Jun 2024");
});

test("by keyboard alone, a search leads to a fact's timeline, revisions and sources", async () => {
  await open("#group=demo");
  await see("#details", "True at this time");
  await page.keyboard.press("/");
  await page.keyboard.type("marek lind");
  await see("#hits [aria-selected=true]", "Marek Lindqvist");
  await page.keyboard.press("Enter");
  await see("#details h2", /^Marek Lindqvist$/);

  await page.getByRole("button", { name: "Marek Lindqvist lives in Tallinn" }).press("Enter");
  await see("#details h2", "lives in Tallinn");
  await see("#details .fact", "lives in Lisbon");
  await see("#details .revisions li", /Superseded.*3 Mar 2025/);
  await see("#details blockquote", "works from Tallinn");
  await drawn("edge.chosen", "Marek Lindqvist > Tallinn");

  await page.goBack();
  await see("#details h2", /^Marek Lindqvist$/);
});

test("an answer streams its steps and lights up what it cites", async () => {
  await open("#group=demo&tab=ask");
  await page.getByLabel("Question").fill("Where does Priya Raman live?");
  await page.keyboard.press("Enter");
  await see("#answer .verdict", "Glasgow");
  await see("#ask-steps li.touched", "");
  await drawn("edge.lit", "Priya Raman > Glasgow");
  await drawn("node.lit", "Tallinn", false);
});

test("an empty group fills as text is ingested, here or elsewhere", async () => {
  await open("#group=fresh");
  await see("#notice", "No facts here yet");
  await page.getByRole("button", { name: "Ingest some text" }).click();
  await page.keyboard.type("Ada Brandt joined Lumen Works in May 2024.");
  await page.locator("#ingest-form button").click();
  await holds("Ada Brandt > Lumen Works");
  await see("#job", "from May 2024");

  await server.upsert("fresh", [{ subject: "Ada Brandt", relation: "plays", object: "Cello" }]);
  await holds("Ada Brandt > Cello");
});

test("a large group opens on one entity, and grows where it is clicked", async () => {
  const ring = Array.from({ length: 200 }, (_, n) => ({ subject: `Stop ${n}`, relation: "leads_to", object: `Stop ${(n + 1) % 200}` }));
  await server.upsert("ring", ring);
  const { entity } = await server.request('{ entity(groupId: "ring", name: "Stop 7") { uuid } }');
  await open(`#group=ring&alone=1&open=${entity.uuid}`);
  await holds("Stop 7 > Stop 8");
  await drawn("node", "Stop 9", false);

  const position = await page.evaluate(() => document.getElementById("canvas")._cyreg.cy.$('[name = "Stop 8"]').renderedPosition());
  await page.locator("#canvas").click({ position });
  await holds("Stop 8 > Stop 9");

  await page.getByRole("button", { name: "Start over" }).click();
  await see("#counts", "2 facts");
});

test("markup in what users wrote stays text", async () => {
  const markup = '<img src=x onerror="alert(1)"><b id="injected">';
  await server.upsert("markup", [{ subject: markup, relation: markup, object: "Safe", subjectType: markup, attributes: { [markup]: markup } }]);
  await open("#group=markup");
  await page.locator("#details .fact").click();
  await see("#details dd", markup);
  await see("#legend", markup);
  assert.equal(await page.locator("#injected, img[src=x]").count(), 0);
});

test("it asks for a key, takes one, and says when the server has gone", async (t) => {
  const key = "a-key-for-the-explorer-tests";
  const guarded = await startServer(["--demo"], { API_KEYS: JSON.stringify([{ key, groups: ["demo"], role: "read" }]) });
  t.after(guarded.stop);
  await open("", guarded);
  await page.getByRole("button", { name: "Enter a key" }).click();
  await page.keyboard.type(`${key}\n`);
  await holds("Ines Okafor > Porto");
  assert.ok(!page.url().includes(key));

  await guarded.stop();
  await see("#notice", "The server cannot be reached");
});
