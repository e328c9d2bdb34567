import { Webhook } from "standardwebhooks";
import { PaidupError } from "./errors.js";
import type { Named } from "./named.js";
import type { AnyCatalog, Schemas } from "./types.js";

/** A subject's whole entitlements, after a change. Keep each subject's highest version, and drop the rest. */
export type Push<C extends AnyCatalog = AnyCatalog> = Named<Schemas["PushBody"], C>;

/** News of a subscription, a trial or an alert. */
export type Notice<C extends AnyCatalog = AnyCatalog> = Named<Schemas["NoticeBody"], C>;

/** `id` is the same on every retry, so remember it to skip a repeat. */
export type Message<C extends AnyCatalog = AnyCatalog> = (Push<C> | Notice<C>) & { id: string };

/**
 * Returns a push or a notice once its signature has passed, and otherwise throws `webhook_unverified`.
 * The body must be as it was received, and not parsed. The headers are those of `fetch`, or of Node.
 */
export function verify<C extends AnyCatalog = AnyCatalog>(
  body: string | Uint8Array,
  headers: Headers | Record<string, string | string[] | undefined>,
  secret: string | undefined,
): Message<C> {
  const webhook = webhookOf(secret);
  if (typeof body !== "string" && !ArrayBuffer.isView(body)) {
    throw new PaidupError("invalid_option", "the body must be the request's text or bytes; take it before any parser");
  }
  const given = typeof headers.get === "function" ? [...(headers as Headers)] : Object.entries(headers);
  const named = Object.fromEntries(given.map(([name, value]) => [name.toLowerCase(), String(value ?? "")]));
  try {
    return { ...(webhook.verify(body, named) as Push<C> | Notice<C>), id: named["webhook-id"] as string };
  } catch (error) {
    const message = `not verified (${(error as Error).message}); check the target's secret, and this host's clock`;
    throw new PaidupError("webhook_unverified", message);
  }
}

function webhookOf(secret: string | undefined): Webhook {
  try {
    return new Webhook(secret ?? "");
  } catch {
    // The library's error may quote a part of the secret.
    throw new PaidupError("invalid_option", `the secret must be one of the target's secrets: "whsec_" and base64`);
  }
}
