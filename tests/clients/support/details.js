import assert from "node:assert/strict";
import { after, afterEach, before } from "node:test";
import { launchBrowser, openPage } from "./browser.js";
import { startServer } from "./server.js";

/** A server and a browser for one file of tests, and short ways to work the Details panel. `page` is the one last opened. */
export function detailsFixture(flags, settings, key) {
  let browser;
  const pages = [];

  const fixture = {
    request: (query, variables) => fixture.server.request(query, variables, key),

    /** Gives the uuids of the facts. */
    async store(group, ...triples) {
      const query = "mutation($group: String!, $triples: [TripleInput!]!) { upsertTriples(groupId: $group, triples: $triples) { edges { uuid } } }";
      return (await fixture.request(query, { group, triples })).upsertTriples.edges.map(({ uuid }) => uuid);
    },

    ingest: (group, ...episodes) =>
      fixture.request("mutation($group: String!, $episodes: [EpisodeInput!]!) { ingest(groupId: $group, episodes: $episodes) { notes } }", { group, episodes }),

    async uuidOf(group, name) {
      return (await fixture.request("query($group: String!, $name: String) { entity(groupId: $group, name: $name) { uuid } }", { group, name })).entity?.uuid;
    },

    async open(view, as = key) {
      const page = await openPage(browser, `${fixture.server.url}/static/icon.svg`);
      pages.push(page);
      if (as) await page.evaluate((as) => sessionStorage.setItem("everwas-key", as), as);
      await page.goto(`${fixture.server.url}/#${new URLSearchParams(view)}`);
      fixture.page = page;
      await fixture.see("#details h2");
      return page;
    },

    see: (selector, hasText) => fixture.page.locator(selector, { hasText }).first().waitFor(),
    gone: (selector, hasText) => fixture.page.locator(selector, { hasText }).first().waitFor({ state: "detached" }),
    texts: (selector) => fixture.page.locator(selector).allTextContents(),
    press: (name, within = "#details") => fixture.page.locator(within).getByRole("button", { name, exact: true }).click(),
  };

  before(async () => ([fixture.server, browser] = await Promise.all([startServer(flags, settings), launchBrowser()])));
  after(() => Promise.all([fixture.server.stop(), browser.close()]));
  afterEach(async () => {
    const used = pages.splice(0);
    await Promise.all(used.map((page) => page.close()));
    assert.deepEqual(used.flatMap((page) => page.faults), []);
  });
  return fixture;
}

/** `words` is "subject|relation|object". */
export function triple(words, more) {
  const [subject, relation, object] = words.split("|");
  return { subject, relation, object, ...more };
}
