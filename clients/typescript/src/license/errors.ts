import type { Schemas } from "../types.js";

/** The only codes that judge a key. */
const refusals = {
  unknown_key: "this licence key is not known; check it for typing mistakes",
  revoked_key: "this licence key was revoked; ask the seller for a new one",
  not_entitled: "this licence has ended or was refunded; renew it, or buy a new one",
  not_activated: "this device was freed or replaced; activate it again",
  limit_reached: "this licence is in use on all the devices that it allows; replace one",
};

const messages = {
  ...refusals,
  no_license: "this device has no licence; enter a licence key",
  unavailable: "the licensing server gave no usable answer; check the connection, or try again later",
  invalid_request: "the key, the label or a device's id is too long or malformed; check what was entered",
  store_failed: "the licence could not be read or stored; check the disk's space and permissions",
  unsupported: "this runtime cannot check Ed25519 signatures; update it, and serve a page by HTTPS",
  token_altered: "the licence token is damaged or was altered; get a new one",
  token_algorithm: "the licence token is not signed with EdDSA; get a new one",
  unknown_signer: "the licence token is from a signer that this program does not know; update the program",
  other_device: "the licence token is for another device; activate this one",
  clock_behind: "this device's clock is before the licence token's issue; set the date and time",
  token_expired: "the licence token has expired; go online to renew it, and check the date",
};

export type LicenseCode = keyof typeof messages;
export type Device = Schemas["Holder"];

export const isRefusal = (code: unknown): code is keyof typeof refusals =>
  typeof code === "string" && Object.hasOwn(refusals, code);

/** Branch on `code`. The message is for the buyer, and never holds a key or a token. */
export class LicenseError extends Error {
  override readonly name = "LicenseError";
  readonly code: LicenseCode;
  /** Paidup has judged the key, as opposed to an outage or a bad token. */
  readonly refused: boolean;
  /** With `limit_reached`, the devices that have the places. Let the buyer choose an `active` one to replace. */
  readonly devices: Device[];

  constructor(code: LicenseCode, more: { detail?: string; devices?: Device[] | undefined; cause?: unknown } = {}) {
    super(more.detail ? `${messages[code]} (${more.detail})` : messages[code], more);
    this.code = code;
    this.refused = isRefusal(code);
    this.devices = more.devices ?? [];
  }
}

/** Returns a LicenseError as a value, and throws anything else. */
export function caught(error: unknown): LicenseError {
  if (error instanceof LicenseError) return error;
  throw error;
}
