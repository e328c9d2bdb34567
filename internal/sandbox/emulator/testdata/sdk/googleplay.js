// Calls the fake Google Play through Google's own library, and verifies its push tokens with jose.
import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { androidpublisher, auth } from "@googleapis/androidpublisher";
import { createRemoteJWKSet, jwtVerify } from "jose";

const input = await json(process.stdin);
const packageName = input.PackageName;

// Given a service account's key in place of an access token, the library would call Google.
const client = new auth.OAuth2();
client.setCredentials({ access_token: input.AccessToken });
const { purchases } = androidpublisher({ version: "v3", auth: client, rootUrl: input.URL });

const subscription = { packageName, token: input.Subscription };
const { data: before } = await purchases.subscriptionsv2.get(subscription);
assert.equal(before.subscriptionState, "SUBSCRIPTION_STATE_ACTIVE");
assert.equal(before.acknowledgementState, "ACKNOWLEDGEMENT_STATE_PENDING");
await purchases.subscriptions.acknowledge({
  ...subscription,
  subscriptionId: before.lineItems[0].productId,
  requestBody: {},
});
const { data: after } = await purchases.subscriptionsv2.get(subscription);
assert.equal(after.acknowledgementState, "ACKNOWLEDGEMENT_STATE_ACKNOWLEDGED");

const pack = { packageName, token: input.Pack };
const [item] = (await purchases.productsv2.getproductpurchasev2(pack)).data.productLineItem;
assert.equal(item.productOfferDetails.quantity, 4);
await purchases.products.acknowledge({ ...pack, productId: item.productId, requestBody: {} });

await assert.rejects(purchases.subscriptionsv2.get({ packageName, token: "unknown" }), {
  status: 404,
  message: "The purchase token was not found.",
});

async function voids(filter) {
  const rows = [];
  let token;
  do {
    const { data } = await purchases.voidedpurchases.list({ packageName, maxResults: 1, token, ...filter });
    rows.push(...(data.voidedPurchases ?? []).map((row) => [row.purchaseToken, row.voidedQuantity]));
    token = data.tokenPagination?.nextPageToken;
  } while (token);
  return rows;
}
assert.deepEqual(await voids({}), [[input.Pack, undefined]]);
assert.deepEqual(await voids({ type: 1, includeQuantityBasedPartialRefund: true }), [
  [input.Subscription, undefined],
  [input.Pack, 2],
  [input.Pack, undefined],
]);
assert.deepEqual(await voids({ startTime: input.Now + 1 }), []);
await assert.rejects(voids({ startTime: input.Now - 31 * 86_400_000 }), { status: 400 });

const keys = createRemoteJWKSet(new URL(input.KeysURL));
const rules = {
  algorithms: ["RS256"],
  issuer: "https://accounts.google.com",
  audience: input.PushAudience,
  currentDate: new Date(input.Now),
};
const { payload } = await jwtVerify(input.Authorization.replace("Bearer ", ""), keys, rules);
assert.deepEqual([payload.email, payload.email_verified], [input.PushServiceAccount, true]);
await assert.rejects(jwtVerify(input.Forged, keys, rules), { code: "ERR_JWS_SIGNATURE_VERIFICATION_FAILED" });
