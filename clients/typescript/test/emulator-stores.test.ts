import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { site } from "./site.js";

const subject = "acme/ü ?#";

describe("the emulator's app stores", { concurrency: true, timeout: 120_000 }, () => {
  test("the App Store's controls change access", async (t) => {
    const { client, emulator } = await site(t, "appstore");
    const paidup = client();
    const pro = () => client().has(subject, "pro");
    const bought = await emulator.buy({ product_id: "sample_1", skip_store_token: true, skip_submit: true });
    assert.equal(await pro(), false);
    await paidup.submit(subject, bought.proof);
    const id = bought.subscription?.id ?? "";
    await emulator.failPayment(id);
    assert.equal(await pro(), true);
    await emulator.hold(id);
    assert.equal(await pro(), false);
    await emulator.recover(id);
    const { order } = await emulator.change(id, { product_id: "sample_2" });
    await emulator.refund(order.id);
    assert.equal(await pro(), false);
    await emulator.reverseRefund(order.id);
    assert.equal(await pro(), true);
    assert.equal((await emulator.restore(id, "another")).submission?.code, "not_your_purchase");
  });

  test("Google Play's subscriptions pause, come back and are topped up", async (t) => {
    const { client, emulator } = await site(t, "googleplay");
    const bought = await emulator.buy({ subject, product_id: "sample_1" });
    assert.equal(await client().has(subject, "pro"), true);
    const id = bought.subscription?.id ?? "";
    await emulator.pause(id);
    await emulator.advance("32d");
    assert.equal((await emulator.restore(id, subject)).subscription?.status, "paused");
    assert.equal(await client().has(subject, "pro"), false);
    assert.equal((await emulator.resume(id)).subscription.status, "active");
    await emulator.revoke(id);
    assert.equal((await emulator.resubscribe(id)).subscription.status, "active");
    const prepaid = await emulator.buy({ subject: "another", product_id: "sample_1", prepaid: true });
    assert.equal((await emulator.topUp(prepaid.subscription?.id ?? "")).order.reason, "top_up");
  });
});
