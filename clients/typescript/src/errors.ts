import type { ServerCode } from "./generated/codes.js";

/** The codes that this release knows: the server's, and the client's own. */
export type KnownCode =
  ServerCode | "webhook_unverified" | "unreachable" | "timeout" | "unexpected_answer" | "invalid_option";

/** A later server may send a code that is not known yet. */
export type ErrorCode = KnownCode | (string & {});

/** Every failure of the client. Branch on `code`; the message names the cause and the remedy. */
export class PaidupError extends Error {
  override readonly name = "PaidupError";
  readonly code: ErrorCode;
  /** The HTTP status, where there was an answer. */
  readonly status: number | undefined;
  /** No answer, a timeout, a 5xx or a 429: the same call may work later. */
  readonly outage: boolean;
  /** Where an app store manages the subscription that stands in the way, as with `managed_by_store`. */
  readonly manageUrl: string | undefined;

  constructor(code: ErrorCode, message: string, status?: number, manageUrl?: string) {
    super(message);
    this.manageUrl = manageUrl;
    this.code = code;
    this.status = status;
    this.outage = status === undefined ? code === "unreachable" || code === "timeout" : status >= 500 || status === 429;
  }
}

/** Whether an error is Paidup's and, if codes are given, has one of them. A misspelt code does not compile. */
export function isPaidupError<Code extends KnownCode>(
  error: unknown,
  ...codes: [Code, ...Code[]]
): error is PaidupError & { code: Code };
export function isPaidupError(error: unknown): error is PaidupError;
export function isPaidupError(error: unknown, ...codes: string[]): boolean {
  return error instanceof PaidupError && (codes.length === 0 || codes.includes(error.code));
}

/** Returns an option that has to be a whole number. The upper bound is that of a timer. */
export function wholeNumber(name: string, value: number, least: number): number {
  const most = 2 ** 31 - 1;
  if (!Number.isInteger(value) || value < least || value > most) {
    throw new PaidupError("invalid_option", `${name} must be a whole number from ${least} to ${most}`);
  }
  return value;
}
