// The clients run in a real browser, on a page of another origin, against a server that wants a key.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { launchBrowser } from "./support/browser.js";
import { startServer } from "./support/server.js";

const KEY = "a-key-for-the-client-tests";
const CLIENTS = ["Apollo Client", "Apollo Client with persisted queries", "urql", "graphql-ws", "graphql-sse"];
const FACTS = `query Facts($after: String) {
  entityEdges(groupIds: ["demo"], first: 7, after: $after) { totalCount nodes { id } pageInfo { hasNextPage endCursor } }
}`;
let site, server, browser, page, bundle;

async function visit(host) {
  const opened = await browser.newPage();
  await opened.goto(`http://${host}:${site.address().port}/`);
  await opened.addScriptTag({ content: bundle });
  return opened;
}

const run = (client, text, variables = {}, { key = KEY, from = page } = {}) =>
  from.evaluate(([name, url, key, text, variables]) => app.connect[name](url, key)(text, variables), [client, `${server.url}/graphql`, key, text, variables]);

before(async () => {
  site = createServer((_, response) => response.setHeader("content-type", "text/html").end("<!doctype html>")).listen(0, "127.0.0.1");
  await once(site, "listening");
  server = await startServer(["--demo"], {
    API_KEYS: JSON.stringify([{ key: KEY, groups: ["*"], role: "write" }]),
    ORIGINS: `http://localhost:${site.address().port}`,
  });
  const entry = fileURLToPath(new URL("app/clients.js", import.meta.url));
  bundle = (await build({ entryPoints: [entry], bundle: true, write: false, globalName: "app" })).outputFiles[0].text;
  browser = await launchBrowser();
  page = await visit("localhost");
});
after(() => Promise.all([browser?.close(), server?.stop(), site.close()]));

for (const client of CLIENTS) {
  describe(client, () => {
    test("runs a query", async () => {
      const [{ entity }] = await run(client, 'query One { entity(groupId: "demo", name: "ines okafor") { name } }');
      assert.equal(entity.name, "Ines Okafor");
    });

    test("walks every page", async () => {
      const ids = [];
      let connection;
      do {
        [{ entityEdges: connection }] = await run(client, FACTS, { after: connection?.pageInfo.endCursor });
        ids.push(...connection.nodes.map(({ id }) => id));
      } while (connection.pageInfo.hasNextPage);
      assert.ok(ids.length > 14);
      assert.deepEqual([ids.length, new Set(ids).size], [connection.totalCount, connection.totalCount]);
    });

    test("runs a mutation", async () => {
      const text = 'mutation Add($name: String!) { upsertTriples(groupId: "apps", triples: [{subject: $name, relation: "is", object: "here"}]) { created } }';
      assert.equal((await run(client, text, { name: client }))[0].upsertTriples.created, 1);
    });

    test("streams the steps of an answer", async () => {
      const text = `subscription Ask { ask(input: {groupIds: ["demo"], question: "Where does Ines Okafor work?"}) {
        __typename ... on ReasoningStep { index } ... on Answer { entities { name } chainOfThought { index } }
      } }`;
      const events = (await run(client, text)).map(({ ask }) => ask);
      const answer = events.pop();
      assert.equal(answer.entities[0].name, "Saltmarsh Labs");
      assert.ok(events.length > 1);
      assert.deepEqual(events.map(({ index }) => index), answer.chainOfThought.map(({ index }) => index));
    });

    test("is refused with a wrong key, or from an origin that is not listed", async () => {
      await assert.rejects(run(client, FACTS, {}, { key: "wrong" }));
      await assert.rejects(run(client, FACTS, {}, { from: await visit("127.0.0.1") }));
    });
  });
}

test("a knownAt read leaves Apollo's cached present alone", async () => {
  const triple = { subject: "Sela", relation: "sits_at", object: "Desk 4", uuid: "desk", validAt: "2020" };
  await server.upsert("cache", [triple], KEY);
  await server.upsert("cache", [{ ...triple, invalidAt: "2022" }], KEY);
  const ends = await page.evaluate(async ([url, key]) => {
    const client = app.apolloClient(url, key);
    const query = app.gql('query Fact($at: DateTime) { entityEdge(uuid: "desk", knownAt: $at) { id createdAt invalidAt } }');
    const present = (await client.query({ query })).data.entityEdge;
    const past = (await client.query({ query, variables: { at: present.createdAt } })).data.entityEdge;
    return [past.invalidAt, client.readQuery({ query }).entityEdge.invalidAt];
  }, [`${server.url}/graphql`, KEY]);
  assert.deepEqual(ends, [null, "2022-01-01T00:00:00Z"]);
});
