import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { launchBrowser, openPage } from "./support/browser.js";
import { startServer } from "./support/server.js";
import { clickNode, drawn, holds } from "./support/stage.js";

let server, browser, page;

const open = async (hash) => (page = await openPage(browser, `${server.url}/${hash}`, { reducedMotion: "reduce" }));
const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

before(async () => ([server, browser] = await Promise.all([startServer(["--demo"]), launchBrowser()])));
after(() => Promise.all([server.stop(), browser.close()]));
afterEach(async () => {
  assert.deepEqual(page.faults, []);
  await page.close();
});

test("the two sliders redraw the graph, and the URL restores the view", async () => {
  await open("#group=demo");
  await holds(page, "Marek Lindqvist > Lisbon");
  await drawn(page, "edge.idle", "Marek Lindqvist > Tallinn");

  await page.getByRole("slider", { name: "True at" }).fill(String(Date.parse("2024-01-01") / 86_400_000));
  await holds(page, "Ines Okafor > Lisbon");
  await holds(page, "Marek Lindqvist > Lisbon");

  for (let chapter = 0; chapter < 3; chapter++) await page.getByRole("slider", { name: "Known at" }).press("ArrowLeft");
  await holds(page, "Marek Lindqvist > Tallinn");
  await drawn(page, "edge.idle", "Marek Lindqvist > Lisbon");

  await page.waitForURL(/validAt=2024-01-01&knownAt=2024-06-10/);
  await page.reload();
  await holds(page, "Marek Lindqvist > Tallinn");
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
  await drawn(page, "edge.chosen", "Marek Lindqvist > Tallinn");

  await page.goBack();
  await see("#details h2", /^Marek Lindqvist$/);
});

test("an empty group fills as text is ingested, here or elsewhere", async () => {
  await open("#group=fresh");
  await see("#notice", "No facts here yet");
  await page.getByRole("button", { name: "Ingest some text" }).click();
  await page.keyboard.type("Ada Brandt joined Lumen Works in May 2024.");
  await page.locator("#ingest-form button.primary").click();
  await holds(page, "Ada Brandt > Lumen Works");
  await see(".outcome", "from May 2024");

  await server.upsert("fresh", [{ subject: "Ada Brandt", relation: "plays", object: "Cello" }]);
  await holds(page, "Ada Brandt > Cello");
});

test("a value is drawn as one, and leads to its fact and not to an entity", async () => {
  const { entity } = await server.request('{ entity(groupId: "demo", name: "Tern") { uuid edges(direction: OUT) { nodes { targetNodeUuid } } } }');
  await open(`#group=demo&alone=1&open=${entity.uuid}`);
  await holds(page, "Tern > 4650 EUR");
  await drawn(page, "node[?isValue].idle", "4200 EUR");
  await drawn(page, "node[?isValue]", "Tern", false);
  await see("#legend", "value");

  await clickNode(page, "4200 EUR");
  await see("#details h2", "Tern costs 4200 EUR");
  await see("#details span.chip.value", "4200 EUR");
  await see("#details blockquote mark", /^has cost 4200 EUR since March 2024$/);
  const inUrl = new URLSearchParams(new URL(page.url()).hash.slice(1));
  assert.deepEqual([inUrl.getAll("open"), inUrl.get("entity")], [[entity.uuid], null]);

  await page.goto(`${server.url}/#group=demo&entity=${entity.edges.nodes[0].targetNodeUuid}`);
  await see("#details h2", "Tern costs 4650 EUR");
});

test("an entity shows its profile and its values' timelines, on both clocks", async () => {
  const { entity } = await server.request('{ entity(groupId: "demo", name: "Tern") { uuid } }');
  await open(`#group=demo&entity=${entity.uuid}&validAt=2025-08-01`);
  await see("#details .profile", "Tern costs 4650 EUR (from 2025-07)");
  assert.deepEqual(await page.locator("#details .values .fact span:not(.span)").allTextContents(), [4650, 4200, 3900].map((price) => `Tern costs ${price} EUR`));
  await see("#details .values .fact.idle", "2021 – Mar 2024");

  await page.getByRole("slider", { name: "Known at" }).press("ArrowLeft");
  await see("#details .profile", "Tern costs 4200 EUR");
  await see("#details .values .fact:not(.idle)", "from Mar 2024");
});

test("dates show at their precision, and a quote is found far into its source", async () => {
  const fact = (object, more) => ({ subject: "Noor", relation: "has", object, valueType: "TEXT", ...more });
  const facts = [
    fact("a", { validAt: "2018" }),
    fact("b", { validAt: "2018-01" }),
    fact("c", { validAt: "2018-01-01" }),
    fact("d", { validAt: "2018-01-01T09:30:00Z" }),
    fact("e", { validAt: "2018", invalidAt: "2018" }),
    fact("f", { quote: "<b>I have f</b>" }),
  ];
  const episode = { content: `${"🌊 ".repeat(1000)}<b>I have f</b>.`, validAt: "2024-01-01", facts };
  await server.request('mutation($episode: EpisodeInput!) { ingest(groupId: "dates", episodes: [$episode]) { jobs { status } } }', { episode });
  await open("#group=dates");
  await see("#details", "1 entity · 6 facts");
  await page.getByRole("button", { name: "Noor has f" }).click();
  await see("#details blockquote mark", /^<b>I have f<\/b>$/);
  assert.deepEqual((await page.locator("#details .fact").allTextContents()).sort(), [
    "Noor has afrom 2018",
    "Noor has bfrom Jan 2018",
    "Noor has cfrom 1 Jan 2018",
    "Noor has dfrom 1 Jan 2018, 09:30:00 UTC",
    "Noor has ein 2018",
    "Noor has fas of 1 Jan 2024",
  ]);
});

test("markup in what users wrote stays text", async () => {
  const markup = '<img src=x onerror="alert(1)"><b id="injected">';
  await server.upsert("markup", [{ subject: markup, relation: markup, object: "Safe", subjectType: markup, attributes: { [markup]: markup } }]);
  await open("#group=markup");
  await page.locator("#details .fact").click();
  await see("#details dd", markup);
  await see("#legend", markup);

  await server.upsert("markup", [{ subject: "Safe", relation: markup, object: markup, valueType: "TEXT" }]);
  await page.getByRole("button", { name: "Safe", exact: true }).click();
  await see("#details .profile", markup);
  await see("#details .values .fact", markup);
  assert.equal(await page.locator("#injected, img[src=x]").count(), 0);
});
