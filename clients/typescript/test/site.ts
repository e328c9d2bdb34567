import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { appendFile, mkdtemp, readFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import type { TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { type Options, Paidup } from "@paidup/client";
import { Emulator } from "@paidup/client/emulator";
import type { Catalog } from "./catalog.js";

const binary = resolve("paidup");
const taken = new Set<number>();

/** The port is below those that the system hands out, so nobody else gets it before it is used, or during an outage. */
async function freeAddress(): Promise<string> {
  for (;;) {
    const port = randomInt(10_000, 20_000);
    if (taken.has(port)) continue;
    taken.add(port);
    const probe = createServer().listen(port, "127.0.0.1");
    if (await once(probe, "listening").catch(() => false)) {
      await once(probe.close(), "close");
      return `127.0.0.1:${port}`;
    }
  }
}

/** Runs a command until the test ends, and returns a way to kill it once it answers at a URL. */
async function start(t: TestContext, cwd: string, command: string, url: string) {
  const child = spawn(binary, [command], { cwd, env: {}, stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  const closed = once(child, "close");
  const kill = async () => {
    child.kill("SIGKILL");
    await closed;
  };
  t.after(kill);
  while (!(await fetch(url).catch(() => undefined))?.ok) {
    assert.equal(child.exitCode, null, log);
    await setTimeout(20);
  }
  return kill;
}

/** The real server and emulator, on the sample of `paidup init` and any further configuration. */
export async function site(t: TestContext, provider: string, more = "") {
  const cwd = await mkdtemp(resolve("site-"));
  const [server, controls] = [await freeAddress(), await freeAddress()];
  const init = ["init", "--provider", provider, "--listen", server, "--api-url", `http://${controls}`];
  await promisify(execFile)(binary, init, { cwd, env: {} });
  await appendFile(join(cwd, "paidup.toml"), more);

  const url = `http://${server}`;
  const key = await readFile(join(cwd, ".paidup/app.key"), "utf8");
  const serve = () => start(t, cwd, "serve", `${url}/readyz`);
  await start(t, cwd, "emulator", `http://${controls}/emulator/state`);
  const client = (options: Partial<Options> = {}) =>
    new Paidup<Catalog>({ url, key, timeout: 60_000, checkTimeout: 60_000, ...options });
  const run = async (...args: string[]) => (await promisify(execFile)(binary, args, { cwd, env: {} })).stdout;
  return { url, key, run, client, serve, kill: await serve(), emulator: new Emulator({ url: `http://${controls}` }) };
}
