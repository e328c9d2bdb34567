import type { Schemas } from "./types.js";

/** A subject's entitlements as the server gave them. */
export interface Known {
  entitlements: Schemas["Entitlements"];
  etag: string | null;
}

interface Entry extends Known {
  /** The ticks at which the request began, and at which its answer came. */
  asked: number;
  answered: number;
  /** The highest version seen, which an answer with version 0 does not erase. */
  highest: number;
}

function replaces(version: number, asked: number, held: Entry): boolean {
  const heldVersion = held.entitlements.version;
  if (version > 0 && heldVersion > 0) return version >= heldVersion;
  // Version 0 has no place in that order: it is a subject never seen, or a change that
  // is not recorded yet. So the later request wins, unless the two overlapped.
  if (asked > held.answered) return true;
  return version === heldVersion ? asked > held.asked : version > held.highest;
}

/** The last answer for each subject. Beyond its size, the subject that was used longest ago goes. */
export class Cache {
  readonly #entries = new Map<string, Entry>();
  readonly #size: number;
  #ticks = 0;

  constructor(size: number) {
    this.#size = size;
  }

  /** Returns a number above all earlier ones. Take one before each request, for `put`. */
  tick(): number {
    return ++this.#ticks;
  }

  get(subject: string): Known | undefined {
    const entry = this.#entries.get(subject);
    return entry && this.#keep(subject, entry);
  }

  /** Takes an answer unless a newer one is held, and returns whichever stands. */
  put(subject: string, { entitlements, etag }: Known, asked: number): Known {
    const held = this.#entries.get(subject);
    if (held && !replaces(entitlements.version, asked, held)) return this.#keep(subject, held);
    const highest = Math.max(entitlements.version, held?.highest ?? 0);
    return this.#keep(subject, { entitlements, etag, asked, answered: this.tick(), highest });
  }

  #keep(subject: string, entry: Entry): Entry {
    // A Map lists its keys in the order in which they were added.
    this.#entries.delete(subject);
    this.#entries.set(subject, entry);
    for (const oldest of this.#entries.keys()) {
      if (this.#entries.size <= this.#size) break;
      this.#entries.delete(oldest);
    }
    return entry;
  }
}
