import type { components } from "./generated/emulator.js";
import { type Call, Http, segment } from "./http.js";

export type State = components["schemas"]["State"];
export type Outcome = components["schemas"]["Outcome"];
export type Paid = Outcome & Required<Pick<Outcome, "order">>;
export type Acted = Outcome & Required<Pick<Outcome, "order" | "subscription">>;
export type WebhookMode = "on" | "held" | "dropped" | "repeated" | "shuffled";
export type Buyer = { email?: string; name?: string; quantity?: number; trial_days?: number };

/** A move of years renews every subscription many times, and waits for each webhook. */
const timeout = 120_000;

/**
 * The controls of `paidup emulator`, for your tests. Each resolves after its webhooks were attempted.
 * Ids are the provider's: the `id` of a checkout, the `provider_id` of a purchase, or an id from an outcome.
 */
export class Emulator {
  readonly #http: Http;

  /** The url is the connection's `api_url`. */
  constructor(options: { url: string | undefined }) {
    this.#http = new Http(options.url);
  }

  /** Every checkout, subscription and order. */
  state(): Promise<State> {
    return this.#send({ method: "GET", path: "/emulator/state" });
  }

  /** The buyer pays, or starts the provider's trial. */
  async pay(checkoutId: string, buyer: Buyer = {}): Promise<Paid> {
    return this.#post(`checkouts/${segment("checkout", checkoutId)}/pay`, buyer);
  }

  /** The next period starts early, and is paid. */
  renew(subscriptionId: string): Promise<Acted> {
    return this.#act(subscriptionId, "renew");
  }

  /** The next period starts early, and the card is declined. */
  failPayment(subscriptionId: string): Promise<Acted> {
    return this.#act(subscriptionId, "fail-payment");
  }

  /** The failed payment is made. */
  recover(subscriptionId: string): Promise<Acted> {
    return this.#act(subscriptionId, "recover");
  }

  /** The subscription is set to end with its period. */
  cancel(subscriptionId: string): Promise<Acted> {
    return this.#act(subscriptionId, "cancel");
  }

  /** Undoes `cancel`. */
  uncancel(subscriptionId: string): Promise<Acted> {
    return this.#act(subscriptionId, "uncancel");
  }

  /** The subscription ends now. */
  revoke(subscriptionId: string): Promise<Acted> {
    return this.#act(subscriptionId, "revoke");
  }

  /** Refunds an amount in cents or, by default, all that is left. */
  async refund(orderId: string, amount?: number): Promise<Paid> {
    return this.#post(`orders/${segment("order", orderId)}/refund`, { amount });
  }

  /** A chargeback, which the seller wins or loses. */
  async dispute(orderId: string, outcome: "won" | "lost"): Promise<Paid> {
    return this.#post(`orders/${segment("order", orderId)}/dispute`, { outcome });
  }

  /** Moves the emulator's clock and Paidup's on, by a duration such as "31d". */
  advance(by: string): Promise<Outcome> {
    return this.#post("time", { advance: by });
  }

  /** Sets what happens to webhooks from now on, those that are held included. */
  setWebhooks(mode: WebhookMode): Promise<Outcome> {
    return this.#post("webhooks", { mode });
  }

  async #act(subscriptionId: string, action: string): Promise<Acted> {
    return this.#post(`subscriptions/${segment("subscription", subscriptionId)}/${action}`, {});
  }

  #post<Body>(control: string, body: object): Promise<Body> {
    return this.#send({ method: "POST", path: `/emulator/${control}`, body });
  }

  async #send<Body>(call: Omit<Call, "timeout" | "retries">): Promise<Body> {
    return (await this.#http.send<Body>({ ...call, timeout, retries: 0 })).body;
  }
}
