import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const EVERWAS = fileURLToPath(new URL("../../../.venv/bin/everwas", import.meta.url));

/** `everwas serve` on a new store and a free port. `settings` are EVERWAS_ variables without the prefix. */
export async function startServer(flags = [], settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), "everwas-"));
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ANTHROPIC|OPENAI|EVERWAS)_/.test(name));
  const own = Object.entries({ EMBEDDER: "none", ...settings }).map(([name, value]) => [`EVERWAS_${name}`, value]);
  const child = spawn(EVERWAS, ["serve", "--port", "0", "--store", join(folder, "store.db"), ...flags], {
    env: Object.fromEntries([...inherited, ...own]),
    stdio: ["ignore", "pipe", "pipe"],
  });
  const exited = once(child, "exit");
  let output = "";
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        const ready = (output += text).match(/ready at (http:\S+)\/graphql/);
        if (ready) resolve(ready[1]);
      });
    }
    exited.then(() => reject(new Error(output)), reject);
  });

  async function request(query, variables, key) {
    const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
    const reply = await (await fetch(`${url}/graphql`, { method: "POST", headers, body: JSON.stringify({ query, variables }) })).json();
    if (reply.errors) throw new Error(JSON.stringify(reply.errors));
    return reply.data;
  }

  async function stop() {
    child.kill();
    await exited;
    rmSync(folder, { recursive: true, force: true });
  }

  const upsert = (group, triples, key) =>
    request("mutation($group: String!, $triples: [TripleInput!]!) { upsertTriples(groupId: $group, triples: $triples) { created } }", { group, triples }, key);
  return { url, request, upsert, stop };
}
