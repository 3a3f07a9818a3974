import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { launchBrowser, openPage } from "./support/browser.js";
import { ingest } from "./support/notes.js";
import { startServer } from "./support/server.js";

let server, browser, page;

const open = async (hash) => (page = await openPage(browser, `${server.url}/#${hash}`));
const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const press = (name, within = page) => within.getByRole("button", { name }).click();
const texts = (selector) => page.locator(selector).allTextContents();
const fact = (relation, object, quote) => ({ subject: "Ada", relation, object, quote });
const filler = (sentences) => "The weather was mild 🌤 and nothing much happened. ".repeat(sentences);

before(async () => ([server, browser] = await Promise.all([startServer(), launchBrowser()])));
after(() => Promise.all([server.stop(), browser.close()]));
afterEach(async () => {
  const { faults } = page;
  await page.close();
  assert.deepEqual(faults, []);
});

test("the list pages, keeps its place behind an open note, and obeys Known at", async () => {
  const days = Array.from({ length: 50 }, (_, n) => ({ content: `Entry ${n}.`, validAt: `${1950 + n}`, facts: [] }));
  const [early] = await ingest(server, "diary", days);
  const [late] = await ingest(server, "diary", [{ content: "Learned later.", facts: [] }]);
  await open("group=diary&tab=notes");
  await see("#notes", "40 of 51 notes");
  assert.deepEqual((await texts(".note-row .opening")).slice(0, 2), ["Learned later.", "Entry 49."]);
  await press("Show more");
  await press("Entry 0.");
  await see(".note-text", "Entry 0.");
  await press("All notes");
  await see(".note-row:focus", "Entry 0.");
  assert.ok(await page.locator("#notes").evaluate((panel) => panel.scrollTop > 0));

  await page.goto(`${server.url}/#group=diary&tab=notes&knownAt=${early.createdAt}`);
  await see("#notes h2", "50 notes");
  assert.equal((await texts(".note-row .opening"))[0], "Entry 49.");
  await page.goto(`${server.url}/#group=diary&tab=notes&knownAt=${early.createdAt}&note=${late.uuid}`);
  await see("#notes", "did not have this note yet");
  assert.doesNotMatch(await page.locator("#notes").textContent(), /Learned later/);
  await press("Show the latest");
  await see(".note-text", "Learned later.");
});

test("a long note opens whole, and its marked words lead to their facts", async () => {
  const content = `<b>Minutes</b>\n${filler(4000)}Ada plays the cello and the oboe.\n${filler(100)}Ada lives in Graz.`;
  const both = "Ada plays the cello and the oboe";
  const facts = [fact("PLAYS", "Cello", both), fact("PLAYS", "Oboe", both), fact("LIVES_IN", "Graz", "lives in Graz")];
  await ingest(server, "long", [{ name: "Minutes of May", content, facts }]);
  await open("group=long&tab=notes");
  await press("Minutes of May");
  await see(".note h2", "Minutes of May");
  assert.equal(await page.locator(".note-text").textContent(), content);
  assert.deepEqual(await texts(".note-text mark"), [both, "lives in Graz"]);

  await page.locator(".note-text mark").last().press("Enter");
  await see("#details h2", "Ada lives in Graz");
  await page.goBack();
  await page.locator(".note-text mark").first().click();
  await press("Ada plays Oboe", page.locator(".note-text"));
  await see("#details h2", "Ada plays Oboe");
});

for (const [kind, quote] of [["a stored quote", "I took up the cello"], ["no quote", undefined]]) {
  test(`a source with ${kind} shows the fact's sentence at its end, and opens whole`, async () => {
    const group = quote ? "quoted" : "unquoted";
    const content = `Ada here. ${filler(200)}I took up the cello.`;
    const [note] = await ingest(server, group, [{ content, facts: [fact("PLAYS", "Cello", quote)] }]);
    await open(`group=${group}&fact=${note.facts[0]}`);
    await see("#details blockquote mark", /^I took up the cello\.?$/);
    assert.equal(await page.locator("#details blockquote mark.guess").count(), quote ? 0 : 1);
    assert.ok((await page.locator("#details blockquote").textContent()).length < 400);
    await press("Open the whole note");
    await see(".note-text mark.current", "I took up the cello");
    assert.equal(await page.locator(".note-text").textContent(), content);
    await page.waitForFunction(() => {
      const [mark, box] = [".note-text mark", ".note-text"].map((part) => document.querySelector(part).getBoundingClientRect());
      return mark.top >= box.top && mark.bottom <= box.bottom;
    });
  });
}

test("an open note follows what is forgotten or deleted elsewhere, and other writes do not fetch its text again", async () => {
  const [note] = await ingest(server, "live", [{ content: "Hello. Ada lives in Graz.", facts: [fact("LIVES_IN", "Graz", "Ada lives in Graz")] }]);
  await open(`group=live&tab=notes&note=${note.uuid}`);
  await see(".note-text mark", "Graz");
  let fetches = 0;
  page.on("request", (request) => (fetches += /query NoteContent/.test(request.postData())));
  await server.request('mutation($uuid: ID!) { updateEdge(uuid: $uuid, patch: {fact: "Ada has a home"}) { __typename } }', { uuid: note.facts[0] });
  await see(".note .fact", "Ada has a home");
  assert.equal(fetches, 0);
  await server.request("mutation($uuids: [ID!]!) { forgetEdges(uuids: $uuids) { deletedIds } }", { uuids: note.facts });
  await see(".note-text", "█");
  assert.doesNotMatch(await page.locator(".note").textContent(), /Graz/);
  await server.request("mutation($uuids: [ID!]!) { deleteNodes(uuids: $uuids) { deletedIds } }", { uuids: [note.uuid] });
  await see(".note", "may have been deleted");
});

test("deleting a note first says what goes with it, and what holds again", async () => {
  const home = (place, validAt) => ({ ...fact("LIVES_IN", place), validAt, replaces: true });
  const [, second] = await ingest(server, "erasing", [
    { content: "Oslo and Acme.", facts: [home("Oslo", "2018"), fact("WORKS_AT", "Acme")] },
    { content: "The move.", facts: [home("Rome", "2022"), fact("WORKS_AT", "Acme")] },
  ]);
  await open(`group=erasing&tab=notes&note=${second.uuid}`);
  await press("Delete note");
  await see("dialog", /1 fact will be erased\s*Ada lives in Rome/);
  await see("dialog", /1 entity will be erased\s*Rome/);
  await see("dialog", /no longer be cut short\s*Ada lives in Oslo/);
  assert.doesNotMatch(await page.locator("dialog").textContent(), /Acme/);
  await press("Cancel", page.locator("dialog"));
  await press("Delete note");
  await press("Delete", page.locator("dialog"));
  await see("#notes h2", "1 note");
  const { entityEdges } = await server.request('{ entityEdges(groupIds: ["erasing"]) { nodes { fact } } }');
  assert.deepEqual(entityEdges.nodes.map((node) => node.fact).sort(), ["Ada lives in Oslo", "Ada works at Acme"]);
});
