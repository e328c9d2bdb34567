import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { inspect } from "node:util";
import { isPaidupError, type Options, Paidup } from "@paidup/client";
import { answer, entitlements, hangUp, json, key, problem, silence, stub } from "./stub.js";

describe("calls", { concurrency: true }, () => {
  const anything = json(200, { ...entitlements(1, true), paid: true, entitlements: entitlements(1, true), items: [] });
  const repeatable: Record<string, (paidup: Paidup) => Promise<unknown>> = {
    entitlements: (paidup) => paidup.entitlements("org"),
    plans: (paidup) => paidup.plans(),
    billing: (paidup) => paidup.billing("org"),
    invoice: (paidup) => paidup.invoice("org", "pay_1"),
    startTrial: (paidup) => paidup.startTrial("org", "team"),
    checkout: (paidup) => paidup.checkout({ subject: "org", plan: "team" }),
    return: (paidup) => paidup.return("org", "checkout"),
    preview: (paidup) => paidup.preview("org", { quantity: 2 }),
    portal: (paidup) => paidup.portal("org"),
    storeToken: (paidup) => paidup.storeToken("org"),
    submit: (paidup) => paidup.submit("org", { signed_transaction: "a.b.c" }),
  };
  for (const [name, call] of Object.entries(repeatable)) {
    test(`${name} is retried, as the same request`, async (t) => {
      const server = await stub(t);
      server.queue(hangUp, anything);
      await call(server.client({ retries: 1 }));
      const [first, second] = server.asked.map(({ request, body }) => [request.url, request.headers, body]);
      assert.deepEqual(second, first);
    });
  }

  test("an app's proof goes to its subject, and a store's refusal says where to go", async (t) => {
    const server = await stub(t);
    const manage_url = "https://store.example.com/subscriptions";
    server.queue(json(200, { token: "t" }), json(202, { paid: false }), json(200, entitlements(1, false)));
    server.queue(json(409, { code: "managed_by_store", detail: "in the store", manage_url }));
    const paidup = server.client();
    assert.equal(await paidup.storeToken("org"), "t");
    const proof = { purchase_token: "p", product_type: "one_time", subject: "the app's own idea" } as const;
    assert.deepEqual(await paidup.submit("org", proof), { paid: false });
    assert.deepEqual(JSON.parse(String(server.asked[1]?.body)), { ...proof, subject: "org" });
    await assert.rejects(paidup.cancel("org"), { code: "managed_by_store", manageUrl: manage_url });
  });

  test("each checkout has an idempotency key of its own, unless it is given one", async (t) => {
    const server = await stub(t);
    server.queue(anything, anything, anything);
    for (const options of [{}, {}, { idempotencyKey: "mine" }]) {
      await server.client().checkout({ subject: "org", plan: "team" }, options);
    }
    const [first, second, third] = server.asked.map(({ request }) => request.headers["idempotency-key"]);
    assert.notEqual(first, second);
    assert.equal(third, "mine");
  });

  test("a change is never retried", async (t) => {
    const server = await stub(t);
    const paidup = server.client({ retries: 2 });
    server.queue(hangUp, problem(504, "provider_timeout"), hangUp);
    await assert.rejects(paidup.change("org", { quantity: 2 }, { idempotencyKey: "k" }), { code: "unreachable" });
    await assert.rejects(paidup.cancel("org"), { code: "provider_timeout", status: 504 });
    await assert.rejects(paidup.uncancel("org"), { code: "unreachable" });
    assert.equal(server.asked.length, 3);
    assert.equal(server.asked[0]?.request.headers["idempotency-key"], "k");
  });

  test("retries end at their number, or where Retry-After is past the timeout", async (t) => {
    const server = await stub(t);
    server.queue(hangUp, problem(500, "second"), problem(503, "overloaded", { "Retry-After": "600" }));
    await assert.rejects(server.client({ retries: 1 }).plans(), { code: "second" });
    await assert.rejects(server.client({ retries: 1 }).plans(), { code: "overloaded" });
    assert.equal(server.asked.length, 3);
  });

  test("the timeout covers silence, and a body that never ends", async (t) => {
    const server = await stub(t);
    server.queue(({ response }) => response.write("{"), silence);
    const paidup = server.client({ timeout: 100, retries: 2 });
    await assert.rejects(paidup.plans(), { code: "timeout", outage: true });
    await assert.rejects(paidup.has("org", "pro"), { code: "timeout", outage: true });
  });

  test("a return waits out 202", async (t) => {
    const server = await stub(t);
    server.queue(json(202, { paid: false }), anything);
    assert.equal((await server.client().return("org", "checkout", { wait: 60_000 })).paid, true);
  });

  test("the url may have a path", async (t) => {
    const server = await stub(t);
    server.queue(answer(1, true));
    await server.client({ url: `${server.url}/billing/`, key: `${key}\n` }).has("org", "pro");
    assert.equal(server.asked[0]?.request.url, "/billing/v1/subjects/org/entitlements");
    assert.equal(server.asked[0]?.request.headers.authorization, `Bearer ${key}`);
  });

  test("a subject that cannot be sent as itself is refused, with no request", async (t) => {
    const server = await stub(t);
    for (const subject of ["", ".", "..", "a\ud800", undefined, 42] as string[]) {
      const paidup = server.client();
      const calls = [paidup.has(subject, "pro"), paidup.cancel(subject), paidup.portal(subject)];
      await Promise.all(calls.map((call) => assert.rejects(call, { code: "invalid_subject" })));
    }
    await assert.rejects(server.client().invoice("org", ".."), { code: "invalid_request" });
    await assert.rejects(server.client().return("org", null), { code: "invalid_request" });
    assert.equal(server.asked.length, 0);
  });

  test("bad options are refused by name, and not quoted", async (t) => {
    const { url } = await stub(t);
    const bad: Partial<Options>[] = [
      ...[undefined, key, "localhost:1", url.replace("//", `//me:${key}@`), `${url}?${key}`].map((url) => ({ url })),
      ...[undefined, " ", `${key}\nmore`, `${key}é`].map((key) => ({ key })),
      ...[0, Number.NaN, 2 ** 31].map((timeout) => ({ timeout })),
      { checkTimeout: -1 },
      { retries: 0.5 },
      { cacheSize: 0 },
    ];
    for (const options of bad) {
      assert.throws(
        () => new Paidup({ url, key, ...options }),
        (error) =>
          isPaidupError(error, "invalid_option") &&
          error.message.startsWith(`${Object.keys(options)} `) &&
          !inspect(error).includes(key),
      );
    }
  });

  test("the key is in no error, and not in a client that is printed", async (t) => {
    const server = await stub(t);
    server.queue(json(400, { code: "echo", detail: `you sent ${key}` }), ({ request }) => request.socket.end(key));
    const paidup = server.client();
    const quoting = server.client({ fetch: (_, init) => Promise.reject(new Error(JSON.stringify(init))) });
    for (const client of [paidup, paidup, quoting]) {
      const error = await client.plans().catch((error: unknown) => error);
      assert.ok(isPaidupError(error));
      assert.ok(!inspect([error, client], { depth: null, showHidden: true }).includes(key));
    }
  });
});
