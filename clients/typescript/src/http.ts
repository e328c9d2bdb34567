import { PaidupError } from "./errors.js";

const firstRetryDelay = 200;

export interface Call {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Already encoded, with any query. */
  path: string;
  headers?: Record<string, string>;
  body?: object;
  /** A boolean that a success must have. Were it missing, the answer would read as a "no". */
  verdict?: string;
  /** Milliseconds for the whole call, retries included. */
  timeout: number;
  /** Zero for a call that is not safe to repeat. */
  retries: number;
}

export interface Answer<T> {
  status: number;
  etag: string | null;
  /** Empty for a 204 or a 304. */
  body: T;
}

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** Returns an id if it can be sent as itself. A URL drops "." and "..", and JSON turns half a surrogate pair into another id. */
export function checkId(what: string, id: unknown): string {
  if (typeof id !== "string" || /^\.{0,2}$|\p{Surrogate}/u.test(id)) {
    const code = what === "subject" ? "invalid_subject" : "invalid_request";
    throw new PaidupError(
      code,
      `the ${what} is missing or malformed; give a string of whole characters, and not "." or ".."`,
    );
  }
  return id;
}

/** Makes one path segment of an id. */
export const segment = (what: string, id: string) => encodeURIComponent(checkId(what, id));

function baseOf(url: string | undefined): string {
  try {
    const { protocol, username, password, search, hash, origin, pathname } = new URL(url ?? "");
    if (/^https?:$/.test(protocol) && !(username || password || search || hash)) {
      return origin + pathname.replace(/\/$/, "");
    }
  } catch {
    // The parser's error would quote the text, which may be a misplaced key.
  }
  throw new PaidupError("invalid_option", 'url must be like "http://127.0.0.1:8080", with no password or query');
}

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

/** JSON calls to one server, which fail only with a PaidupError. */
export class Http {
  readonly #base: string;
  readonly #key: string | undefined;
  readonly #fetch: typeof fetch;

  constructor(url: string | undefined, key?: string, fetcher?: typeof fetch) {
    this.#base = baseOf(url);
    this.#key = key;
    // Some runtimes refuse a fetch that is called as another object's method.
    this.#fetch = (input, init) => (fetcher ?? fetch)(input, init);
  }

  async send<T>(call: Call): Promise<Answer<T>> {
    const deadline = Date.now() + call.timeout;
    const json = call.body && JSON.stringify(call.body);
    for (let retry = 0; ; retry++) {
      let delay = firstRetryDelay * 2 ** retry * (1 + Math.random() / 2);
      try {
        const { response, text } = await this.#exchange(call, json, deadline - Date.now());
        delay = Math.max(delay, Number(response.headers.get("Retry-After")) * 1000 || 0);
        return this.#read(call, response, text);
      } catch (error) {
        const again = error instanceof PaidupError && error.outage && retry < call.retries;
        if (!again || Date.now() + delay >= deadline) throw error;
      }
      await sleep(delay);
    }
  }

  async #exchange(call: Call, json: string | undefined, timeout: number) {
    const headers = { ...call.headers };
    if (this.#key) headers.Authorization = `Bearer ${this.#key}`;
    if (json) headers["Content-Type"] = "application/json";
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(), timeout);
    try {
      const response = await this.#fetch(this.#base + call.path, {
        method: call.method,
        headers,
        body: json ?? null,
        // Following one could turn a POST into a GET, or take the key elsewhere.
        redirect: "manual",
        signal: abort.signal,
      });
      return { response, text: await response.text() };
    } catch (error) {
      if (abort.signal.aborted) {
        throw this.#error("timeout", `${this.#base} did not answer within ${call.timeout} ms; see that it is running`);
      }
      // The error itself is not kept as a cause, since it may hold the request.
      const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
      throw this.#error("unreachable", `no answer from ${this.#base} (${cause}); see that it is running there`);
    } finally {
      clearTimeout(timer);
    }
  }

  #read<T>(call: Call, { ok, status, headers }: Response, text: string): Answer<T> {
    const empty = status === 304 ? call.headers?.["If-None-Match"] : status === 204 && call.method === "DELETE";
    const body = empty ? {} : parseObject(text);
    const whole = body && (!call.verdict || typeof body[call.verdict] === "boolean");
    if (whole && (ok || empty)) return { status, etag: headers.get("ETag"), body: body as T };
    if (typeof body?.code === "string" && typeof body.detail === "string") {
      throw this.#error(
        body.code,
        body.detail,
        status,
        typeof body.manage_url === "string" ? body.manage_url : undefined,
      );
    }
    const message = `${this.#base} answered ${status}, but not as Paidup does; check the url, and any proxy before it`;
    throw this.#error("unexpected_answer", message, status);
  }

  #error(code: string, message: string, status?: number, manageUrl?: string): PaidupError {
    return new PaidupError(code, this.#key ? message.replaceAll(this.#key, "[key]") : message, status, manageUrl);
  }
}
