// Sells and changes a subscription through Polar's own SDK, and prints its order's id.
import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { createPolar as createOlderPolar } from "@polar-sh/sdk/2026-10";
import { createPolar } from "@polar-sh/sdk/2027-01";

const { URL: baseUrl, Token: accessToken } = await json(process.stdin);
// Without one, the SDK would call Polar itself.
assert.match(baseUrl, /^http:\/\/127\.0\.0\.1:\d+$/);
const polar = createPolar({ baseUrl, accessToken });

const products = [];
for await (const product of polar.products.iterList({ is_archived: false, limit: 2 })) products.push(product);
assert.deepEqual(products.map((p) => p.id).sort(), ["solo-o", "solo-s", "team-m", "team-y"]);
// The SDK's types still name seat_tiers here, which Polar's changelog replaces in this version.
assert.equal(products.find((p) => p.id === "team-m").prices[0].tiers.type, "graduated");
const older = await createOlderPolar({ baseUrl, accessToken }).products.get("team-m");
assert.equal(older.prices[0].seat_tiers.seat_tier_type, "graduated");

const { id } = await polar.checkouts.create({ products: ["team-m"], seats: 50, external_customer_id: "org_42", metadata: { ref: 7 } });
assert.equal((await polar.checkouts.get(id)).status, "open");
assert.equal((await fetch(`${baseUrl}/emulator/checkouts/${id}/pay`, { method: "POST" })).status, 200);
assert.equal((await polar.checkouts.get(id)).status, "succeeded");

const [order] = (await polar.orders.list({ checkout_id: id })).items;
const subscription = await polar.subscriptions.get(order.subscription_id);
assert.deepEqual([subscription.seats, subscription.customer.external_id, subscription.metadata], [50, "org_42", { ref: 7 }]);

const update = (change) => polar.subscriptions.update(subscription.id, change);
assert.equal((await update({ seats: 60 })).seats, 60);
assert.equal((await update({ product_id: "team-y" })).recurring_interval, "year");
assert.equal((await update({ cancel_at_period_end: true })).cancel_at_period_end, true);
await assert.rejects(update({ seats: 70 }), (e) => e.statusCode === 403 && e.error.error === "AlreadyCanceledSubscription");

const { customer_id } = subscription;
await assert.rejects(polar.customerSessions.create({ customer_id }), (e) => e.error.detail[0].loc.join() === "body,member_id");
const [owner] = (await polar.customers.members.list(customer_id)).items;
const session = await polar.customerSessions.create({ customer_id, member_id: owner.id });
assert.match(await (await fetch(session.customer_portal_url)).text(), /team, yearly × 60/);

console.log(order.id);
