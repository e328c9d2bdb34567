import { type Device, isRefusal, type LicenseCode, LicenseError } from "./errors.js";

/** Keeps a few kilobytes of text between runs. They hold the licence key, so keep them from other users. */
export interface Store {
  /** What was last saved, or nothing. */
  load(): Promise<string | null | undefined> | string | null | undefined;
  /** Replaces it, wholly or not at all. */
  save(text: string): Promise<void> | void;
}

declare const localStorage: { getItem(name: string): string | null; setItem(name: string, text: string): void };

/** A store in one item of `localStorage`. */
export const browserStore = (name: string): Store => ({
  load: () => localStorage.getItem(name),
  save: (text) => localStorage.setItem(name, text),
});

/** What a store holds. It is on buyers' disks, so no field may change its meaning. */
export type State = {
  device?: string;
  key?: string;
  /** A key has either a token or a refusal, whichever Paidup gave last. */
  token?: string | undefined;
  refusal?: { code: LicenseCode; devices?: Device[] } | undefined;
  installed?: string;
};

/** Takes a damaged store for an empty one, so that the buyer can activate again. */
function parse(text: string): State {
  try {
    const state: State = JSON.parse(text);
    const texts = [state.device, state.key, state.token, state.installed];
    const whole = texts.every((value) => typeof (value ?? "") === "string");
    return whole && (!state.refusal || isRefusal(state.refusal.code)) ? state : {};
  } catch {
    return {};
  }
}

/** A store, with one change at a time. */
export class States {
  readonly #store: Store;
  #last: Promise<unknown> = Promise.resolve();

  constructor(store: Store) {
    this.#store = store;
  }

  async load(): Promise<State> {
    try {
      return parse((await this.#store.load()) ?? "");
    } catch (cause) {
      throw new LicenseError("store_failed", { cause });
    }
  }

  /** Resolves to the changed state even if it could not be saved, so that a full disk locks nobody out. */
  update(change: (state: State) => State): Promise<{ state: State; unsaved?: LicenseError }> {
    const next = this.#last.then(async () => {
      const state = change(await this.load());
      try {
        await this.#store.save(JSON.stringify(state));
        return { state };
      } catch (cause) {
        return { state, unsaved: new LicenseError("store_failed", { cause }) };
      }
    });
    this.#last = next.catch(() => {});
    return next;
  }

  /** Is `update` for a change that is of no use unless it is saved. */
  async save(change: (state: State) => State): Promise<State> {
    const { state, unsaved } = await this.update(change);
    if (unsaved) throw unsaved;
    return state;
  }
}
