import type { PaidupError } from "../errors.js";
import type { Http } from "../http.js";
import type { Schemas } from "../types.js";
import { isRefusal, LicenseError } from "./errors.js";

export type DeviceCall = { key: string; device: string; label?: string | undefined; replace?: string | undefined };

const badInput = ["invalid_label", "invalid_device", "body_too_large"];

/** Paidup's routes for programs. Its errors quote no answer, since a stranger's could repeat the key. */
export class Server {
  readonly #http: Http | undefined;
  readonly #timeout: number;

  constructor(http: Http | undefined, timeout: number) {
    this.#http = http;
    this.#timeout = timeout;
  }

  /** Resolves to the token of an answer with the wanted code. Only a verdict is thrown as a refusal. */
  async ask(action: string, body: DeviceCall, want: "valid" | "deactivated"): Promise<string> {
    if (!this.#http) throw new LicenseError("unavailable", { detail: "the program has no url" });
    const path = `/licenses/${action}`;
    const { status, body: verdict } = await this.#http
      .send<Schemas["LicenseVerdict"]>({ method: "POST", path, body, timeout: this.#timeout, retries: 0 })
      .catch(({ code, status }: PaidupError) => {
        if (badInput.includes(code)) throw new LicenseError("invalid_request", { detail: code });
        throw new LicenseError("unavailable", { detail: status === undefined ? code : `status ${status}` });
      });
    if (status === 200 && typeof verdict.valid === "boolean") {
      if (verdict.code === want) return verdict.token ?? "";
      if (!verdict.valid && isRefusal(verdict.code))
        throw new LicenseError(verdict.code, { devices: verdict.devices ?? [] });
    }
    throw new LicenseError("unavailable", { detail: `status ${status}, with no verdict` });
  }
}
