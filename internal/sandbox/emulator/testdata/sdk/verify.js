// Verifies and parses webhooks with their provider's own SDK, and prints their types.
import assert from "node:assert/strict";
import { json } from "node:stream/consumers";

const {
  Provider: provider,
  URL: baseUrl,
  Secret: secret,
  Since: since,
  Webhooks: received,
} = await json(process.stdin);

// Each gives when a webhook was signed, a parser that returns its type, and the error for a bad signature.
const verifiers = {
  async polar() {
    const { webhooks } = await import("@polar-sh/sdk/2027-01");
    return {
      signedAt: (headers) => headers["webhook-timestamp"],
      forged: webhooks.PolarWebhookVerificationError,
      async parse(body, headers) {
        const event = await webhooks.validateEvent(body, headers, secret);
        assert.ok(event.data.id);
        assert.equal(event.api_version, "2027-01");
        return event.type;
      },
    };
  },
  async stripe() {
    const { default: Stripe } = await import("stripe");
    return {
      signedAt: (headers) => headers["stripe-signature"].match(/^t=(\d+)/)[1],
      forged: Stripe.errors.StripeSignatureVerificationError,
      async parse(body, headers) {
        const event = Stripe.webhooks.constructEvent(body, headers["stripe-signature"], secret);
        assert.ok(event.data.object.id && event.data.object.object);
        return event.type;
      },
    };
  },
  async paddle() {
    const { GenericEvent, Paddle } = await import("@paddle/paddle-node-sdk");
    const { webhooks } = new Paddle("unused", { environment: baseUrl });
    return {
      signedAt: (headers) => headers["paddle-signature"].match(/^ts=(\d+)/)[1],
      forged: /signature verification failed/,
      async parse(body, headers) {
        const event = await webhooks.unmarshal(body, secret, headers["paddle-signature"]);
        assert.ok(event.data.id && !(event instanceof GenericEvent));
        return event.eventType;
      },
    };
  },
};

const { signedAt, forged, parse } = await verifiers[provider]();
const until = Date.now() / 1000;
// A signature is good for a short while, at Paddle five seconds, so each is checked at the moment that it was made.
let now;
globalThis.Date = class extends Date {
  constructor(...given) {
    super(...(given.length ? given : [now]));
  }
  static now = () => now;
};
for (const { body, headers } of received) {
  const at = Number(signedAt(headers));
  assert.ok(since <= at && at <= until, "signatures keep to the real clock");
  now = at * 1000;
  console.log(await parse(body, headers));
  await assert.rejects(parse(`${body} `, headers), forged);
}
