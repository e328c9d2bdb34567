import type { components } from "./generated/openapi.js";
import type { Named } from "./named.js";

/** Every shape of the HTTP API, by its name in the OpenAPI document. */
export type Schemas = components["schemas"];

/** The shape of what `paidup types` prints. As it stands, it takes any name. */
export type AnyCatalog = {
  features: Record<string, string>;
  plans: Record<string, { offer: string }>;
};

export type FeatureName<C extends AnyCatalog> = keyof C["features"] & string;
type NameOfType<C extends AnyCatalog, Type> = {
  [F in FeatureName<C>]: Type extends C["features"][F] ? F : never;
}[FeatureName<C>];
export type LimitName<C extends AnyCatalog> = NameOfType<C, "limit">;
export type MeterName<C extends AnyCatalog> = NameOfType<C, "meter">;
export type PlanName<C extends AnyCatalog> = keyof C["plans"] & string;
export type OfferName<C extends AnyCatalog, P extends PlanName<C> = PlanName<C>> = C["plans"][P]["offer"];

export type Entitlements<C extends AnyCatalog = AnyCatalog> = Named<Schemas["Entitlements"], C> & {
  /** Paidup is out, and this is the last answer that it gave. */
  stale: boolean;
};
export type Plan<C extends AnyCatalog = AnyCatalog> = Named<Schemas["Plan"], C>;
export type Offer<C extends AnyCatalog = AnyCatalog> = Named<Schemas["Offer"], C>;
export type Price = Schemas["Price"];
export type Billing<C extends AnyCatalog = AnyCatalog> = Named<Schemas["Billing"], C>;
export type Subscription<C extends AnyCatalog = AnyCatalog> = Named<Schemas["Subscription"], C>;
export type Payment = Schemas["Payment"];
export type Invoice = Schemas["Invoice"];
export type Trial<C extends AnyCatalog = AnyCatalog> = Named<Schemas["Trial"], C>;
export type Holder = Schemas["Holder"];
export type Holders = Schemas["Holders"];
export type Spending = Schemas["Spending"];
export type Balance<C extends AnyCatalog = AnyCatalog> = Named<Schemas["Balance"], C>;
export type Release<C extends AnyCatalog = AnyCatalog> = Named<Schemas["Release"], C> & { feature: MeterName<C> };
export type LicenseKey = Schemas["LicenseKey"];
export type LicenseKeys = Schemas["PageLicenseKey"];
export type IssuedLicenseKey = Schemas["IssuedLicenseKey"];
export type Page = { cursor?: string | null; limit?: number };
export type Checkout = Schemas["Checkout"];
export type PortalSession = Schemas["PortalSession"];
export type ChangePreview = Required<Omit<Schemas["PurchaseResult"], "purchase" | "entitlements">>;

/** A purchase, and its subject's entitlements with it. */
export type PurchaseResult<C extends AnyCatalog = AnyCatalog> = Named<
  Pick<Schemas["PurchaseResult"], "purchase" | "entitlements">,
  C
>;
export type Returned<C extends AnyCatalog = AnyCatalog> = ({ paid: true } & PurchaseResult<C>) | { paid: false };
/** What an app holds of a purchase. Name the `connection` where there are several app stores. */
export type Proof = { connection?: string } & (
  | { signed_transaction: string }
  | { purchase_token: string; product_type: "subscription" | "one_time" }
);

// The plan is repeated so that TypeScript infers it, and then takes only that plan's offers.
export type CheckoutRequest<C extends AnyCatalog = AnyCatalog, P extends PlanName<C> = PlanName<C>> = {
  plan: P;
} & Named<Schemas["CheckoutRequest"], C, P>;
export type ChangeRequest<C extends AnyCatalog = AnyCatalog, P extends PlanName<C> = PlanName<C>> = {
  plan?: P;
} & Named<Omit<Schemas["ChangeSubscriptionRequest"], "dry_run">, C, P>;
