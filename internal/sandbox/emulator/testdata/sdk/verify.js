// Verifies and parses webhooks with Polar's own SDK, and prints their types.
import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { webhooks } from "@polar-sh/sdk/2027-01";

const { Secret: secret, Webhooks: received } = await json(process.stdin);
for (const { body, headers } of received) {
  const event = await webhooks.validateEvent(body, headers, secret);
  assert.ok(event.data.id);
  assert.equal(event.api_version, "2027-01");
  await assert.rejects(webhooks.validateEvent(body + " ", headers, secret), webhooks.PolarWebhookVerificationError);
  console.log(event.type);
}
