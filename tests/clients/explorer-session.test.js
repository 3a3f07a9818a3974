import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { launchBrowser, openPage } from "./support/browser.js";
import { GUARDED, KEYS, signToken } from "./support/credentials.js";
import { startServer } from "./support/server.js";
import { drawn, holds, nodes } from "./support/stage.js";

let server, browser, page;

const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const ingest = (group, content) =>
  server.request("mutation($group: String!, $content: String!) { ingest(groupId: $group, episodes: [{content: $content}]) { jobs { uuid } } }", { group, content }, KEYS.admin);
const groups = () => page.locator("#group option").allTextContents();

async function enter(key) {
  await page.locator("#key").fill(key);
  await page.keyboard.press("Enter");
}

async function open(key, hash = "") {
  page = await openPage(browser, `${server.url}/${hash}`);
  await see("#notice", "A key is needed");
  await enter(key);
}

/** Leaves something of the north tenant's in every part of the page. */
async function useEveryPart() {
  await holds(page, "Ada Brandt > Lumen Works");
  await page.getByRole("button", { name: "Ada Brandt works at Lumen Works" }).click();
  await see("#details blockquote", "Ada Brandt joined");
  await page.getByRole("tab", { name: "Ask" }).click();
  await page.getByLabel("Question").fill("Where does Ada Brandt work?");
  await page.keyboard.press("Enter");
  await see("#ask .verdict", "Lumen Works");
  await page.getByRole("tab", { name: "Notes" }).click();
  await see("#notes", "Ada Brandt joined");
  await page.locator("#search").fill("Lumen");
  await see("#hits", "Lumen Works");
}

/** Hidden panels and the values of fields count too. */
async function assertNothingOfNorth() {
  const texts = await page.evaluate(() => [document.body.textContent, ...[...document.querySelectorAll("input:not(#key), textarea")].map(({ value }) => value)]);
  assert.doesNotMatch([...texts, ...(await nodes(page)).map(({ name }) => name)].join("\n"), /Brandt|Lumen|north/);
}

before(async () => {
  [server, browser] = await Promise.all([startServer([], GUARDED), launchBrowser()]);
  await ingest("north", "Ada Brandt joined Lumen Works in May 2024.");
  await ingest("south", "Tam Reyes lives in Porto.");
});
after(() => Promise.all([server.stop(), browser.close()]));
afterEach(async () => {
  assert.deepEqual(page.faults, []);
  await page.close();
});

