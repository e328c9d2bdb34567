// All that file.ts needs of Node. With Node's own types, any file here could use its globals unnoticed.
declare module "node:fs/promises" {
  export function mkdir(path: string, options: { recursive: true; mode: number }): Promise<unknown>;
  export function readFile(path: string, encoding: "utf8"): Promise<string>;
  export function rename(from: string, to: string): Promise<void>;
  export function rm(path: string, options: { force: true }): Promise<void>;
  export function writeFile(
    path: string,
    text: string,
    options: { flag: "wx"; mode: number; flush: true },
  ): Promise<void>;
}

declare module "node:path" {
  export function dirname(path: string): string;
}
