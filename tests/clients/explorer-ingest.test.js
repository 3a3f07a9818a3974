import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { launchBrowser, openPage } from "./support/browser.js";
import { GUARDED, KEYS, signToken } from "./support/credentials.js";
import { ingest, ingestText, pickFiles } from "./support/notes.js";
import { startServer } from "./support/server.js";

let server, browser, page;

const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const press = (name, within = page) => within.getByRole("button", { name }).click();
const outcomeOf = (name) => page.getByRole("region", { name, exact: true });
const says = (name, text) => outcomeOf(name).getByText(text).waitFor();
const draft = () => page.getByLabel("Text to remember").inputValue();

async function signIn(key) {
  await page.locator("#key").fill(key);
  await page.locator("#key").press("Enter");
}

async function open(key, hash = "tab=ingest", options = {}) {
  page = await openPage(browser, `${server.url}/#${hash}`, options);
  await signIn(key);
  await page.locator("#live").waitFor();
}

async function notesOf(group) {
  const query = "query($group: String!) { episodicNodes(groupIds: [$group], orderBy: {field: VALID_AT}) { nodes { content validAt } } }";
  return (await server.request(query, { group }, KEYS.admin)).episodicNodes.nodes;
}

before(async () => {
  [server, browser] = await Promise.all([startServer([], { ...GUARDED, MAX_BODY_BYTES: "200000", MAX_TEXT_CHARS: "500" }), launchBrowser()]);
});
after(() => Promise.all([server.stop(), browser.close()]));
afterEach(async () => {
  const { faults } = page;
  await page.close();
  assert.deepEqual(faults, []);
});

test("a write key ingests into its own group, which has no data yet", async () => {
  await open(KEYS.south);
  await page.getByLabel("Text to remember").pressSequentially("Ada Brandt joined Lumen Works.");
  await page.keyboard.press("Control+Enter");
  await see(".outcome .fact", "Ada Brandt works at Lumen Works");
  assert.equal(await draft(), "");
  assert.equal((await notesOf("south")).length, 1);
  await press("Open the note");
  await see(".note-text mark", "joined Lumen Works");

  await signIn(KEYS.north);
  await page.getByRole("tab", { name: "Notes" }).click();
  await see("#notes h2", "0 notes");
  assert.doesNotMatch(await page.locator("aside").textContent(), /Ada/);
});

test("a refused text stays in the box, even if it was for another group", async () => {
  await open(KEYS.admin);
  await page.locator("#ingest-group").fill("fresh");
  await ingestText(page, "x".repeat(501));
  await see("#ingest .error", "the limit is 500");
  assert.equal(await draft(), "x".repeat(501));
  await ingestText(page, "Tam lives in Porto.");
  await see(".outcome .fact", "Tam lives in Porto");
  assert.deepEqual((await notesOf("fresh")).map((note) => note.content), ["Tam lives in Porto."]);
});

test("a draft comes back after its token has expired, but only for whoever typed it", async () => {
  await open(signToken());
  await page.getByLabel("Text to remember").fill("Half a thought");
  await signIn(signToken({ seconds: -3600 }));
  await see("#ingest", "needs a key");
  await signIn(signToken({ seconds: 7200 }));
  assert.equal(await draft(), "Half a thought");
  await signIn(signToken({ sub: "bo" }));
  assert.equal(await draft(), "");
});

test("each of several files has its own outcome, and what cannot be guessed is asked", async () => {
  await open(KEYS.admin, "group=files&tab=ingest", { timezoneId: "Europe/Rome" });
  const chat = ["Ana: I moved to Rome.", "Bo: <Media omitted>", "Bo: I work at Acme."].map((line, n) => `01/02/2024, 10:0${n} - ${line}`);
  await pickFiles(page, {
    "large.txt": "word ".repeat(40_000),
    "broken.pdf": "%PDF-1.4 junk",
    "empty.txt": "",
    "notepad.txt": Buffer.from("Zoë lives in Köln.\r\n", "latin1"),
    "WhatsApp Chat with Ana.txt": chat.join("\n"),
  });
  await says("large.txt", /too large: 195.3 KB, and this server takes 145 KB/);
  await says("broken.pdf", "damaged PDF");
  await says("empty.txt", "The file is empty");
  await press("Read it so", outcomeOf("notepad.txt"));
  await says("notepad.txt", "Zoë lives in Köln");
  await press("Day comes first");
  await says("WhatsApp Chat with Ana.txt", "2 notes: 2 read.");
  await outcomeOf("WhatsApp Chat with Ana.txt").getByRole("list", { name: "Left out" }).waitFor();
  assert.equal((await notesOf("files"))[0].validAt, "2024-02-01T09:00:00Z");
});

async function drop(name, text) {
  const dataTransfer = await page.evaluateHandle(([name, text]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], name));
    return transfer;
  }, [name, text]);
  await page.dispatchEvent("#canvas", "dragover", { dataTransfer });
  const isInvited = (await page.locator("body.dropping").count()) === 1;
  await page.dispatchEvent("#canvas", "drop", { dataTransfer });
  return isInvited;
}

test("a file that is sent again says how much of it was there already", async () => {
  await open(KEYS.admin, "group=again&tab=ingest");
  const chat = ["Ana: I moved to Rome.", "Bo: I work at Acme.", "Ana: I like tea."].map((line, n) => `21/02/2024, 10:0${n} - ${line}`);
  await pickFiles(page, { "chat.txt": chat.slice(0, 2).join("\n") });
  await says("chat.txt", "2 notes");
  assert.doesNotMatch(await outcomeOf("chat.txt").textContent(), /already/);
  await pickFiles(page, { "chat.txt": chat.join("\n") });
  await says("chat.txt", "Of its notes, 2 were already in the group");
  await pickFiles(page, { "chat.txt": chat.join("\n") });
  await says("chat.txt", "This was already in the group");
  assert.equal((await notesOf("again")).length, 3);
});

test("a file can be dropped anywhere on the page", async () => {
  await open(KEYS.admin, "group=dropped");
  assert.equal(await drop("team.html", "<p>Tam lives in Porto.</p>"), true);
  await says("team.html", "Tam lives in Porto");
});

test("a reader can read notes, and is offered nothing that writes", async () => {
  await ingest(server, "north", [{ content: "Uma lives in Faro." }], { key: KEYS.north });
  await open(KEYS.reader, "tab=ingest");
  await see("#notes h2", "1 note");
  assert.equal(await page.getByRole("tab", { name: "Ingest" }).count(), 0);
  assert.equal(await drop("team.txt", "Tam lives in Porto."), false);
  await page.getByRole("tab", { name: "Notes" }).press("ArrowRight");
  await see("[role=tab]:focus", "Details");
  await page.keyboard.press("End");
  await see("[role=tab]:focus", "Notes");
  assert.equal(await page.locator("#notes").getByRole("button", { name: "Add", exact: true }).count(), 0);
  await press("Uma lives in Faro", page.locator("#notes"));
  await see(".note-text mark", "Faro");
  assert.equal(await page.getByRole("button", { name: "Delete note" }).count(), 0);
});
