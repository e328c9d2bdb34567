// Sells and changes a subscription through Stripe's own SDK, and prints its first invoice's id.
import assert from "node:assert/strict";
import Stripe from "stripe";
import { all, assertProrated, baseUrl, onSale, page, pay, token } from "./emulator.js";

const { hostname: host, port } = new URL(baseUrl);
const connect = (key) => new Stripe(key, { protocol: "http", host, port, telemetry: false, maxNetworkRetries: 0 });
const stripe = connect(token);

const prices = await all(stripe.prices.list({ active: true, limit: 3, expand: ["data.tiers", "data.product"] }));
assert.deepEqual(prices.map((p) => p.id).sort(), onSale);
const monthly = prices.find((p) => p.id === "team-m");
assert.deepEqual(
  [monthly.tiers_mode, monthly.tiers[0].unit_amount, monthly.product.object],
  ["graduated", 1000, "product"],
);
assert.equal((await stripe.products.retrieve(monthly.product.id)).name, "team, monthly");
assert.equal((await stripe.prices.list()).url, "/v1/prices");

const checkout = (mode, price, quantity) =>
  stripe.checkout.sessions.create({
    mode,
    line_items: [{ price, quantity }],
    success_url: `${baseUrl}/thanks`,
    metadata: { org_id: "org_42" },
  });
const open = await checkout("subscription", "team-m", 50);
assert.equal(open.status, "open");
await pay(open.id);
const session = await stripe.checkout.sessions.retrieve(open.id, { expand: ["line_items"] });
assert.deepEqual(
  [session.status, session.payment_status, session.amount_total, session.line_items.data[0].quantity],
  ["complete", "paid", 42000, 50],
);

const { id, status, customer, items } = await stripe.subscriptions.retrieve(session.subscription);
const [item] = items.data;
assert.deepEqual([status, item.object, item.price.id, item.quantity], ["active", "subscription_item", "team-m", 50]);

const change = { items: [{ id: item.id, quantity: 60 }], proration_behavior: "always_invoice" };
assertProrated((await stripe.invoices.createPreview({ subscription: id, subscription_details: change })).total, 8000);
const changed = await stripe.subscriptions.update(id, change);
assert.equal(changed.items.data[0].quantity, 60);
const invoice = await stripe.invoices.retrieve(changed.latest_invoice);
const [line] = invoice.lines.data;
assertProrated(invoice.amount_paid, 8000);
assert.deepEqual(
  [invoice.status, invoice.billing_reason, invoice.parent.subscription_details.subscription],
  ["paid", "subscription_update", id],
);
assert.deepEqual(
  [line.amount, line.period.end, line.parent.subscription_item_details.proration],
  [invoice.total, item.current_period_end, true],
);

const cancel = async (cancel_at_period_end) => {
  const s = await stripe.subscriptions.update(id, { cancel_at_period_end });
  return [s.status, s.cancel_at_period_end, s.cancel_at];
};
assert.deepEqual(await cancel(true), ["active", true, item.current_period_end]);
assert.deepEqual(await cancel(false), ["active", false, null]);

const portal = await stripe.billingPortal.sessions.create({ customer });
assert.equal(portal.object, "billing_portal.session");
assert.match(await page(portal.url), /team, monthly.*60 seats/);

await pay((await checkout("payment", "solo-o", 1)).id);
const second = await checkout("subscription", "solo-s", 1);
await pay(second.id);
const [began] = (await stripe.subscriptions.list({ limit: 1 })).data;
assert.equal((await stripe.subscriptions.cancel(began.id)).status, "canceled");

await assert.rejects(checkout("subscription", "gone", 1), Stripe.errors.StripeInvalidRequestError);
await assert.rejects(checkout("subscription", "gone", 1), {
  statusCode: 400,
  code: "resource_missing",
  param: "line_items[0][price]",
  message: /price/,
});
await assert.rejects(connect("another").prices.list(), Stripe.errors.StripeAuthenticationError);

console.log(session.invoice);
