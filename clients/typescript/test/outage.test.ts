import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import type { Options } from "@paidup/client";
import { answer, entitlements, hangUp, json, problem, type Reply, silence, stub } from "./stub.js";

/** Returns a client that holds version 5, which has pro. */
async function warm(t: TestContext, options: Partial<Options> = {}) {
  const server = await stub(t);
  const paidup = server.client(options);
  server.queue(answer(5, true));
  assert.equal(await paidup.has("org", "pro"), true);
  return { server, paidup };
}

const down = problem(503, "unavailable");

const outages: [string, Reply, string][] = [
  ["a closed connection", hangUp, "unreachable"],
  ["half a body", ({ response }) => response.writeHead(200).write("{", () => response.destroy()), "unreachable"],
  ["503", down, "unavailable"],
  ["a proxy's 502", ({ response }) => response.writeHead(502).end("<h1>Bad gateway</h1>"), "unexpected_answer"],
  ["429", problem(429, "slow_down"), "slow_down"],
];
for (const [name, reply, code] of outages) {
  test(`${name} gets the last answer, marked stale, and an error where there is none`, async (t) => {
    const told: string[] = [];
    const { server, paidup } = await warm(t, { onStale: (error, subject) => told.push(`${subject} ${error.code}`) });
    server.queue(reply, reply, answer(6, false));
    assert.deepEqual(await paidup.entitlements("org"), { ...entitlements(5, true), stale: true });
    await assert.rejects(paidup.has("other", "pro"), { name: "PaidupError", code, outage: true });
    assert.deepEqual(await paidup.entitlements("org"), { ...entitlements(6, false), stale: false });
    assert.deepEqual(told, [`org ${code}`]);
  });
}

const refusals: [string, Reply, string][] = [
  ["401", problem(401, "unauthorized"), "unauthorized"],
  ["403", problem(403, "forbidden"), "forbidden"],
  ["a redirect", json(307, {}, { Location: "/elsewhere" }), "unexpected_answer"],
  ["a page", ({ response }) => response.end("<h1>Sign in</h1>"), "unexpected_answer"],
  ["another subject's answer", answer(9, false, "other"), "unexpected_answer"],
];
for (const [name, reply, code] of refusals) {
  test(`${name} is no outage, and is not retried`, async (t) => {
    const { server, paidup } = await warm(t, { retries: 2 });
    server.queue(reply, reply);
    await assert.rejects(paidup.has("org", "pro"), { code, outage: false });
    await assert.rejects(paidup.has("new", "pro"), { code, outage: false });
    assert.equal(server.asked.length, 3);
  });
}

test("after a check times out, others do not wait for five seconds", async (t) => {
  t.mock.timers.enable({ apis: ["Date"] });
  const { server, paidup } = await warm(t, { checkTimeout: 20 });
  const fetched = t.mock.method(globalThis, "fetch");
  server.queue(silence, silence);
  for (const [after, requests] of [
    [0, 1],
    [4999, 1],
    [1, 2],
  ] as const) {
    t.mock.timers.tick(after);
    assert.equal((await paidup.entitlements("org")).stale, true);
    assert.equal(fetched.mock.callCount(), requests);
  }
});

test("the cache drops the subject that was used longest ago", async (t) => {
  const { server, paidup } = await warm(t, { cacheSize: 2 });
  server.queue(answer(1, true, "b"), answer(5, true), answer(1, true, "c"), down, down, down);
  for (const subject of ["b", "org", "c", "org", "c"]) assert.equal(await paidup.has(subject, "pro"), true);
  await assert.rejects(paidup.has("b", "pro"), { code: "unavailable" });
});

test("editing an answer does not edit the cache", async (t) => {
  const { server, paidup } = await warm(t);
  server.queue(answer(5, true), down);
  (await paidup.entitlements("org")).features.pro = { granted: false };
  assert.equal(await paidup.has("org", "pro"), true);
});

test("a lower version does not replace a higher, but a later version 0 is believed", async (t) => {
  const { server, paidup } = await warm(t);
  server.queue(answer(4, false), down, answer(0, false), down, answer(0, true), answer(6, false));
  for (const want of [true, true, false, false, true, false]) assert.equal(await paidup.has("org", "pro"), want);
});

const notModified: Reply = ({ response }) => response.writeHead(304).end();
const races: [string, number, Reply][] = [
  ["a lower version", 5, answer(5, false)],
  ["a 304", 5, notModified],
  ["version 0", 0, answer(0, false)],
  ["a 304 for version 0", 0, notModified],
  ["an outage", 5, down],
];
for (const [name, before, late] of races) {
  test(`${name} that a purchase overtakes does not undo it`, async (t) => {
    const server = await stub(t);
    const paidup = server.client();
    server.queue(answer(before, false));
    await paidup.entitlements("org");
    const [held, slow] = [server.hold(), paidup.has("org", "pro")];
    await held;
    server.queue(json(200, { paid: true, entitlements: entitlements(6, true) }), down);
    await paidup.return("org", "checkout");
    late(await held);
    assert.equal(await slow, true);
    assert.equal(await paidup.has("org", "pro"), true);
  });
}

for (const late of [0, 5]) {
  test(`a slow answer with version ${late} does not undo a change that is not recorded`, async (t) => {
    const { server, paidup } = await warm(t);
    const [held, slow] = [server.hold(), paidup.has("org", "pro")];
    await held;
    server.queue(answer(0, false));
    assert.equal(await paidup.has("org", "pro"), false);
    answer(late, true)(await held);
    assert.equal(await slow, false);
  });
}

test("a trial has started even if the read after it fails", async (t) => {
  const { server, paidup } = await warm(t);
  server.queue(json(201, { plan: "team" }), down);
  assert.equal((await paidup.startTrial("org", "team")).plan, "team");
  assert.equal(server.asked.length, 3);
});
