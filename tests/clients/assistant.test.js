import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { startServer } from "./support/server.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

function run(program, flags, options) {
  const { status, stdout, stderr } = spawnSync(program, flags, { encoding: "utf8", ...options });
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

test("the manual's chat loop compiles, and remembers across a restart", async (t) => {
  // It lies inside this folder, so that its imports resolve.
  const cwd = mkdtempSync(here("scratch-"));
  t.after(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, "chat.mts"), readFileSync(here("../../docs/assistant.md"), "utf8").match(/^```typescript\n(.*?)^```/ms)[1]);
  run(here("node_modules/.bin/tsc"), ["--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node", "chat.mts"], { cwd });

  const model = spawn(here("../../.venv/bin/python"), ["-m", "tests.clients.support.model"], { cwd: here("../.."), stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => model.stdin.end());
  const [[modelVariables], server] = await Promise.all([once(createInterface({ input: model.stdout }), "line"), startServer()]);
  t.after(server.stop);
  const env = { ...JSON.parse(modelVariables), MEMORY_URL: `${server.url}/graphql` };
  const promptsOf = (input) => run(process.execPath, ["chat.mjs"], { cwd, env, input }).trim().split("\n").map(JSON.parse);
  const knowsOfPeanuts = (input) => promptsOf(input).map((prompt) => prompt.includes("peanuts"));

  assert.deepEqual(knowsOfPeanuts("I'm allergic to peanuts.\n\nThanks!\n"), [false, true]);
  assert.deepEqual(knowsOfPeanuts("Any ideas for dinner?\n"), [true]);
});
