import { Checks } from "./checks.js";
import { isPaidupError, PaidupError, wholeNumber } from "./errors.js";
import { type Call, checkId, Http, segment, sleep } from "./http.js";
import { headerValue, type Options, settingsOf } from "./options.js";
import type * as T from "./types.js";

/** Each question about a checkout is a call to the provider. */
const returnInterval = 1000;

const pathOf = (subject: string, rest: string) => `/v1/subjects/${segment("subject", subject)}/${rest}`;
const keyed = (key: string) => ({ "Idempotency-Key": headerValue("idempotencyKey", key) });
const holdersOf = (subject: string, limit: string) => pathOf(subject, `holders/${segment("feature", limit)}`);
const holderOf = (subject: string, limit: string, id: string) =>
  `${holdersOf(subject, limit)}/${segment("holder", id)}`;

function queryOf(page: T.Page): URLSearchParams {
  const query = new URLSearchParams();
  if (page.cursor) query.set("cursor", page.cursor);
  if (page.limit !== undefined) query.set("limit", String(page.limit));
  return query;
}

/** JSON turns NaN into null, which a release would take for "all of it". The server checks the rest. */
function checkAmount(amount: number): number {
  if (Number.isFinite(amount)) return amount;
  throw new PaidupError("invalid_amount", "amount must be a whole number, 1 or more");
}

/** A client for your server's code. Make one and share it, since it holds the answers that outlast an outage. */
export class Paidup<C extends T.AnyCatalog = T.AnyCatalog> {
  readonly #http: Http;
  readonly #checks: Checks;
  readonly #patience: Pick<Call, "timeout" | "retries">;

  constructor(options: Options) {
    const settings = settingsOf(options);
    this.#http = new Http(options.url, headerValue("key", options.key), options.fetch);
    this.#checks = new Checks(this.#http, settings);
    this.#patience = { timeout: settings.timeout, retries: settings.retries };
  }

