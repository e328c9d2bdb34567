import { PaidupError, wholeNumber } from "../errors.js";
import { Http } from "../http.js";
import type { AnyCatalog } from "../types.js";
import { caught, LicenseError } from "./errors.js";
import { type DeviceCall, Server } from "./server.js";
import { type State, States, type Store } from "./store.js";
import { checkKeys, type License, type PublicKeys, verify } from "./token.js";

export interface LicenseOptions {
  /** Where buyers reach Paidup, without "/licenses". A program that only installs an operator's token needs none. */
  url?: string;
  /** Build these into the program: whoever can change them can sign their own tokens. */
  publicKeys: PublicKeys;
  store: Store;
  /** The default is a random id that is kept in the store, so a copy of the store counts as the same device. */
  device?: string;
  /** Milliseconds for a call to Paidup; 10,000 by default. */
  timeout?: number;
  fetch?: typeof fetch;
  /** Replaces `Date.now` in tests. */
  now?: () => number;
}

/** One device's licence, for the program that you sell. It needs no API key. The program may run if `refresh` or `check` resolves. */
export class LicenseClient<C extends AnyCatalog = AnyCatalog> {
  readonly #server: Server;
  readonly #keys: PublicKeys["keys"];
  readonly #states: States;
  readonly #now: () => number;
  #device: string | undefined;

  constructor({ url, publicKeys, store, device, timeout = 10_000, fetch, now = Date.now }: LicenseOptions) {
    if (!store?.load || !store.save)
      throw new PaidupError("invalid_option", "store is missing; use browserStore or fileStore");
    this.#server = new Server(url ? new Http(url, undefined, fetch) : undefined, wholeNumber("timeout", timeout, 1));
    this.#keys = checkKeys(publicKeys);
    this.#states = new States(store);
    this.#now = now;
    this.#device = device;
  }

  /** This machine's id. An operator needs it to make a token for `install`. */
  async device(): Promise<string> {
    this.#device ||= (await this.#states.load()).device;
    if (this.#device) return this.#device;
    const made = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const { device = made } = await this.#states.save((state) => ({ ...state, device: state.device || made }));
    this.#device = device;
    return device;
  }

  /**
   * Gives this device a place, and stores the key and its token. With no key, the stored one is used.
   * `replace` is the id of a device whose place this one takes. After an error, the stored licence is as it was.
   */
  async activate(entered?: string, { label, replace }: { label?: string; replace?: string } = {}): Promise<License<C>> {
    const key = entered || (await this.#states.load()).key;
    if (!key) throw new LicenseError("no_license");
    const device = await this.device();
    const { token, license } = await this.#fetch("activate", { key, device, label, replace });
    await this.#states.save((state) => ({ ...state, device, key, token, refusal: undefined }));
    return license;
  }

  /** Verifies the stored token, with no network. Once Paidup has refused the key, it throws that refusal. */
  async check(): Promise<License<C>> {
    return this.#judge(await this.#states.load());
  }

  /**
   * Asks for a fresh token, and then does as `check` does. Only a refusal drops the stored token, and the key stays,
   * so a later refresh can recover. After any other failure the stored token decides, and `refreshError` says what failed.
   */
  async refresh(): Promise<License<C>> {
    const asked = await this.#states.load();
    if (!asked.key) return this.#judge(asked);
    const answer = await this.#fetch("validate", { key: asked.key, device: await this.device() }).catch(caught);
    const failed = answer instanceof LicenseError ? answer : undefined;
    if (failed && !failed.refused) return this.#judge(await this.#states.load(), failed);

    const token = answer instanceof LicenseError ? undefined : answer.token;
    const refusal = failed && { code: failed.code, devices: failed.devices };
    // An activation or a deactivation in the meantime is newer than this answer.
    const { state, unsaved } = await this.#states.update((state) =>
      state.key === asked.key && state.token === asked.token ? { ...state, token, refusal } : state,
    );
    return this.#judge(state, unsaved ?? failed);
  }

  /** Verifies and stores an operator's token, with no key and no network. No refresh or refusal removes it. */
  async install(token: string): Promise<License<C>> {
    // Mail programs break long lines.
    const installed = token.replace(/\s/g, "");
    const [license, device] = [await this.#verify(installed), await this.device()];
    await this.#states.save((state) => ({ ...state, device, installed }));
    return license;
  }

  /**
   * Frees this device's place, and forgets the key and all tokens. After a refusal, or with no key, it forgets
   * them and frees no place. After `unavailable` nothing is forgotten.
   */
  async deactivate(): Promise<void> {
    const [{ key }, device] = [await this.#states.load(), await this.device()];
    const answer = key && (await this.#server.ask("deactivate", { key, device }, "deactivated").catch(caught));
    if (answer instanceof LicenseError && !answer.refused) throw answer;
    await this.#states.save(() => ({ device }));
    if (answer instanceof LicenseError) throw answer;
  }

  async #verify(token = ""): Promise<License<C>> {
    return verify<C>(token, this.#keys, await this.device(), this.#now());
  }

  /** Asks for a token. One that does not verify counts as no answer. */
  async #fetch(action: string, call: DeviceCall) {
    const token = await this.#server.ask(action, call, "valid");
    const license = await this.#verify(token).catch(caught);
    if (license instanceof LicenseError)
      throw new LicenseError("unavailable", { detail: license.message, cause: license });
    return { token, license };
  }

  /** Goes by the newer of the key's token and an installed one, among those that are good. */
  async #judge({ key, token, refusal, installed }: State, failed?: LicenseError): Promise<License<C>> {
    const found: (License<C> | LicenseError)[] = [];
    if (key) found.push(refusal ? new LicenseError(refusal.code, refusal) : await this.#verify(token).catch(caught));
    if (installed) found.push(await this.#verify(installed).catch(caught));
    const good = found.filter((one): one is License<C> => !(one instanceof LicenseError));
    const [newest] = good.sort((a, b) => b.issuedAt.getTime() - a.issuedAt.getTime());
    if (newest) return Object.assign(newest, { refreshError: failed });
    throw Object.assign(found[0] ?? new LicenseError("no_license"), failed && { cause: failed });
  }
}
