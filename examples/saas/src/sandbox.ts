// Starts the emulator, Paidup and the application on three ports in a row, with data that lasts until Ctrl-C.
// Its arguments go to "paidup init".
import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

const port = Number(process.env.PORT ?? 3000);
const [paidup, emulator] = [`127.0.0.1:${port + 1}`, `127.0.0.1:${port + 2}`];
const cwd = mkdtempSync(join(tmpdir(), "paidup-saas-"));
const read = (file: string) => readFileSync(join(cwd, file), "utf8");

process.on("SIGINT", () => process.exit());
process.on("SIGTERM", () => process.exit());
process.on("exit", () => rmSync(cwd, { recursive: true, force: true, maxRetries: 3 }));

async function start(command: string, url: string): Promise<void> {
  const child = spawn("paidup", [command], { cwd, stdio: ["ignore", "ignore", "inherit"] });
  child.on("exit", () => process.exit(1));
  process.prependListener("exit", () => child.kill("SIGKILL"));
  while (!(await fetch(url).catch(() => undefined))?.ok) await setTimeout(50);
}

execFileSync("paidup", ["init", ...process.argv.slice(2)], { cwd, stdio: ["ignore", "ignore", "inherit"] });
const config = read("paidup.toml")
  .replace(/^listen = .*/m, `listen = "${paidup}"`)
  .replace(/^api_url = .*/m, `api_url = "http://${emulator}"`);
writeFileSync(join(cwd, "paidup.toml"), config);

await start("emulator", `http://${emulator}/emulator/state`);
await start("serve", `http://${paidup}/readyz`);
console.log(`The emulator's controls are at http://${emulator}`);

process.env.PAIDUP_URL = `http://${paidup}`;
process.env.PAIDUP_KEY = read(".paidup/app.key").trim();
await import("./server.js");
