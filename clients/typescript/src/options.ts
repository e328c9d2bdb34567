import { PaidupError, wholeNumber } from "./errors.js";

export interface Options {
  /** Where Paidup runs. Undefined, as from a variable that is not set, is refused with a clear error. */
  url: string | undefined;
  /** A key's secret. Checks, plans and balances need scope `read`, and all else `app`. */
  key: string | undefined;
  /** Milliseconds for a whole call, retries included. The default is 10,000. */
  timeout?: number;
  /** Milliseconds for a check that has a last answer to fall back on. The default is 2,000, or `timeout` if less. */
  checkTimeout?: number;
  /** How often a call that is safe to repeat is tried again in an outage. The default is 2. */
  retries?: number;
  /** How many subjects' last answers are kept. The default is 10,000. */
  cacheSize?: number;
  /** Called whenever a last answer is served in an outage, for your log. */
  onStale?: (error: PaidupError, subject: string) => void;
  /** Replaces the global `fetch`. It has to honour `signal`. */
  fetch?: typeof fetch;
}

/** Checks the options, and fills in the defaults. */
export function settingsOf({ timeout = 10_000, checkTimeout, retries = 2, cacheSize = 10_000, onStale }: Options) {
  return {
    timeout: wholeNumber("timeout", timeout, 1),
    checkTimeout: wholeNumber("checkTimeout", checkTimeout ?? Math.min(timeout, 2000), 1),
    retries: wholeNumber("retries", retries, 0),
    cacheSize: wholeNumber("cacheSize", cacheSize, 1),
    onStale,
  };
}

/** Returns text for a header, less a file's last newline. Left to refuse it, `fetch` would quote it and look like an outage. */
export function headerValue(name: string, value: string | undefined): string {
  if (typeof value !== "string" || !/^[ -~]+$/.test(value.trim())) {
    throw new PaidupError("invalid_option", `${name} is missing or malformed; give one line of ASCII`);
  }
  return value.trim();
}
