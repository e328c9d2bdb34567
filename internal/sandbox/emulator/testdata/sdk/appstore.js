// Has Apple's own library verify what the fake App Store signs and read its API, and prints what it found.
import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import {
  APIError,
  AppStoreServerAPIClient,
  NotificationTypeV2,
  SignedDataVerifier,
  Subtype,
  Type,
  VerificationException,
} from "@apple/app-store-server-library";

const { Keys: keys, Root: root, Environment: environment, ...given } = await json(process.stdin);
assert.equal(new URL(keys.APIURL).hostname, "127.0.0.1");

function clientWith(keyId) {
  const client = new AppStoreServerAPIClient(keys.PrivateKey, keyId, keys.IssuerID, keys.BundleID, environment);
  assert.ok(client.urlBase, "the library no longer keeps its host in urlBase");
  client.urlBase = keys.APIURL;
  return client;
}
const client = clientWith(keys.KeyID);
const onlineChecks = false;
const verifier = new SignedDataVerifier(
  [Buffer.from(root, "base64")],
  onlineChecks,
  environment,
  keys.BundleID,
  keys.AppID || undefined,
);

// The library takes any text for an enumeration, so a misspelt value would pass unseen.
const among = (known, value) => assert.ok(value === undefined || Object.values(known).includes(value), value);

async function purchase({ signedTransactionInfo, signedRenewalInfo }) {
  const transaction = await verifier.verifyAndDecodeTransaction(signedTransactionInfo);
  among(Type, transaction.type);
  if (signedRenewalInfo) {
    const renewal = await verifier.verifyAndDecodeRenewalInfo(signedRenewalInfo);
    assert.equal(renewal.originalTransactionId, transaction.originalTransactionId);
  }
  return transaction;
}

async function typeOf(signedPayload) {
  const { notificationType, subtype, data } = await verifier.verifyAndDecodeNotification(signedPayload);
  among(NotificationTypeV2, notificationType);
  among(Subtype, subtype);
  if (notificationType !== "TEST") await purchase(data);
  return notificationType;
}

const found = { Delivered: [], History: [], Pages: 0 };
for (const body of given.Bodies) found.Delivered.push(await typeOf(JSON.parse(body).signedPayload));
for (const [fault, payload] of Object.entries(given.Forged)) {
  await assert.rejects(verifier.verifyAndDecodeNotification(payload), VerificationException, fault);
}

const range = { startDate: given.Since, endDate: Date.now() };
for (let page = { hasMore: true }; page.hasMore; found.Pages++) {
  page = await client.getNotificationHistory(page.paginationToken ?? null, range);
  for (const { signedPayload } of page.notificationHistory) found.History.push(await typeOf(signedPayload));
}

const [last] = (await client.getAllSubscriptionStatuses(given.Subscription)).data[0].lastTransactions;
found.Status = last.status;
found.Subscription = (await purchase(last)).originalTransactionId;
const order = await purchase(await client.getTransactionInfo(given.Order));
const history = await client.getTransactionHistory(given.Order, null, { productIds: [order.productId] }, "v2");
found.Order = (await purchase({ signedTransactionInfo: history.signedTransactions[0] })).transactionId;
assert.equal(found.Order, order.transactionId);

const { testNotificationToken } = await client.requestTestNotification();
const test = await client.getTestNotificationStatus(testNotificationToken);
found.Test = `${await typeOf(test.signedPayload)} ${test.sendAttempts[0].sendAttemptResult}`;

await assert.rejects(client.getTransactionInfo("404"), {
  httpStatusCode: 404,
  apiError: APIError.TRANSACTION_ID_NOT_FOUND,
});
await assert.rejects(client.getTransactionInfo("x"), {
  httpStatusCode: 400,
  apiError: APIError.INVALID_TRANSACTION_ID,
});
await assert.rejects(client.getNotificationHistory(null, { ...range, startDate: 1 }), {
  apiError: APIError.START_DATE_TOO_FAR_IN_PAST,
});
await assert.rejects(clientWith("ANOTHERKEY").getTransactionInfo(given.Order), { httpStatusCode: 401, apiError: null });
console.log(JSON.stringify(found));
