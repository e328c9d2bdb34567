import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { Paidup } from "@paidup/client";
import { site } from "./site.js";
import { hangUp, json, problem, stub } from "./stub.js";

const org = "acme/ü ?#";
const success_url = "http://127.0.0.1/";
const job = { idempotencyKey: "job" };

describe("seats and credits", { concurrency: true, timeout: 120_000 }, () => {
  for (const provider of ["polar", "stripe", "paddle"]) {
    test(`the sample's pack is bought twice beside a subscription at ${provider}`, async (t) => {
      const { client, emulator, run } = await site(t, provider);
      const paidup = client();
      const buy = async (plan: "team" | "credit_pack", offer: "monthly" | "once") => {
        const { id } = await paidup.checkout({ subject: org, plan, offer, success_url });
        const { order } = await emulator.pay(id);
        await paidup.return(org, id);
        return order;
      };
      await buy("credit_pack", "once");
      await buy("team", "monthly");
      const second = await buy("credit_pack", "once");

      assert.equal((await paidup.spend(org, "credits", 1600, job)).remaining, 400);
      const { limit, used, packs } = await paidup.balance(org, "credits");
      assert.deepEqual([limit, used, packs.map((p) => [p.plan, p.remaining])], [1000, 1000, [["credit_pack", 400]]]);

      const pack = (await paidup.plans()).find(({ plan }) => plan === "credit_pack");
      assert.deepEqual([pack?.addon, pack?.features.credits.limit, pack?.offers[0]?.interval], [true, 500, "once"]);
      const { subscriptions, one_time_purchases } = await paidup.billing(org);
      assert.deepEqual(
        [...subscriptions, ...one_time_purchases].map(({ plan }) => plan),
        ["team", "credit_pack", "credit_pack"],
      );
      assert.equal(second.amount, 20_00);
      await run("reconcile");
      assert.equal(await run("alerts"), "");
    });
  }

  test("holders stop at the limit, and become inactive when it falls", async (t) => {
    const { client, emulator } = await site(t, "polar");
    const paidup = client();
    const { id } = await paidup.checkout({ subject: org, plan: "team", offer: "monthly", quantity: 2 });
    await emulator.pay(id);
    const ada = await paidup.take(org, "seats", "a/ü?", { label: "Ada" });
    await paidup.take(org, "seats", "b");
    assert.deepEqual(await paidup.take(org, "seats", "a/ü?"), { ...ada, id: "a/ü?", label: "Ada", active: true });
    await assert.rejects(paidup.take(org, "seats", "c"), { code: "limit_reached", status: 409, outage: false });

    await paidup.change(org, { quantity: 1, proration: "now" });
    const first = await paidup.holders(org, "seats", { limit: 1 });
    const [last] = (await paidup.holders(org, "seats", { cursor: first.next_cursor })).items;
    assert.deepEqual([first.limit, first.used, first.items, last?.id, last?.active], [1, 2, [ada], "b", false]);
    for (const _ of ["once", "again"]) await paidup.free(org, "seats", ada.id);
    assert.equal(await paidup.holder(org, "seats", ada.id), null);
    assert.equal((await paidup.holder(org, "seats", "b"))?.active, true);
    await assert.rejects(paidup.holder(org, "credits" as "seats", "b"), { code: "wrong_feature_type" });
    await assert.rejects(paidup.free(org, "seats", ".."), { code: "invalid_request" });
  });

  test("a spending whose answer is lost is charged once, and nothing outlasts a crash but the record", async (t) => {
    const { client, kill, serve } = await site(t, "polar");
    const paidup = client({ retries: 0 });
    await paidup.startTrial(org, "team");
    let tries = 0;
    const lossy = client({
      fetch: async (url, init) => {
        const response = await fetch(url, init);
        if (tries++ === 0) throw new Error("the answer is lost");
        return response;
      },
    });
    const first = await lossy.spend(org, "credits", 600, job);
    assert.deepEqual([tries, first.allowed, first.remaining], [2, true, 400]);
    const more = { idempotencyKey: "more\n" };
    assert.deepEqual(await paidup.spend(org, "credits", 600, more), { ...first, allowed: false });
    assert.equal((await paidup.spend(org, "credits", 600, { ...more, force: true })).remaining, 0);
    assert.equal((await paidup.release(org, more.idempotencyKey)).released, 600);

    for (const amount of [0, -1, Number.NaN, Number.POSITIVE_INFINITY, null as never]) {
      await assert.rejects(paidup.spend(org, "credits", amount, { idempotencyKey: "bad" }), { code: "invalid_amount" });
      await assert.rejects(paidup.release(org, "job", { amount }), { code: "invalid_amount" });
    }
    await assert.rejects(paidup.spend(org, "credits", 1.5, { idempotencyKey: "bad" }), { status: 422 });
    await assert.rejects(paidup.spend(org, "credits", 1, undefined as never), { code: "invalid_option" });
    assert.equal((await paidup.release(org, "job", { amount: 100 })).remaining, 500);
    assert.equal((await paidup.balance(org, "credits")).remaining, 500);

    await kill();
    assert.equal(await paidup.has(org, "credits"), true);
    await assert.rejects(paidup.balance(org, "credits"), { code: "unreachable" });
    await assert.rejects(paidup.spend(org, "credits", 600, job), { code: "unreachable" });
    await serve();
    assert.deepEqual(await paidup.spend(org, "credits", 600, job), first);
    assert.equal((await paidup.balance(org, "credits")).remaining, 500);
  });

  const calls: Record<string, (paidup: Paidup) => Promise<unknown>> = {
    take: (paidup) => paidup.take(org, "seats", "a"),
    free: (paidup) => paidup.free(org, "seats", "a"),
    holder: (paidup) => paidup.holder(org, "seats", "a"),
    holders: (paidup) => paidup.holders(org, "seats"),
    spend: (paidup) => paidup.spend(org, "credits", 1, job),
    release: (paidup) => paidup.release(org, "job"),
    balance: (paidup) => paidup.balance(org, "credits"),
  };
  for (const [name, call] of Object.entries(calls)) {
    test(`${name} is retried as the same request, and throws on a 503 even after an answer`, async (t) => {
      const server = await stub(t);
      const paidup = server.client({ retries: 1 });
      const down = problem(503, "unavailable");
      server.queue(hangUp, json(200, { allowed: true, active: true }, { ETag: '"1"' }), down, down);
      await call(paidup);
      await assert.rejects(call(paidup), { code: "unavailable", outage: true });
      const [first, ...others] = server.asked.map(({ request, body }) => [request.url, request.headers, body]);
      assert.deepEqual(others, [first, first, first]);
    });
  }

  test("a success that is not Paidup's is no refusal", async (t) => {
    const server = await stub(t);
    for (const reply of [json(200, { status: "ok" }), json(204, undefined), json(404, {})]) {
      server.queue(reply, reply);
      await assert.rejects(server.client().spend(org, "credits", 1, job), { code: "unexpected_answer" });
      await assert.rejects(server.client().holder(org, "seats", "a"), { code: "unexpected_answer" });
    }
  });
});
