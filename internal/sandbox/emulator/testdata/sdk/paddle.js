// Sells and changes a subscription through Paddle's own SDK, and prints its first transaction's id.
import assert from "node:assert/strict";
import { ApiError, Paddle } from "@paddle/paddle-node-sdk";
import { all, assertProrated, baseUrl, onSale, page, pay, token } from "./emulator.js";

// An environment that the SDK has no name for is taken as the API's address. It has no telemetry.
const connect = (key) => new Paddle(key, { environment: baseUrl });
const paddle = connect(token);

const prices = await all(paddle.prices.list({ perPage: 3, include: ["product"] }));
assert.deepEqual(prices.map((p) => p.id).sort(), onSale);
const monthly = prices.find((p) => p.id === "team-m");
assert.deepEqual(
  [monthly.unitPrice.amount, monthly.billingCycle.interval, monthly.product.name],
  ["1000", "month", "team, monthly"],
);
assert.equal((await paddle.products.get(monthly.productId, { include: ["prices"] })).prices[0].id, "team-m");

const { id: customerId } = await paddle.customers.create({ email: "ada@example.com" });
const checkout = (priceId, quantity) =>
  paddle.transactions.create({ items: [{ priceId, quantity }], customerId, customData: { org_id: "org_42" } });
const draft = await checkout("team-m", 50);
assert.match(await page(draft.checkout.url), /team, monthly/);
await pay(draft.id);
const first = await paddle.transactions.get(draft.id);
assert.deepEqual(
  [first.status, first.details.totals.grandTotal, first.details.lineItems[0].quantity],
  ["completed", "50000", 50],
);

const { id, status, items, customData, nextBilledAt } = await paddle.subscriptions.get(first.subscriptionId);
assert.deepEqual(
  [status, items[0].product.name, items[0].quantity, customData],
  ["active", "team, monthly", 50, { org_id: "org_42" }],
);

const change = { items: [{ priceId: "team-m", quantity: 60 }], prorationBillingMode: "prorated_immediately" };
const preview = await paddle.subscriptions.previewUpdate(id, change);
assertProrated(preview.immediateTransaction.details.totals.grandTotal, 10000);
assert.equal(preview.nextTransaction.details.totals.grandTotal, "60000");
assert.equal((await paddle.subscriptions.update(id, change)).items[0].quantity, 60);
const [prorated] = await all(paddle.transactions.list({ subscriptionId: [id], origin: ["subscription_update"] }));
assertProrated(prorated.details.totals.grandTotal, 10000);
assert.deepEqual(
  [prorated.status, prorated.billingPeriod.endsAt, prorated.customData],
  ["completed", nextBilledAt, customData],
);

const { scheduledChange } = await paddle.subscriptions.cancel(id);
assert.deepEqual([scheduledChange.action, scheduledChange.effectiveAt], ["cancel", nextBilledAt]);
assert.equal((await paddle.subscriptions.update(id, { scheduledChange: null })).scheduledChange, null);

const { urls } = await paddle.customerPortalSessions.create(customerId, [id]);
assert.match(await page(urls.general.overview), /team, monthly.*60 seats/);
assert.match(await page(urls.subscriptions[0].cancelSubscription), /team, monthly.*60 seats/);

await pay((await checkout("solo-o", 1)).id);

await assert.rejects(checkout("team-m", 1000), ApiError);
await assert.rejects(checkout("team-m", 1000), { code: "transaction_item_quantity_out_of_range", detail: /1 to 999/ });
await assert.rejects(paddle.customers.create({ email: "ada" }), (e) => e.errors[0].field === "email");
await assert.rejects(connect("another").prices.list().next(), { code: "invalid_token" });

console.log(first.id);
