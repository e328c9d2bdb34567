export { Paidup } from "./client.js";
export { type ErrorCode, isPaidupError, type KnownCode, PaidupError } from "./errors.js";
export type { Options } from "./options.js";
export type * from "./types.js";
