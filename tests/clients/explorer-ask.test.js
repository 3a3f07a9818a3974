import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { launchBrowser, openPage } from "./support/browser.js";
import { GUARDED, KEYS, signToken } from "./support/credentials.js";
import { hangs, refuses, says, startModel } from "./support/scripted-model.js";
import { startServer } from "./support/server.js";

const INGEST = "mutation($group: String!, $episode: EpisodeInput!) { ingest(groupId: $group, episodes: [$episode], extract: false) { jobs { status } } }";
const LAST = ".turn:last-child";
let local, model, guarded, browser, page;

const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const press = (name) => page.getByRole("button", { name, exact: true }).click();
const panelText = () => page.locator("#ask").textContent();
const litFacts = (expected) =>
  page.waitForFunction((expected) => {
    const lit = document.getElementById("canvas")._cyreg.cy.$("edge.lit");
    return lit.map((edge) => edge.target().data("name")).join() === expected;
  }, expected);

async function enterKey(key) {
  await page.locator("#key").fill(key);
  await page.keyboard.press("Enter");
}

async function open(server, view, key) {
  page = await openPage(browser, `${server.url}/#tab=ask&${view}`);
  if (key) await enterKey(key);
}

async function ask(question) {
  await page.getByLabel("Question").fill(question);
  await page.keyboard.press("Enter");
  await see(`${LAST} .question`, question);
}

before(async () => {
  model = await startModel();
  [local, guarded, browser] = await Promise.all([startServer(["--demo"]), startServer([], { ...GUARDED, ...model.settings }), launchBrowser()]);
  await guarded.upsert("north", [{ subject: "Ada Brandt", relation: "plays", object: "Cello" }], KEYS.admin);
  await guarded.upsert("south", [{ subject: "Ivo Marsh", relation: "plays", object: "Oboe" }], KEYS.admin);
  const entities = [{ name: "Ada Brandt", externalId: "user-7" }];
  await guarded.request('mutation($entities: [EntityInput!]!) { upsertEntities(groupId: "north", entities: $entities) { entities { name } } }', { entities }, KEYS.admin);
});
after(() => Promise.all([local.stop(), guarded.stop(), model.stop(), browser.close()]));
afterEach(async () => {
  assert.deepEqual(page.faults, []);
  await page.close();
});

test("a follow-up builds on the conversation, until a new one is started", async () => {
  await open(local, "group=demo");
  await ask("Where does Ines Okafor live?");
  await see(`${LAST} .verdict.facts`, /Rests on facts.*Porto/);
  await litFacts("Porto");

  await ask("Where did she work in 2018?");
  await see(`${LAST} .verdict.facts`, /For 2018, as the question says.*Quillon Press/);
  await litFacts("Quillon Press");
  await see(".turn:first-child .words", "Porto");
  await page.locator(`${LAST} summary`, { hasText: "source" }).click();
  await see(`${LAST} blockquote`, "Quillon");
  await page.locator(`${LAST} summary`, { hasText: "steps" }).click();
  await see(`${LAST} .steps li.touched`, "Quillon Press");

  await press("New conversation");
  await litFacts("");
  await ask("Where did she work in 2018?");
  await see(`${LAST} .verdict.nothing`, "No answer");
  assert.equal(await page.locator(".turn").count(), 1);
});

test("“I” is whoever is named, and the page says when that is nobody", async () => {
  await open(local, "group=demo");
  await ask("Where do I live?");
  await see(LAST, "enter your name");

  await page.getByLabel("I am").fill("Zebedee");
  await ask("Where do I work?");
  await see(LAST, "knows nobody called “Zebedee”");

  await page.getByLabel("I am").fill("marek");
  await page.locator('#speakers option[value="Marek Lindqvist"]').waitFor({ state: "attached" });
  await page.getByLabel("I am").fill("Marek Lindqvist");
  await ask("Where do I live?");
  await see(`${LAST} .verdict.facts`, /asked as Marek Lindqvist.*Lisbon/);
});

test("an answer says its date, and is set apart once the clocks show another", async () => {
  await open(local, "group=demo&validAt=2018-06-01");
  await ask("Where does Ines Okafor work?");
  await see(".verdict:not(.outdated)", /For 1 Jun 2018.*Quillon Press/);

  await page.locator("#valid-now").click();
  await see(".verdict.outdated", /not the answer for the present.*For 1 Jun 2018/);
  await litFacts("");

  await press("Ask for this time");
  await see(`${LAST} .verdict:not(.outdated)`, "Saltmarsh Labs");
  await press("Set the clocks back");
  await see(".verdict:not(.outdated)", "Quillon Press");
  await see(`${LAST} .verdict.outdated`, "not the answer for 1 Jun 2018");

  await page.getByRole("slider", { name: "Known at" }).press("ArrowLeft");
  await see(".turn:first-child .verdict.outdated", "as known at");
});

