// Sells and changes a subscription through Polar's own SDK, and prints its order's id.
import assert from "node:assert/strict";
import { createPolar as createOlderPolar } from "@polar-sh/sdk/2026-10";
import { createPolar } from "@polar-sh/sdk/2027-01";
import { token as accessToken, all, assertProrated, baseUrl, onSale, page, pay } from "./emulator.js";

const polar = createPolar({ baseUrl, accessToken });

const products = await all(polar.products.iterList({ is_archived: false, limit: 2 }));
assert.deepEqual(products.map((p) => p.id).sort(), onSale);
// The SDK's types still name seat_tiers here, which Polar's changelog replaces in this version.
assert.equal(products.find((p) => p.id === "team-m").prices[0].tiers.type, "graduated");
const older = await createOlderPolar({ baseUrl, accessToken }).products.get("team-m");
assert.equal(older.prices[0].seat_tiers.seat_tier_type, "graduated");

const { id } = await polar.checkouts.create({
  products: ["team-m"],
  seats: 50,
  external_customer_id: "org_42",
  metadata: { ref: 7 },
});
assert.equal((await polar.checkouts.get(id)).status, "open");
await pay(id);
assert.equal((await polar.checkouts.get(id)).status, "succeeded");

const [order] = (await polar.orders.list({ checkout_id: id })).items;
const subscription = await polar.subscriptions.get(order.subscription_id);
assert.deepEqual(
  [subscription.seats, subscription.customer.external_id, subscription.metadata],
  [50, "org_42", { ref: 7 }],
);

const update = (change) => polar.subscriptions.update(subscription.id, change);
// Polar has no preview of a change.
assert.equal((await update({ seats: 60, proration_behavior: "invoice" })).seats, 60);
const orders = await all(polar.orders.iterList({ subscription_id: subscription.id }));
assertProrated(orders.find((o) => o.billing_reason === "subscription_update").total_amount, 8000);
assert.equal((await update({ product_id: "team-y" })).recurring_interval, "year");
assert.equal((await update({ cancel_at_period_end: true })).cancel_at_period_end, true);
await assert.rejects(
  update({ seats: 70 }),
  (e) => e.statusCode === 403 && e.error.error === "AlreadyCanceledSubscription",
);
assert.equal((await update({ cancel_at_period_end: false })).cancel_at_period_end, false);

const { customer_id } = subscription;
await assert.rejects(
  polar.customerSessions.create({ customer_id }),
  (e) => e.error.detail[0].loc.join() === "body,member_id",
);
const [owner] = (await polar.customers.members.list(customer_id)).items;
const session = await polar.customerSessions.create({ customer_id, member_id: owner.id });
assert.match(await page(session.customer_portal_url), /team, yearly.*60 seats/);

console.log(order.id);