test("another tenant's key, or none, leaves nothing of the first", async () => {
  await open(KEYS.north);
  await useEveryPart();
  await enter(KEYS.south);
  await holds(page, "Tam Reyes > Porto");
  await assertNothingOfNorth();
  assert.deepEqual(await groups(), ["south"]);
  assert.equal(await page.locator("#notice").textContent(), "");
  await page.waitForURL(/#group=south(&tab=notes)?$/);

  await enter(KEYS.north);
  await holds(page, "Ada Brandt > Lumen Works");
  await page.locator("#key").clear();
  await see("#notice", "A key is needed");
  await assertNothingOfNorth();
});

test("replies that were on their way when the key changed are never drawn", async () => {
  await open(KEYS.north, "#tab=notes");
  await holds(page, "Ada Brandt > Lumen Works");
  // These replies arrive whole, and are only handed to the page later, so that aborting their requests cannot stop them.
  await page.evaluate((key) => {
    const { fetch } = window;
    window.held = [];
    window.fetch = async (url, options) => {
      if (options.headers.Authorization !== `Bearer ${key}`) return fetch(url, options);
      const reply = await (await fetch(url, options)).json();
      return new Promise((resolve) => held.push({ body: options.body, release: () => resolve({ json: async () => reply }) }));
    };
  }, KEYS.north);
  await page.getByRole("tab", { name: "Details" }).click();
  await page.getByRole("button", { name: "Ada Brandt works at Lumen Works" }).click();
  await page.getByRole("slider", { name: "True at" }).press("ArrowLeft");
  await page.locator("#search").fill("Lumen");
  await page.waitForFunction(() => [/query Find/, /query Totals/, /query (Session|Cursor)/].every((name) => held.some(({ body }) => name.test(body))));

  await enter(KEYS.south);
  await holds(page, "Tam Reyes > Porto");
  await page.evaluate(() => held.map(({ release }) => release()));
  await assertNothingOfNorth();
  await page.locator("#search").fill("Porto");
  await see("#hits", "Tam Reyes lives in Porto");
  await assertNothingOfNorth();
});

test("a token that expires clears the page, and a new one brings back the view", async () => {
  await open(KEYS.north, "#validAt=2024-06-01&group=north");
  // On a slow machine a short token may be dead before the page has drawn, so each try gets a longer one.
  for (let seconds = 3; ; seconds *= 2) {
    await enter(signToken({ seconds }));
    const drewGraph = page.waitForFunction(() => /Brandt/.test(document.body.textContent) || (/expired/.test(document.body.textContent) && "expired"));
    if ((await (await drewGraph).jsonValue()) === true) break;
  }
  await page.locator("#notice", { hasText: /Signed out.*The token has expired/ }).waitFor({ timeout: 120_000 });
  await assertNothingOfNorth();

  await enter(signToken());
  await holds(page, "Ada Brandt > Lumen Works");
  assert.equal(await page.locator("#valid-date").inputValue(), "2024-06-01");
  await see("#viewer", "ada · can write");
});

test("a token that expires while the server is away clears the page too", async () => {
  await open(signToken());
  await holds(page, "Ada Brandt > Lumen Works");
  await page.route("**/graphql", (route) => route.abort());
  await see("#notice", "Reconnecting");
  await holds(page, "Ada Brandt > Lumen Works");
  await page.clock.setFixedTime(Date.now() + 7_200_000);
  await see("#notice", /Signed out.*The token has expired/);
  await assertNothingOfNorth();
});

test("a key is taken as it is pasted, and what is none is explained", async () => {
  await open(`Bearer ${KEYS.south}`);
  await holds(page, "Tam Reyes > Porto");
  await enter(` “${KEYS.reader}” `);
  await see("#viewer", "reader · can read");
  assert.ok(!page.url().includes(KEYS.reader));

  await enter("it’s-a-key");
  await see("#notice", "It has the character ’");
  await assertNothingOfNorth();
  await enter("a-wrong-key");
  await see("#notice", "The key was refused");
});

test("a key opens its own group even if that is empty, and a link to another's is explained", async () => {
  await open(signToken({ groups: ["west"] }), "#group=north");
  await see("#notice", "may not read the group “north”");
  await page.getByRole("button", { name: "Open west" }).click();
  await see("#notice button", "Ingest some text");

  await enter(signToken({ groups: ["east"], role: "read" }));
  await see("#notice", "as soon as they are written");
  assert.deepEqual(await groups(), ["east"]);
  await server.upsert("east", [{ subject: "Noor", relation: "plays", object: "Cello" }], KEYS.admin);
  await holds(page, "Noor > Cello");
});

test("a new group comes into the picker, and any other can be opened by its id", async () => {
  await open(KEYS.admin, "#group=south");
  await holds(page, "Tam Reyes > Porto");
  await server.upsert("newcomer", [{ subject: "Bo", relation: "plays", object: "Oboe" }], KEYS.admin);
  await page.locator("#group").selectOption("newcomer");
  await holds(page, "Bo > Oboe");
  await drawn(page, "node", "Porto", false);

  await page.locator("#group").selectOption({ label: "Another group…" });
  await page.getByLabel("Its id").fill("unwritten");
  await page.keyboard.press("Enter");
  await see("#notice", "No facts here yet");
  assert.equal(await page.locator("#group").inputValue(), "unwritten");
});

test("the picker says when it has only the first groups, and opens one beyond them", async () => {
  page = await openPage(browser, server.url);
  // A thousand groups take long to make, so the page is made to ask for one.
  await page.route("**/graphql", (route) => route.fallback({ postData: route.request().postData().replace("groups(first: 1000)", "groups(first: 1)") }));
  await enter(KEYS.admin);
  await page.locator("#group").selectOption({ label: "Beyond these 1…" });
  const [listed] = await groups();
  const [beyond, fact] = listed === "south" ? ["north", "Ada Brandt > Lumen Works"] : ["south", "Tam Reyes > Porto"];
  await page.getByLabel("Its id").fill(beyond);
  await page.keyboard.press("Enter");
  await holds(page, fact);
  assert.equal(await page.locator("#group").inputValue(), beyond);
});

test("an empty server's first group opens by itself, and the page catches up after a long outage", async (t) => {
  const own = await startServer();
  t.after(own.stop);
  page = await openPage(browser, own.url);
  await see("#notice", "No facts here yet");
  await own.upsert("first", ["Cello", "Oboe"].map((object) => ({ subject: "Noor", relation: "plays", object })));
  await holds(page, "Noor > Oboe");

  await own.halt();
  for (let retry = 0; retry < 3; retry++) await page.waitForEvent("requestfailed", (request) => request.postData().includes("query Session"));
  await see("#notice", "The server cannot be reached");
  assert.ok(await page.locator("#live").isHidden());

  // The deletion is made before the page can get through, so no subscription hears of it.
  await page.route("**/graphql", (route) => route.abort());
  await own.resume();
  const { entity } = await own.request('{ entity(groupId: "first", name: "Oboe") { uuid } }');
  await own.request("mutation($uuid: ID!) { deleteNodes(uuids: [$uuid]) { __typename } }", entity);
  await page.unroute("**/graphql");
  await drawn(page, "node", "Oboe", false);
  await see("#live", "Live");
  assert.equal(await page.locator("#notice").textContent(), "");

  await own.upsert("first", [{ subject: "Noor", relation: "plays", object: "Harp" }]);
  await holds(page, "Noor > Harp");
});

test("with no socket to be had, the page still follows changes", async () => {
  page = await openPage(browser, server.url);
  await page.routeWebSocket(/graphql/, (socket) => socket.close());
  await page.reload();
  await enter(KEYS.south);
  await holds(page, "Tam Reyes > Porto");
  await server.upsert("south", [{ subject: "Tam Reyes", relation: "plays", object: "Harp" }], KEYS.south);
  await holds(page, "Tam Reyes > Harp");
});
