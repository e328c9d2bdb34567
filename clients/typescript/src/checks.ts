import { Cache, type Known } from "./cache.js";
import { isPaidupError, PaidupError } from "./errors.js";
import { type Http, segment } from "./http.js";
import type { Schemas } from "./types.js";

/** For this long after a check has timed out, last answers are served without waiting for another. */
const pauseAfterTimeout = 5000;

export interface CheckSettings {
  timeout: number;
  checkTimeout: number;
  retries: number;
  cacheSize: number;
  onStale: ((error: PaidupError, subject: string) => void) | undefined;
}

/** Reads entitlements, and holds the rules for an outage. */
export class Checks {
  readonly #http: Http;
  readonly #settings: CheckSettings;
  readonly #cache: Cache;
  #pause: { since: number; error: PaidupError } | undefined;

  constructor(http: Http, settings: CheckSettings) {
    this.#http = http;
    this.#settings = settings;
    this.#cache = new Cache(settings.cacheSize);
  }

  /** Returns a copy, so that a caller's edits cannot reach the cache. */
  async read(subject: string): Promise<Schemas["Entitlements"] & { stale: boolean }> {
    const held = this.#cache.get(subject);
    try {
      const { entitlements } = await this.#ask(subject, held);
      return { ...structuredClone(entitlements), stale: false };
    } catch (error) {
      // A newer answer may have come meanwhile.
      const last = this.#cache.get(subject) ?? held;
      if (!last || !isPaidupError(error) || !error.outage) throw error;
      this.#settings.onStale?.(error, subject);
      return { ...structuredClone(last.entitlements), stale: true };
    }
  }

  /** Makes a call that changes a subject's entitlements, and keeps them as they then are. */
  async after<T extends object>(subject: string, call: () => Promise<T>): Promise<T> {
    const asked = this.#cache.tick();
    const result: T & { entitlements?: Schemas["Entitlements"] } = await call();
    this.#pause = undefined;
    if (result.entitlements) {
      this.#cache.put(subject, { entitlements: structuredClone(result.entitlements), etag: null }, asked);
    } else {
      // The call has worked even if this fails, and the next check asks again.
      await this.#ask(subject, this.#cache.get(subject)).catch(() => {});
    }
    return result;
  }

  async #ask(subject: string, held: Known | undefined): Promise<Known> {
    // The distance counts both ways, since the clock may be put back.
    if (held && this.#pause && Math.abs(Date.now() - this.#pause.since) < pauseAfterTimeout) throw this.#pause.error;
    const { timeout, checkTimeout, retries } = this.#settings;
    const asked = this.#cache.tick();
    const { status, etag, body } = await this.#http
      .send<Schemas["Entitlements"]>({
        method: "GET",
        path: `/v1/subjects/${segment("subject", subject)}/entitlements`,
        headers: held?.etag ? { "If-None-Match": held.etag } : {},
        // With an answer to fall back on, a user is not kept waiting.
        ...(held ? { timeout: checkTimeout, retries: 0 } : { timeout, retries }),
      })
      .catch((error: unknown) => {
        if (isPaidupError(error, "timeout")) this.#pause = { since: Date.now(), error };
        throw error;
      });
    this.#pause = undefined;
    if (held && status === 304) return this.#cache.put(subject, held, asked);
    if (body.subject !== subject || typeof body.version !== "number" || !body.features) {
      const message = "the answer is not this subject's entitlements; check the url, and any proxy before it";
      throw new PaidupError("unexpected_answer", message, status);
    }
    return this.#cache.put(subject, { entitlements: body, etag }, asked);
  }
}
