import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Store } from "./store.js";

/**
 * A store in one file, for Node and Electron's main process. It makes the folder, and replaces the
 * file in one step. Only its owner can read it; on Windows, the folder decides that.
 */
export const fileStore = (path: string): Store => ({
  load: () => readFile(path, "utf8").catch((error) => (error.code === "ENOENT" ? null : Promise.reject(error))),
  async save(text) {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    const next = `${path}.${crypto.randomUUID()}`;
    try {
      await writeFile(next, text, { flag: "wx", mode: 0o600, flush: true });
      await rename(next, path);
    } finally {
      await rm(next, { force: true });
    }
  },
});