  /** What a subject has paid for. In an outage it is the last answer, marked `stale`; with none, this throws. */
  async entitlements(subject: string): Promise<T.Entitlements<C>> {
    return (await this.#checks.read(subject)) as T.Entitlements<C>;
  }

  /** Whether a subject has a feature. An error means that the answer is unknown, never that they have not paid. */
  async has(subject: string, feature: T.FeatureName<C>): Promise<boolean> {
    return (await this.#feature(subject, feature)).granted;
  }

  /** Whether a subject may have n of a limit in all: before adding a fourth project, ask about 4. */
  async allows(subject: string, feature: T.LimitName<C>, n: number): Promise<boolean> {
    if (typeof n !== "number" || Number.isNaN(n)) throw new PaidupError("invalid_request", "n must be a number");
    const { unlimited, limit } = await this.#feature(subject, feature);
    if (unlimited) return true;
    if (limit === undefined) throw new PaidupError("wrong_feature_type", `"${feature}" is not a limit; ask with has`);
    return n <= limit;
  }

  /** Gives a holder, such as a member, one unit of a limit. With no room it throws `limit_reached`. */
  async take(
    subject: string,
    limit: T.LimitName<C>,
    id: string,
    { label }: { label?: string } = {},
  ): Promise<T.Holder> {
    return this.#send({ method: "PUT", path: holderOf(subject, limit, id), body: { label }, verdict: "active" });
  }

  /** Gives a holder's unit back. A repeat changes nothing. */
  async free(subject: string, limit: T.LimitName<C>, id: string): Promise<void> {
    await this.#send({ method: "DELETE", path: holderOf(subject, limit, id) });
  }

  /** One holder, or null if there is none. It is not `active` while the limit has room only for older ones. */
  async holder(subject: string, limit: T.LimitName<C>, id: string): Promise<T.Holder | null> {
    try {
      return await this.#send({ method: "GET", path: holderOf(subject, limit, id), verdict: "active" });
    } catch (error) {
      if (isPaidupError(error, "unknown_holder")) return null;
      throw error;
    }
  }

  /** A limit, how much of it is used, and a page of its holders, oldest first. */
  async holders(subject: string, limit: T.LimitName<C>, page: T.Page = {}): Promise<T.Holders> {
    return this.#send({ method: "GET", path: `${holdersOf(subject, limit)}?${queryOf(page)}` });
  }

  /**
   * Spends all of an amount or nothing, so check `allowed`. Use one key for all tries of one piece of work.
   * An outage throws, and the amount may have been spent or not: call again with the same key.
   */
  async spend(
    subject: string,
    meter: T.MeterName<C>,
    amount: number,
    options: { idempotencyKey: string; force?: boolean },
  ): Promise<T.Spending> {
    // A caller in JavaScript may leave the options out.
    const headers = keyed(options?.idempotencyKey);
    const body = { feature: meter, amount: checkAmount(amount), force: options.force };
    return this.#send({ method: "POST", path: pathOf(subject, "usage"), headers, body, verdict: "allowed" });
  }

  /** Gives back the spending with that key, or an `amount` of it. It does so once, and a repeat changes nothing. */
  async release(subject: string, idempotencyKey: string, { amount }: { amount?: number } = {}): Promise<T.Release<C>> {
    const body = {
      idempotency_key: headerValue("idempotencyKey", idempotencyKey),
      amount: amount === undefined ? undefined : checkAmount(amount),
    };
    return this.#send({ method: "POST", path: pathOf(subject, "usage/release"), body });
  }

  /** How a meter stands. It is for showing: only `spend` decides whether work may begin. */
  async balance(subject: string, meter: T.MeterName<C>): Promise<T.Balance<C>> {
    return this.#send({ method: "GET", path: pathOf(subject, `usage/${segment("feature", meter)}`) });
  }

  /** Makes another licence key for a subject. It cannot be shown again. It is never retried, since each call makes one. */
  async issueLicenseKey(subject: string, { reason }: { reason?: string } = {}): Promise<T.IssuedLicenseKey> {
    return this.#send({ method: "POST", path: pathOf(subject, "license-keys"), body: { reason }, retries: 0 });
  }

  /** A page of a subject's licence keys, oldest first, without the keys themselves. */
  async licenseKeys(subject: string, page: T.Page = {}): Promise<T.LicenseKeys> {
    return this.#send({ method: "GET", path: pathOf(subject, `license-keys?${queryOf(page)}`) });
  }

  /** Ends a licence key for good, by its id, and frees no device. A repeat changes nothing. */
  async revokeLicenseKey(id: string, { reason = "" }: { reason?: string } = {}): Promise<void> {
    const path = `/v1/license-keys/${segment("key's id", id)}?${new URLSearchParams({ reason })}`;
    await this.#send({ method: "DELETE", path });
  }

  /** Every plan, with its features, offers and prices. */
  async plans(): Promise<T.Plan<C>[]> {
    return (await this.#send<{ items: T.Plan<C>[] }>({ method: "GET", path: "/v1/plans" })).items;
  }

  /** A subject's subscriptions, purchases and trials, and a page of its payments. */
  async billing(subject: string, page: T.Page = {}): Promise<T.Billing<C>> {
    return this.#send({ method: "GET", path: pathOf(subject, `billing?${queryOf(page)}`) });
  }

  /** A link to the invoice of one of the subject's payments. It may expire soon, so ask at each click. */
  async invoice(subject: string, paymentId: string): Promise<T.Invoice> {
    return this.#send({ method: "GET", path: pathOf(subject, `payments/${segment("payment", paymentId)}/invoice`) });
  }

  /** Starts a plan's trial, with no card. A repeat while it runs returns the same. */
  async startTrial(subject: string, plan: T.PlanName<C>): Promise<T.Trial<C>> {
    const path = pathOf(subject, "trials");
    return this.#checks.after(subject, () => this.#send<T.Trial<C>>({ method: "POST", path, body: { plan } }));
  }

  /** Makes a checkout. Send the buyer to its `url`. */
  async checkout<P extends T.PlanName<C>>(
    request: T.CheckoutRequest<C, P>,
    { idempotencyKey = crypto.randomUUID() }: { idempotencyKey?: string } = {},
  ): Promise<T.Checkout> {
    checkId("subject", request.subject);
    return this.#send({ method: "POST", path: "/v1/checkouts", headers: keyed(idempotencyKey), body: request });
  }

  /**
   * Reports that the buyer is back, which gives access without waiting for the webhook. Take the subject
   * from your own session. While the checkout is unpaid it asks again, for `wait` milliseconds.
   */
  async return(
    subject: string,
    checkoutId: string | null | undefined,
    { wait = 15_000, connection }: { wait?: number; connection?: string } = {},
  ): Promise<T.Returned<C>> {
    const deadline = Date.now() + wholeNumber("wait", wait, 0);
    const body = { subject: checkId("subject", subject), checkout_id: checkId("checkout id", checkoutId), connection };
    const ask = () => this.#send<T.Returned<C>>({ method: "POST", path: "/v1/purchases", body });
    return this.#checks.after(subject, async () => {
      let returned = await ask();
      while (!returned.paid && Date.now() < deadline) {
        await sleep(Math.min(returnInterval, deadline - Date.now()));
        returned = await ask();
      }
      return returned;
    });
  }

  /** The UUID that the subject's app passes to the App Store or Google Play with each purchase. It never changes. */
  async storeToken(subject: string): Promise<string> {
    return (await this.#send<T.Schemas["StoreToken"]>({ method: "POST", path: pathOf(subject, "store-token") })).token;
  }

  /**
   * Hands in an app's proof of a purchase or a restore, which gives access at once. Take the subject from
   * your own session. A payment that is pending is not `paid`, and may take days.
   */
  async submit(subject: string, proof: T.Proof): Promise<T.Returned<C>> {
    const body = { ...proof, subject: checkId("subject", subject) };
    return this.#checks.after(subject, () =>
      this.#send<T.Returned<C>>({ method: "POST", path: "/v1/purchases", body }),
    );
  }

  /** What a change would cost. It changes nothing, and what the provider cannot tell is null. */
  async preview<P extends T.PlanName<C>>(subject: string, change: T.ChangeRequest<C, P>): Promise<T.ChangePreview> {
    return this.#send({ method: "PATCH", path: pathOf(subject, "subscription"), body: { ...change, dry_run: true } });
  }

  /** Changes a subscription's plan, offer or quantity. It is never retried, since it may charge the buyer. */
  async change<P extends T.PlanName<C>>(
    subject: string,
    change: T.ChangeRequest<C, P>,
    { idempotencyKey }: { idempotencyKey?: string } = {},
  ): Promise<T.PurchaseResult<C>> {
    const path = pathOf(subject, "subscription");
    const headers = idempotencyKey === undefined ? {} : keyed(idempotencyKey);
    return this.#checks.after(subject, () =>
      this.#send<T.PurchaseResult<C>>({ method: "PATCH", path, headers, body: change, retries: 0 }),
    );
  }

