import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../../../", import.meta.url));

/** A PostgreSQL cluster of its own, with an empty database. Give its `settings` to `startServer`. */
export async function startPostgres() {
  const child = spawn(`${ROOT}.venv/bin/python`, ["-m", "tests.clients.support.postgres"], { cwd: ROOT, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const address = await new Promise((resolve, reject) => {
    createInterface({ input: child.stdout }).once("line", resolve);
    exited.then(() => reject(new Error("PostgreSQL did not start.")), reject);
  });

  async function stop() {
    child.stdin.end();
    await exited;
  }

  return { settings: { STORE: address }, stop };
}