test("a quote is not shown as a fact", async () => {
  await local.request(INGEST, { group: "quotes", episode: { content: "The spare key is under the blue flowerpot." } });
  await open(local, "group=quotes");
  await ask("Where is the spare key?");
  await see(".verdict.quote", /Quoted from notes.*blue flowerpot.*may not settle/);
});

test("an answer is marked when its fact changes, and removed when that is forgotten", async () => {
  const facts = [{ uuid: "noors-home", subject: "Noor Vale", relation: "lives_in", object: "Tarn", validAt: "2020", quote: "lives in Tarn" }];
  await local.request(INGEST, { group: "changing", episode: { content: "Noor Vale lives in Tarn.", facts } });
  await local.upsert("changing", [{ subject: "Ivo Marsh", relation: "plays", object: "Oboe" }]);
  await open(local, "group=changing");
  await ask("What does Ivo Marsh play?");
  await see(".verdict.facts", "Oboe");
  await ask("Where does Noor Vale live?");
  await see(".verdict.facts:not(.outdated)", "Tarn");

  await local.upsert("changing", [{ subject: "Noor Vale", relation: "lives_in", object: "Oslo", validAt: "2024", replaces: true }]);
  await see(".verdict.outdated", "has changed since");

  await local.request('mutation { forgetEdges(uuids: ["noors-home"]) { __typename } }');
  await see(LAST, "This answer was removed");
  assert.doesNotMatch(await panelText(), /Tarn/);
  await see(".verdict.facts:not(.outdated)", "Oboe");
  await press("Ask again");
  await see(`${LAST} .verdict.facts`, "Oslo");
});

test("a signed-in user is “I”, a model gets the history, and its guess is marked", async () => {
  await open(guarded, "group=north", signToken({ sub: "user-7", role: "read" }));
  await page.waitForFunction(() => document.getElementById("speaker").value === "Ada Brandt");
  model.script(says("You play the cello [F1]."), says("Probably since 1999."));
  await ask("What do I play?");
  await see(`${LAST} .verdict.facts`, /asked as Ada Brandt.*You play the cello\..*Ada Brandt plays Cello/);

  await ask("Since when?");
  await see(`${LAST} .verdict.guess`, /Not backed by the memory.*Probably since 1999/);
  const [, question, answer] = model.requests.at(-1).messages.map(({ content }) => JSON.stringify(content));
  assert.match(question, /What do I play\?/);
  assert.match(answer, /You play the cello\./);
});

test("Stop drops the model's call, and a stopped or failed question can be asked again", async () => {
  await open(guarded, "group=north", KEYS.north);
  const [first, second] = [hangs("Let me think about that"), hangs()];
  model.script(first, second, refuses(401), says("The cello [F1]."));
  await ask("What does Ada Brandt play?");
  await see(`${LAST} .steps`, "Let me think");
  await press("Stop");
  await first.dropped;

  await press("Ask again");
  await second.reached;
  await page.keyboard.press("Escape");
  await second.dropped;

  await press("Ask again");
  await see(`${LAST} .error`, "refused the key");
  await press("Try again");
  await see(`${LAST} .verdict.facts`, "The cello.");
  assert.equal(await page.locator(".turn").count(), 1);
});

test("another key or group ends the conversation, and a question that is running", async () => {
  await open(guarded, "group=north", KEYS.north);
  const running = hangs("Ada may");
  model.script(says("The cello [F1]."), running, says("The oboe [F1]."));
  await page.getByLabel("I am").fill("Ada Brandt");
  await ask("What does Ada Brandt play?");
  await see(".verdict", "The cello");
  await ask("Does Ada play well?");
  await running.reached;
  await page.getByLabel("Question").fill("A draft about Ada");

  await enterKey(KEYS.admin);
  await running.dropped;
  assert.doesNotMatch(await panelText(), /Ada|cello/i);
  assert.deepEqual([await page.getByLabel("Question").inputValue(), await page.getByLabel("I am").inputValue()], ["", ""]);

  await ask("What is played?");
  await see(".verdict", "The oboe");
  assert.deepEqual(model.requests.at(-1).messages.map(({ role }) => role), ["system", "user"]);
  await page.evaluate(() => (location.hash = "#tab=ask&group=south"));
  await page.locator(".turn").waitFor({ state: "detached" });
});
