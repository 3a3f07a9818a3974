import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { generate } from "@graphql-codegen/cli";
import { auditServer } from "graphql-http";
import { startServer } from "./support/server.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
let server, scratch;

/** A project of one source file. It lies inside this folder, so that its imports resolve. */
function project(source) {
  const folder = join(scratch, source.replace(".", "-"));
  mkdirSync(folder);
  copyFileSync(here(`app/${source}`), join(folder, source));
  return folder;
}

function runTool(name, flags, cwd) {
  const { status, stdout, stderr } = spawnSync(here(`node_modules/.bin/${name}`), flags, { cwd, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
}

before(async () => {
  server = await startServer(["--demo"]);
  scratch = mkdtempSync(here("scratch-"));
});
after(async () => {
  rmSync(scratch, { recursive: true });
  await server.stop();
});

test("the graphql-http audit passes whole", async () => {
  const results = await auditServer({ url: `${server.url}/graphql` });
  assert.deepEqual(results.filter(({ status }) => status !== "ok").map(({ name, reason }) => `${name}: ${reason}`), []);
  assert.equal(results.length, 61);
});

test("GraphQL Code Generator's types compile", async () => {
  const folder = project("typed.ts");
  const config = { scalars: { DateTime: "string", JSON: "unknown" }, strictScalars: true };
  await generate({
    schema: `${server.url}/graphql`,
    documents: join(folder, "typed.ts"),
    generates: { [`${folder}/generated/`]: { preset: "client", config } },
    silent: true,
  });
  runTool("tsc", ["--strict", "--noEmit", "--skipLibCheck", "--module", "preserve", "typed.ts"], folder);
});

test("the Relay compiler takes a paginated fragment, and its query refetches through node", async () => {
  const folder = project("relay.js");
  copyFileSync(here("../../schema/schema.graphql"), join(folder, "schema.graphql"));
  writeFileSync(join(folder, "relay.config.json"), JSON.stringify({ src: ".", schema: "schema.graphql", language: "javascript" }));
  runTool("relay-compiler", ["relay.config.json"], folder);

  const artifact = readFileSync(join(folder, "__generated__/relayFactsPageQuery.graphql.js"), "utf8");
  const query = JSON.parse(artifact.match(/"text": (".*")/)[1]);
  const { entity } = await server.request('{ entity(groupId: "demo", name: "Ines Okafor") { id } }');
  const page = async (after) => (await server.request(query, { id: entity.id, first: 2, after })).node.edges;
  const first = await page(null);
  const second = await page(first.pageInfo.endCursor);
  assert.equal(new Set([...first.edges, ...second.edges].map(({ node }) => node.id)).size, 4);
});
