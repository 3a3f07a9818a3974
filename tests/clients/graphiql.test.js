import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launchBrowser, openPage } from "./support/browser.js";
import { startServer } from "./support/server.js";

// What each tab's result must come to hold.
const EXPECTED = {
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
let server, browser;

before(async () => ([server, browser] = await Promise.all([startServer(["--demo"]), launchBrowser()])));
after(() => Promise.all([server.stop(), browser.close()]));

test("every example tab works, with no request to the outside", async () => {
  const page = await openPage(browser, `${server.url}/graphql`, { viewport: { width: 1600, height: 1400 } });
  const tabs = page.locator(".graphiql-tab-button");
  await tabs.first().waitFor();
  assert.deepEqual(await tabs.allTextContents(), Object.keys(EXPECTED));

  for (const [name, hasText] of Object.entries(EXPECTED)) {
    await tabs.getByText(name, { exact: true }).click();
    await page.locator(".graphiql-query-editor", { hasText: ` ${name} {` }).waitFor();
    // GraphiQL takes up a tab's operation name on a timer of 100 ms, and the page fires its timers in order.
    await page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 200)));
    await page.locator(".graphiql-execute-button").click();
    // The subscription has no way to say that it has begun, so changes keep coming until one is seen.
    let count = 0;
    const change = () => server.upsert("demo", [{ subject: "Yuki Hale", relation: "MENTORS", object: "Priya Raman", confidence: 1 / ++count }]);
    const changing = name === "Watch" && setInterval(change, 200);
    await page.locator(".result-window", { hasText }).waitFor().finally(() => clearInterval(changing));
  }
  assert.deepEqual(page.faults, []);
});