  /** Sets a subscription to end with its period. Name the `purchase` where the subject has several. */
  cancel(subject: string, which: { purchase?: string } = {}): Promise<T.PurchaseResult<C>> {
    return this.change(subject, { ...which, cancel_at_period_end: true });
  }

  /** Undoes `cancel`. */
  uncancel(subject: string, which: { purchase?: string } = {}): Promise<T.PurchaseResult<C>> {
    return this.change(subject, { ...which, cancel_at_period_end: false });
  }

  /** A link to the provider's portal, signed in as whoever pays for the subject. */
  async portal(subject: string, request: Omit<T.Schemas["PortalRequest"], "subject"> = {}): Promise<T.PortalSession> {
    const body = { ...request, subject: checkId("subject", subject) };
    return this.#send({ method: "POST", path: "/v1/portal-sessions", body });
  }

  async #feature(subject: string, name: string): Promise<T.Schemas["Entitlement"]> {
    const { features } = await this.#checks.read(subject);
    const feature = Object.hasOwn(features, name) && features[name];
    if (feature) return feature;
    throw new PaidupError("unknown_feature", `the catalog declares no feature "${name}"; run paidup types again`);
  }

  async #send<Body>(call: Omit<Call, "timeout" | "retries"> & { retries?: 0 }): Promise<Body> {
    return (await this.#http.send<Body>({ ...this.#patience, ...call })).body;
  }
}
