import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { verify } from "@paidup/client/webhooks";
import type { Catalog } from "./catalog.js";
import { loadAtEdge } from "./edge.js";
import { site } from "./site.js";
import { json, stub } from "./stub.js";

const success_url = "http://127.0.0.1/welcome?checkout={CHECKOUT_ID}";
const twoSeats = { plan: "team", offer: "monthly", quantity: 2, success_url } as const;
const secret = `whsec_${btoa("thirty-two bytes for this target")}`;
const pushesTo = (url: string) => `[pushes.app]\nurl = "${url}"\nsecrets = ["${secret}"]\n`;

describe("the real binary", { concurrency: true, timeout: 120_000 }, () => {
  for (const provider of ["polar", "stripe", "paddle"]) {
    test(`a customer's life at ${provider}`, async (t) => {
      const { client, emulator } = await site(t, provider);
      const paidup = client();
      const org = "acme/ü ?#%2F+\\..😀";
      const seats = async () => (await paidup.entitlements(org)).features.seats.limit;
      const subscription = async () => (await paidup.billing(org)).subscriptions[0];

      assert.deepEqual([await paidup.has(org, "pro"), await seats()], [false, 0]);
      assert.deepEqual(
        [await paidup.allows(org, "projects", 3), await paidup.allows(org, "projects", 4)],
        [true, false],
      );
      const team = (await paidup.plans()).find(({ plan }) => plan === "team");
      assert.deepEqual(team?.offers.map(({ offer }) => offer).sort(), ["monthly", "yearly"]);

      const trial = await paidup.startTrial(org, "team");
      assert.deepEqual((await paidup.billing(org)).trial, trial);
      assert.deepEqual([await paidup.allows(org, "projects", 1e9), await seats()], [true, 5]);

      await emulator.setWebhooks("held");
      const checkout = await paidup.checkout({ subject: org, ...twoSeats });
      assert.deepEqual(await paidup.return(org, checkout.id, { wait: 0 }), { paid: false });
      const id = (await emulator.pay(checkout.id, { email: "ada@example.com" })).order.subscription_id ?? "";
      const returned = await paidup.return(org, checkout.id);
      assert.equal(returned.paid && returned.purchase.provider_id, id);
      assert.equal(await seats(), 2);
      await emulator.setWebhooks("on");
      await assert.rejects(paidup.return("other", checkout.id), { code: "not_your_checkout", status: 403 });
      await assert.rejects(paidup.checkout({ subject: org, ...twoSeats }), { code: "already_subscribed" });
      await assert.rejects(paidup.startTrial(org, "team"), { code: "trial_used", outage: false });

      const { due_now } = await paidup.preview(org, { quantity: 7, proration: "now" });
      assert.ok(provider === "polar" ? due_now === null : Number(due_now) > 0, `due now: ${due_now}`);
      assert.equal(await seats(), 2);
      await paidup.change(org, { quantity: 7, proration: "now" });
      assert.equal(await seats(), 7);
      await paidup.cancel(org);
      assert.equal((await subscription())?.cancel_at_period_end, true);
      await paidup.uncancel(org);
      assert.equal((await subscription())?.cancel_at_period_end, false);
      assert.match((await paidup.portal(org)).url, /^http:\/\/127\.0\.0\.1:/);

      await emulator.failPayment(id);
      assert.equal((await subscription())?.status, "past_due");
      await emulator.recover(id);
      const { payments } = await paidup.billing(org, { limit: 1 });
      const next = (await paidup.billing(org, { cursor: payments.next_cursor })).payments;
      assert.equal(payments.items.length, 1);
      assert.ok(next.items.length > 0 && next.items.every(({ id }) => id !== payments.items[0]?.id));
      assert.match((await paidup.invoice(org, payments.items[0]?.id ?? "")).url, /^http:\/\/127\.0\.0\.1:/);
      await emulator.revoke(id);
      assert.equal(await paidup.has(org, "pro"), false);
    });
  }

  test("a trial, a purchase and a change outlast a crash, with no check in between", async (t) => {
    const { client, emulator, kill, serve } = await site(t, "polar");
    const statuses: number[] = [];
    const paidup = client({
      retries: 0,
      fetch: async (url, init) => {
        const response = await fetch(url, init);
        statuses.push(response.status);
        return response;
      },
    });
    const subjects = ["trial", "bought", "changed"];
    for (const subject of [...subjects, ...subjects]) assert.equal(await paidup.has(subject, "pro"), false);
    assert.deepEqual(statuses, [200, 200, 200, 304, 304, 304]);
    await paidup.startTrial("trial", "team");
    for (const subject of ["bought", "changed"]) {
      const { id } = await paidup.checkout({ subject, ...twoSeats });
      await emulator.pay(id, { email: `${subject}@example.com` });
      await paidup.return(subject, id);
    }
    await paidup.change("changed", { quantity: 9 });
    const seats = async () =>
      (await Promise.all(subjects.map((s) => paidup.entitlements(s)))).map((e) => [e.features.seats.limit, e.stale]);

    await kill();
    assert.deepEqual(
      await seats(),
      [5, 2, 9].map((limit) => [limit, true]),
    );
    await assert.rejects(paidup.has("stranger", "pro"), { code: "unreachable" });
    await serve();
    assert.deepEqual(
      await seats(),
      [5, 2, 9].map((limit) => [limit, false]),
    );

    await assert.rejects(client({ key: "wrong" }).has("trial", "pro"), { code: "unauthorized", outage: false });
    await assert.rejects(paidup.has("trial", "constructor" as "pro"), { code: "unknown_feature" });
    await assert.rejects(paidup.allows("trial", "pro" as "seats", 1), { code: "wrong_feature_type" });
    await assert.rejects(paidup.allows("trial", "seats", Number.NaN), { code: "invalid_request" });
  });

  test("the emulator's other controls", async (t) => {
    const { client, emulator } = await site(t, "polar");
    const paidup = client();
    const { order } = await emulator.pay((await paidup.checkout({ subject: "org", ...twoSeats })).id);
    const id = order.subscription_id ?? "";
    assert.equal((await emulator.refund(order.id, 100)).order.refunded_amount, 100);
    const renewal = (await emulator.renew(id)).order;
    assert.equal((await emulator.refund(renewal.id)).order.refunded_amount, renewal.amount);
    await emulator.cancel(id);
    assert.equal((await emulator.uncancel(id)).subscription.cancel_at_period_end, false);
    await emulator.cancel(id);
    await emulator.advance("70d");
    assert.equal(await paidup.has("org", "pro"), false);
    assert.equal((await emulator.state()).subscriptions[0]?.status, "canceled");
    const once = await emulator.pay((await paidup.checkout({ subject: "other", plan: "lifetime" })).id);
    assert.equal((await emulator.dispute(once.order.id, "won")).order.dispute, "won");
    await assert.rejects(emulator.renew("no/such"), { code: "not_found", status: 404 });
  });

  test("a push verifies, and no longer once anything differs", async (t) => {
    const target = await stub(t);
    const { client } = await site(t, "polar", pushesTo(target.url));
    const arrived = target.hold();
    await client().startTrial("org", "team");
    const asked = await arrived;
    json(200, {})(asked);
    const { body } = asked;
    const headers = asked.request.headers as Record<string, string>;

    const push = verify<Catalog>(body, headers, secret);
    assert.equal(push.type === "entitlements.changed" && push.data.features.seats.limit, 5);
    assert.equal(push.id, headers["webhook-id"]);
    assert.deepEqual(verify(String(body), new Headers(headers), secret), push);
    const unverified = { code: "webhook_unverified" };
    assert.throws(() => verify(`${body} `, headers, secret), unverified);
    assert.throws(() => verify(body, {}, secret), unverified);
    assert.throws(() => verify(body, { ...headers, "webhook-id": "other" }, secret), unverified);
    assert.throws(() => verify(body, headers, `whsec_${btoa("another")}`), unverified);
    assert.throws(() => verify(JSON.parse(String(body)), headers, secret), { code: "invalid_option" });
    for (const bad of [undefined, "whsec_!"])
      assert.throws(() => verify(body, headers, bad), { code: "invalid_option" });
  });

  test("a notice verifies", async (t) => {
    const target = await stub(t);
    const { client, emulator } = await site(t, "polar", `${pushesTo(target.url)}events = ["trial.ending"]\n`);
    const arrived = target.hold();
    await client().startTrial("org", "team");
    await emulator.advance("12d");
    const { body, request } = await arrived;
    const notice = verify<Catalog>(body, request.headers, secret);
    assert.ok(notice.type === "trial.ending");
    assert.deepEqual([notice.data.subject, notice.data.plan], ["org", "team"]);
  });

  test("the main entry point works with web APIs alone", async (t) => {
    const { url, key, emulator, kill } = await site(t, "polar");
    const { Paidup } = await loadAtEdge<typeof import("@paidup/client")>("@paidup/client");
    const paidup = new Paidup<Catalog>({ url, key, timeout: 60_000, checkTimeout: 60_000 });
    const { id } = await paidup.checkout({ subject: "a/b", ...twoSeats });
    await emulator.pay(id);
    await paidup.return("a/b", id);
    assert.equal((await paidup.billing("a/b", { limit: 1 })).subscriptions[0]?.quantity, 2);
    for (const _ of ["200", "304"]) assert.equal((await paidup.entitlements("a/b")).stale, false);
    await kill();
    assert.equal(await paidup.allows("a/b", "seats", 2), true);
  });
});
