import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { launchBrowser, openPage } from "./support/browser.js";
import { GUARDED, KEYS, signToken } from "./support/credentials.js";
import { startServer } from "./support/server.js";

// What each tab's result must come to hold.
const EXPECTED = {
  Start: '"groupId": "demo"',
  Now: "Ines Okafor works at Saltmarsh Labs",
  Then: "Ines Okafor works at Quillon Press",
  Known: "Marek Lindqvist lives in Tallinn",
  Prices: /4650.*asKnownThen.*Tern costs 4200 EUR/s,
  Profile: /allergic to shellfish.*Profile of Marek Lindqvist/s,
  Paths: "Glasgow",
  Search: "Compass led by Priya Raman",
  Ask: /finalAnswer.*Quillon Press/,
  Ingest: /invalidated.*Yuki Hale lives in Glasgow/s,
  Upsert: '"created": 1',
  Remember: "Marek Lindqvist weighs 82 kg",
  Forget: "I sail on Sundays, and █████████████.",
  Watch: "Yuki Hale mentors",
};
let server, guarded, browser, page;

const open = async (on) => (page = await openPage(browser, `${on.url}/graphql`, { viewport: { width: 1600, height: 1400 } }));
const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const saved = () => page.evaluate(() => JSON.stringify(localStorage));

async function enterKey(key) {
  await page.getByLabel("API key or token").fill(key);
  await page.keyboard.press("Enter");
}

async function chooseTab(name) {
  await page.locator(".graphiql-tab-button").getByText(name, { exact: true }).click();
  await see(".graphiql-query-editor", ` ${name} {`);
  // GraphiQL takes up a tab's operation name on a timer of 100 ms, and the page fires its timers in order.
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 200)));
}

async function run(name) {
  await chooseTab(name);
  await page.locator(".graphiql-execute-button").click();
}

before(async () => {
  [server, guarded, browser] = await Promise.all([startServer(["--demo"]), startServer([], GUARDED), launchBrowser()]);
  for (const group of ["north", "south"]) await guarded.upsert(group, [{ subject: "Ada", relation: "plays", object: "Cello" }], KEYS.admin);
});
after(() => Promise.all([server.stop(), guarded.stop(), browser.close()]));
afterEach(async () => {
  assert.deepEqual(page.faults, []);
  await page.close();
});

test("every example tab works, with no request to the outside", async () => {
  await open(server);
  const tabs = page.locator(".graphiql-tab-button");
  await tabs.first().waitFor();
  assert.deepEqual(await tabs.allTextContents(), Object.keys(EXPECTED));

  for (const [name, hasText] of Object.entries(EXPECTED)) {
    await run(name);
    // The subscription has no way to say that it has begun, so changes keep coming until one is seen.
    let count = 0;
    const change = () => server.upsert("demo", [{ subject: "Yuki Hale", relation: "MENTORS", object: "Priya Raman", confidence: 1 / ++count }]);
    const changing = name === "Watch" && setInterval(change, 200);
    await page.locator(".result-window", { hasText }).waitFor().finally(() => clearInterval(changing));
  }
  assert.equal(await page.locator("#status").textContent(), "");
});

test("a key is entered once, for the schema, every tab and the explorer", async () => {
  await open(guarded);
  await see("#status", "needs a key");
  await page.waitForFunction(() => localStorage.getItem("graphiql:tabState"));
  await enterKey(`“Bearer ${KEYS.admin}”`);
  await see("#status", "--demo");
  await see(".graphiql-query-editor", "query Start");
  assert.deepEqual(await page.locator(".graphiql-tab-button").allTextContents(), Object.keys(EXPECTED));
  await page.getByRole("button", { name: "Show Documentation Explorer" }).click();
  await see(".graphiql-doc-explorer", "Root Types");

  await run("Ask");
  await see(".result-window", "finalAnswer");
  await run("Start");
  await see(".result-window", /"north".*"south"/s);

  await enterKey(KEYS.south);
  await see("#status", "may not read");
  await page.locator(".result-window", { hasText: "north" }).waitFor({ state: "detached" });

  await page.getByRole("link", { name: "Explorer" }).click();
  await see("#details", "Ada plays Cello");
  await page.waitForURL(/group=south/);
});

test("a subscription says at once why it failed", async () => {
  await open(guarded);
  let sockets = 0;
  page.on("websocket", () => sockets++);
  await enterKey(signToken({ seconds: -60 }));
  await see("#status", "expired");
  await run("Watch");
  await see(".result-window", /The token has expired.*UNAUTHENTICATED/s);
  assert.doesNotMatch(await page.locator(".result-window").textContent(), /stack/);
  assert.equal(sockets, 1);

  await enterKey(KEYS.north);
  await see("#status", "may not read");
  await run("Watch");
  await see(".result-window", "FORBIDDEN");

  await enterKey("a key with a ’ inside");
  await see("#status", "curly quote");
});

test("no key reaches localStorage, even from the Headers tab", async () => {
  await open(guarded);
  await enterKey(KEYS.north);
  await see("#status", "may not read");
  await page.getByRole("button", { name: "Headers", exact: true }).click();
  await page.locator(".graphiql-editor-tool .CodeMirror:visible").click();
  await page.keyboard.insertText(JSON.stringify({ authorization: `Bearer ${KEYS.south}` }));
  await page.locator(".graphiql-execute-button").click();
  await see(".result-window", '"groupId": "south"');
  await page.waitForFunction(() => ["queries", "tabState"].every((name) => localStorage.getItem(`graphiql:${name}`)?.includes("query Start")));
  assert.doesNotMatch(await saved(), /the-key-of/);
});

test("keys that an earlier release saved are removed, and the history stays", async () => {
  await open(guarded);
  await page.goto(`${guarded.url}/healthz`);
  await page.evaluate((key) => {
    const headers = JSON.stringify({ Authorization: `Bearer ${key}` });
    const item = (name) => ({ query: `query ${name} { __typename }`, operationName: name, headers });
    const tabs = [{ ...item("Open"), id: "1", title: "Open", variables: null, response: null, hash: null }];
    const old = { queries: { queries: [item("Earlier")] }, favorites: { favorites: [{ ...item("Liked"), favorite: true }] }, tabState: { tabs, activeTabIndex: 0 } };
    for (const [name, value] of Object.entries(old)) localStorage.setItem(`graphiql:${name}`, JSON.stringify(value));
    Object.assign(localStorage, { "graphiql:headers": headers, "graphiql:shouldPersistHeaders": "true" });
  }, KEYS.north);

  await page.goto(`${guarded.url}/graphql`);
  await page.getByRole("button", { name: "Show History" }).click();
  await see(".graphiql-history", /Liked.*Earlier/);
  await see(".graphiql-tab-button", "Open");
  assert.doesNotMatch(await saved(), /the-key-of/);
});
