import type { components } from "./generated/emulator.js";
import { type Call, Http, segment } from "./http.js";
import type { Proof } from "./types.js";

export type State = components["schemas"]["State"];
export type Outcome = components["schemas"]["Outcome"];
export type OrderOutcome = Outcome & Required<Pick<Outcome, "order">>;
export type SubscriptionOutcome = Outcome & Required<Pick<Outcome, "order" | "subscription">>;
export type WebhookMode = "on" | "held" | "dropped" | "repeated" | "shuffled";
export type Buyer = { email?: string; name?: string; quantity?: number; trial_days?: number };
export type ProofOutcome = OrderOutcome & { proof: Proof };

/** What an app buys in a store. */
export type BuyRequest = {
  product_id: string;
  /** Who is signed in. It is needed unless Paidup is neither asked for a store token nor given the proof. */
  subject?: string;
  /** Needed where several stores sell the product. */
  connection?: string;
  quantity?: number;
  trial_days?: number;
  prepaid?: boolean;
  family_shared?: boolean;
  /** One that you got yourself. */
  store_token?: string;
  skip_store_token?: boolean;
  skip_submit?: boolean;
};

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
  async pay(checkoutId: string, buyer: Buyer = {}): Promise<OrderOutcome> {
    return this.#post(`checkouts/${segment("checkout", checkoutId)}/pay`, buyer);
  }

  /** The next period starts early, and is paid. */
  renew(subscriptionId: string): Promise<SubscriptionOutcome> {
    return this.#act(subscriptionId, "renew");
  }

  /** The next period starts early, and the card is declined. */
  failPayment(subscriptionId: string): Promise<SubscriptionOutcome> {
    return this.#act(subscriptionId, "fail-payment");
  }

  /** The failed payment is made. */
  recover(subscriptionId: string): Promise<SubscriptionOutcome> {
    return this.#act(subscriptionId, "recover");
  }

  /** The subscription is set to end with its period. */
  cancel(subscriptionId: string): Promise<SubscriptionOutcome> {
    return this.#act(subscriptionId, "cancel");
  }

  /** Undoes `cancel`. */
  uncancel(subscriptionId: string): Promise<SubscriptionOutcome> {
    return this.#act(subscriptionId, "uncancel");
  }

  /** The subscription ends now. */
  revoke(subscriptionId: string): Promise<SubscriptionOutcome> {
    return this.#act(subscriptionId, "revoke");
  }

  /** Refunds an amount in cents or, by default, all that is left. */
  async refund(orderId: string, amount?: number): Promise<OrderOutcome> {
    return this.#post(`orders/${segment("order", orderId)}/refund`, { amount });
  }

  /** A chargeback, which the seller wins or loses. */
  async dispute(orderId: string, outcome: "won" | "lost"): Promise<OrderOutcome> {
    return this.#post(`orders/${segment("order", orderId)}/dispute`, { outcome });
  }

  /** As an app does: gets the subject's store token, buys in a store, and submits the proof. */
  buy(purchase: BuyRequest): Promise<ProofOutcome> {
    return this.#post("purchases", purchase);
  }

  /** The present proof of a subscription or a one-time order in a store. Given a subject, it is submitted too. */
  async restore(purchaseId: string, subject?: string): Promise<ProofOutcome> {
    return this.#post(`purchases/${segment("purchase", purchaseId)}/restore`, { subject });
  }

  /** In a store, the buyer moves to another product, now or with the next renewal. */
  change(subscriptionId: string, to: { product_id: string; at_renewal?: boolean }): Promise<SubscriptionOutcome> {
    return this.#act(subscriptionId, "change", to);
  }

  /** A store's grace after a failed payment ends now. */
  hold(subscriptionId: string): Promise<SubscriptionOutcome> {
    return this.#act(subscriptionId, "hold");
  }

  /** At Google Play, the subscription is set to pause when its period ends. */
  pause(subscriptionId: string): Promise<SubscriptionOutcome> {
    return this.#act(subscriptionId, "pause");
  }

  /** A paused subscription goes on. */
  resume(subscriptionId: string): Promise<SubscriptionOutcome> {
    return this.#act(subscriptionId, "resume");
  }

  /** A prepaid subscription gains a period. */
  topUp(subscriptionId: string): Promise<SubscriptionOutcome> {
    return this.#act(subscriptionId, "top-up");
  }

  /** One that has ended is bought again in the store, outside the app. */
  resubscribe(subscriptionId: string): Promise<SubscriptionOutcome> {
    return this.#act(subscriptionId, "resubscribe");
  }

  /** The App Store takes a refund back. */
  async reverseRefund(orderId: string): Promise<OrderOutcome> {
    return this.#post(`orders/${segment("order", orderId)}/reverse-refund`, {});
  }

  /** Moves the emulator's clock and Paidup's on, by a duration such as "31d". */
  advance(by: string): Promise<Outcome> {
    return this.#post("time", { advance: by });
  }

  /** Sets what happens to webhooks from now on, those that are held included. */
  setWebhooks(mode: WebhookMode): Promise<Outcome> {
    return this.#post("webhooks", { mode });
  }

  async #act(subscriptionId: string, action: string, body: object = {}): Promise<SubscriptionOutcome> {
    return this.#post(`subscriptions/${segment("subscription", subscriptionId)}/${action}`, body);
  }

  #post<Body>(control: string, body: object): Promise<Body> {
    return this.#send({ method: "POST", path: `/emulator/${control}`, body });
  }

  async #send<Body>(call: Omit<Call, "timeout" | "retries">): Promise<Body> {
    return (await this.#http.send<Body>({ ...call, timeout, retries: 0 })).body;
  }
}
