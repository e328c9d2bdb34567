export { LicenseClient, type LicenseOptions } from "./client.js";
export { type Device, type LicenseCode, LicenseError } from "./errors.js";
export { browserStore, type Store } from "./store.js";
export type { License, PublicKeys } from "./token.js";
