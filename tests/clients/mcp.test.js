import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import * as current from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { EVERWAS, startServer } from "./support/server.js";

const KEYS = [
  { key: "writer", groups: ["*"], role: "write" },
  { key: "reader", groups: ["north"], role: "read" },
];
// Many hosts are still built on the first major version of the SDK.
const first = { Client, StreamableHTTPClientTransport };
let server;

before(async () => {
  server = await startServer([], { API_KEYS: JSON.stringify(KEYS) });
});
after(() => server.stop());

async function connected(t, sdk, transport) {
  const client = new sdk.Client({ name: "test", version: "1" });
  t.after(() => client.close());
  await client.connect(transport);
  return client;
}

function overHttp(t, sdk, path, key) {
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  return connected(t, sdk, new sdk.StreamableHTTPClientTransport(new URL(`${server.url}/mcp/${path}`), { requestInit }));
}

const toolNames = async (client) => (await client.listTools()).tools.map(({ name }) => name);

/** Uses every tool. Having listed them, the client checks each result against its schema. */
async function converse(client) {
  assert.match(client.getInstructions(), /"Priya"/);
  assert.deepEqual(await toolNames(client), ["remember", "recall", "history", "ask", "correct", "forget"]);
  const steps = [];
  async function call(name, values) {
    const options = { onprogress: ({ message }) => steps.push(message) };
    const result = await client.callTool({ name, arguments: values }, ...(client instanceof first.Client ? [undefined, options] : [options]));
    assert.ok(!result.isError, result.content[0].text);
    return result.structuredContent;
  }
  const objects = (facts) => facts.map(({ object }) => object);
  const move = (city, year) =>
    call("remember", { text: `I moved to ${city}.`, facts: [{ subject: "I", relation: "lives_in", object: city, valid_at: year, replaces: true }] });

  await move("Oslo", "2018");
  const { facts: [rome], ended } = await move("Rome", "2022");
  assert.deepEqual(objects(ended), ["Oslo"]);
  assert.deepEqual(objects((await call("recall", { query: "home" })).facts), ["Rome"]);
  assert.match((await call("ask", { question: "Where do I live?", valid_at: "2020" })).answer, /^Oslo/);
  assert.ok(steps.length > 0);
  assert.equal((await call("correct", { id: rome.id, valid_at: "2021" })).fact.when, "from 2021");
  assert.deepEqual(objects((await call("forget", { ids: [rome.id] })).reopened), ["Oslo"]);
  assert.deepEqual(objects((await call("history", { name: "me" })).facts), ["Oslo"]);
  const mistaken = await client.callTool({ name: "forget", arguments: { ids: [rome.id] } });
  assert.match(mistaken.isError && mistaken.content[0].text, /^NOT_FOUND/);
}

test("the MCP client uses every tool over standard input and output", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "everwas-"));
  const args = ["mcp", "--group", "me", "--speaker", "Priya", "--store", join(folder, "store.db")];
  const client = await connected(t, current, new StdioClientTransport({ command: EVERWAS, args, env: { EVERWAS_EMBEDDER: "none" } }));
  t.after(() => rmSync(folder, { recursive: true }));
  await converse(client);
});

for (const [version, sdk] of Object.entries({ first, current })) {
  test(`the ${version} MCP client uses every tool over HTTP`, async (t) => {
    await converse(await overHttp(t, sdk, `${version}|priya@mail.example?speaker=Priya`, "writer"));
  });

  test(`the ${version} MCP client is held to its role and its groups`, async (t) => {
    assert.deepEqual(await toolNames(await overHttp(t, sdk, "north", "reader")), ["recall", "history", "ask"]);
    await assert.rejects(overHttp(t, sdk, "south", "reader"), /no access to the group/);
  });
}
