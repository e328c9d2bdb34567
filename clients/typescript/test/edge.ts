import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { SourceTextModule } from "node:vm";
import { EdgeVM } from "@edge-runtime/vm";

/** Loads an entry point where there are only web APIs, and where it can import only its own files. */
export async function loadAtEdge<Exports>(entry: string): Promise<Exports> {
  const edge = new EdgeVM();
  assert.equal(
    edge.evaluate("[typeof process, typeof Buffer, typeof require].join()"),
    "undefined,undefined,undefined",
  );
  const modules = new Map<string, SourceTextModule>();
  const load = (identifier: string) => {
    const text = readFileSync(new URL(identifier), "utf8");
    const module = modules.get(identifier) ?? new SourceTextModule(text, { identifier, context: edge.context });
    modules.set(identifier, module);
    return module;
  };
  const root = load(import.meta.resolve(entry));
  await root.link((name, parent) => {
    assert.match(name, /^\.\//);
    return load(new URL(name, parent.identifier).href);
  });
  await root.evaluate();
  return root.namespace as Exports;
}
