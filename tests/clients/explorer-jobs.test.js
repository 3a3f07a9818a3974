import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { launchBrowser, openPage } from "./support/browser.js";
import { GUARDED, KEYS } from "./support/credentials.js";
import { ingest, ingestText, pickFiles } from "./support/notes.js";
import { hangs, reads, refuses, startModel } from "./support/scripted-model.js";
import { startServer } from "./support/server.js";

const TEXT = "Tam lives in Porto.";
const PORTO = { subject: "Tam", relation: "LIVES_IN", object: "Porto", fact: "Tam lives in Porto", quote: "Tam lives in Porto" };

let model, server, browser, page;

const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const press = (name) => page.getByRole("button", { name, exact: true }).click();

async function open(hash, key = KEYS.admin) {
  page = await openPage(browser, `${server.url}/#${hash}`);
  await page.locator("#key").fill(key);
  await page.locator("#key").press("Enter");
}

before(async () => {
  model = await startModel();
  // A paused job then goes on only when it is told to.
  [server, browser] = await Promise.all([startServer([], { ...GUARDED, ...model.settings, JOB_BACKOFF_SECONDS: "600" }), launchBrowser()]);
});
after(() => Promise.all([server.stop(), browser.close(), model.stop()]));
afterEach(async () => {
  const { faults } = page;
  await page.close();
  assert.deepEqual(faults, []);
});

test("a job whose model hangs says so, holds up the next, and can be cancelled and retried after a reload", async () => {
  const silence = hangs();
  model.script(silence);
  model.otherwise = (response, body) => reads({ facts: JSON.stringify(body).includes("Nothing much.") ? [] : [PORTO] })(response);
  await open("group=hung&tab=ingest");
  await ingestText(page, TEXT);
  await see(".outcome", "waits for the reply of the model scripted");
  await ingestText(page, "Nothing much.");
  await see(".outcome", `waits for its turn behind ${TEXT}`);

  await page.reload();
  await see("#ingest", "2 notes still to be read");
  await press("See the notes");
  await page.locator(".note-row", { hasText: "Being read" }).click();
  await see(".note-text", TEXT);
  await press("Cancel");
  await silence.dropped;
  await see(".note .state", "Cancelled");
  await press("Retry");
  await see(".note-text mark", "Tam lives in Porto");
  await see(".note .state", /^Read$/);
  await page.locator(".note summary").click();
  await page.locator(".note .steps li").first().waitFor();
});

test("a job that waits out an outage says why and until when, and can be retried at once", async () => {
  model.script(refuses(503), reads({ facts: [PORTO] }));
  await open("group=busy&tab=ingest");
  await ingestText(page, TEXT);
  await see(".outcome .reason", "503");
  await see(".outcome", "The next attempt to read it is at");
  await press("Retry now");
  await see(".outcome .fact", "Tam lives in Porto");
});

test("failed jobs give their reason to a reader, and a writer can retry them all", async () => {
  model.script(refuses(401), refuses(401), reads({ facts: [PORTO] }), reads({}));
  const [note] = await ingest(server, "north", [{ content: TEXT }, { content: "Nothing much." }], { key: KEYS.north });
  await open(`group=north&tab=notes&note=${note.uuid}`, KEYS.reader);
  await see(".note .reason", "EVERWAS_MODEL_KEY");
  await press("← All notes");
  await press("2 failed");
  await see("#notes h2", "2 notes failed");
  assert.equal(await page.getByRole("button", { name: /^Retry/ }).count(), 0);
  await page.close();

  await open("group=north&tab=notes", KEYS.north);
  await see(".note-row .trouble", "EVERWAS_MODEL_KEY");
  await press("2 failed");
  await press("Retry all");
  await see("#notes h2", /^2 notes$/);
  await page.waitForFunction(() => !document.querySelector(".note-row .state"));
  assert.equal((await server.request('{ group(groupId: "north") { entityEdgeCount } }', {}, KEYS.north)).group.entityEdgeCount, 1);
});

test("all that a model read and that could not be stored is listed", async () => {
  const unusable = ["Faro", "Braga", "Evora"].map((object) => ({ ...PORTO, object, fact: `Tam lives in ${object}`, subject: "" }));
  model.otherwise = reads({ facts: [PORTO, ...unusable] });
  await open("group=partly&tab=ingest");
  await ingestText(page, TEXT);
  await see(".outcome .state", "Read in part");
  const listed = await page.getByRole("list", { name: "Not stored (3)" }).textContent();
  for (const { object } of unusable) assert.ok(listed.includes(object), object);
});

test("the jobs of a chat are cancelled and retried together", async () => {
  model.script(hangs());
  model.otherwise = reads({});
  await open("group=chat&tab=ingest");
  await pickFiles(page, { "chat.json": JSON.stringify(["One.", "Two.", "Three."].map((content) => ({ role: "user", content }))) });
  await see(".outcome", "being read");
  await press("Cancel");
  await see(".outcome", "3 notes: 3 cancelled.");
  await press("Retry");
  await see(".outcome", "3 notes: 3 read.");
});
