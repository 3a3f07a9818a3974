// A smoke test of both pages in Firefox. Each step goes on from the last.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { GUARDED, KEYS } from "./support/credentials.js";
import { launchFirefox } from "./support/firefox.js";
import { startServer } from "./support/server.js";

const faults = [];
let server, browser, page;

/** Waits for a visible element that has the text, and gives it. */
function see(selector, text = "") {
  const find = (selector, text) => [...document.querySelectorAll(selector)].find((one) => one.checkVisibility() && one.textContent.includes(text));
  return page.waitForFunction(find, { polling: 100 }, selector, text).catch((cause) => {
    throw new Error(`No ${selector} came to have “${text}”.`, { cause });
  });
}

/** A live update may replace the element between finding and clicking it, and a locator then tries again. */
const click = (selector, text) => page.locator(text ? `${selector}::-p-text(${text})` : selector).click();

async function type(selector, text) {
  await click(selector);
  await page.keyboard.type(text);
}

before(async () => {
  [server, browser] = await Promise.all([startServer(["--demo"], GUARDED), launchFirefox()]);
  page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  // Firefox also reports a breach of the page's policy in this way.
  page.on("pageerror", (error) => faults.push(error.message));
});
after(() => Promise.all([server?.stop(), browser?.close()]));
afterEach(() => assert.deepEqual(faults.splice(0), []));

test("in Firefox, a key opens the graph, which follows the clock and live changes", async () => {
  await page.goto(`${server.url}/#group=demo`);
  await see("#notice", "A key is needed");
  await type("#key", `${KEYS.admin}\n`);
  await see("#details .fact", "Ines Okafor lives in Porto");
  await page.waitForFunction(() => document.getElementById("canvas")._cyreg.cy.edges(":visible").length > 20);

  await see("#live");
  await server.upsert("demo", [{ subject: "Ada Brandt", relation: "PLAYS", object: "Cello" }], KEYS.admin);
  await see("#details .fact", "Ada Brandt plays Cello");

  const now = await page.$eval("#counts", (counts) => counts.textContent);
  await page.focus("#valid-at");
  await page.keyboard.press("Home");
  await page.waitForFunction((now) => document.getElementById("counts").textContent !== now, {}, now);
  await click("#valid-now");
  await see("#counts", now);
});

test("a search leads to a fact, which is ended in a dialog", async () => {
  await type("#search", "ada brandt\n");
  await see("#details h2", "Ada Brandt");
  await click("#details .fact");
  await click("#details .actions button", "End");
  await see("dialog[open]", "No longer true from");
  await page.keyboard.press("Enter");
  await see("#details .revisions", "Ended");
});

test("a note is ingested, asked about and opened", async () => {
  await click("#tab-ingest");
  await type("#ingest textarea", "Ivo Marsh joined Lumen Works in May 2024.");
  await click("#ingest button.primary");
  await see("#ingest .fact", "Ivo Marsh works at Lumen Works");

  await click("#tab-ask");
  await type("#question", "Where does Ivo Marsh work?\n");
  await see(".verdict.facts", "Lumen Works");
  await click(".verdict summary", "source");
  await click(".verdict blockquote button");
  await see(".note-text mark", "joined Lumen Works");
});

test("GraphiQL runs its first example with the same key", async () => {
  await page.goto(`${server.url}/graphql`);
  await see(".graphiql-query-editor", "query Start");
  await click(".graphiql-execute-button");
  await see(".result-window", '"groupId": "demo"');
});
