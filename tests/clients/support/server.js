import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const EVERWAS = fileURLToPath(new URL("../../../.venv/bin/everwas", import.meta.url));

/**
 * `everwas serve` on a free port. `settings` are EVERWAS_ variables without the prefix; the store is a new file unless
 * they name a `STORE`. `halt()` takes the server down, and `resume()` brings it back on the same port and store, with
 * any settings that it is given changed. `stop()` ends it for good.
 */
export async function startServer(flags = [], settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), "everwas-"));
  const launch = (port, changed) => serve(["--port", port, ...flags], { STORE: join(folder, "store.db"), ...settings, ...changed });
  let running = await launch("0");
  const { url } = running;

  async function request(query, variables, key) {
    // A connection that was kept open would be dead after a restart.
    const headers = { "content-type": "application/json", connection: "close", ...(key && { authorization: `Bearer ${key}` }) };
    const reply = await (await fetch(`${url}/graphql`, { method: "POST", headers, body: JSON.stringify({ query, variables }) })).json();
    if (reply.errors) throw new Error(JSON.stringify(reply.errors));
    return reply.data;
  }

  const upsert = (group, triples, key) =>
    request("mutation($group: String!, $triples: [TripleInput!]!) { upsertTriples(groupId: $group, triples: $triples) { created } }", { group, triples }, key);

  const halt = () => running.end();

  async function resume(changed = {}) {
    running = await launch(new URL(url).port, changed);
  }

  async function stop() {
    await halt();
    rmSync(folder, { recursive: true, force: true });
  }

  return { url, request, upsert, halt, resume, stop };
}

async function serve(flags, settings) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ANTHROPIC|OPENAI|EVERWAS)_/.test(name));
  const own = Object.entries({ EMBEDDER: "none", ...settings }).map(([name, value]) => [`EVERWAS_${name}`, value]);
  const child = spawn(EVERWAS, ["serve", ...flags], { env: Object.fromEntries([...inherited, ...own]), stdio: ["ignore", "pipe", "pipe"] });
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

  async function end() {
    child.kill();
    await exited;
  }

  return { url, end };
}
