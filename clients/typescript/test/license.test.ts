import assert from "node:assert/strict";
import { createHmac, generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import { mkdtemp, readdir, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { type TestContext, test } from "node:test";
import { inspect } from "node:util";
import { LicenseClient, type LicenseOptions } from "@paidup/client/license";
import { fileStore } from "@paidup/client/license/file";
import { hangUp, json, key, problem, type Reply, silence, stub } from "./stub.js";

const day = 86_400;
const start = Date.parse("2027-01-04T09:00:00Z") / 1000;
const until = "2027-01-14T09:00:00Z";
const pair = () => generateKeyPairSync("ed25519");
const signers = { old: pair(), new: pair(), stranger: pair() };
const jwk = (kid: string, from: KeyObject) => ({ ...from.export({ format: "jwk" }), kid });
const publicKeys = { keys: [jwk("old", signers.old.publicKey), jwk("new", signers.new.publicKey)] };

const features = { pro: { granted: true }, cloud: { granted: false }, tracks: { granted: true, limit: 8, until } };
const claims = { sub: "user_7", device: "laptop", plans: [], features, iat: start, exp: start + 30 * day };
const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");
const unsigned = (alg: string, kid: string, more = {}) => `${encode({ alg, kid })}.${encode({ ...claims, ...more })}`;

/** Signs with Node's own functions, so that jose does not check its own work. */
function token(more = {}, kid: keyof typeof signers = "new") {
  const text = unsigned("EdDSA", kid, more);
  return `${text}.${sign(null, Buffer.from(text), signers[kid].privateKey).toString("base64url")}`;
}

const valid = (token: string) => json(200, { valid: true, code: "valid", token });
const verdict = (code: string, status = 200) => json(status, { valid: false, code });

async function program(t: TestContext) {
  const server = await stub(t);
  const path = join(await mkdtemp(resolve("store-")), "acme", "license.json");
  const clock = { now: start };
  const options = { url: server.url, publicKeys, store: fileStore(path), device: "laptop", timeout: 60_000 };
  const open = (more: Partial<LicenseOptions> = {}) =>
    new LicenseClient({ ...options, now: () => clock.now * 1000, ...more });
  return { ...server, path, clock, open, client: open() };
}

async function activated(t: TestContext) {
  const p = await program(t);
  p.queue(valid(token()));
  await p.client.activate(key);
  return p;
}

test("each bad token has its own error", async (t) => {
  const { client } = await program(t);
  const signature = token().split(".")[2];
  const secret = Buffer.from(publicKeys.keys[1]?.x ?? "", "base64url");
  const mac = createHmac("sha256", secret).update(unsigned("HS256", "new")).digest("base64url");
  for (const [code, bad] of [
    ["token_altered", `${unsigned("EdDSA", "new", { exp: start + 999 * day })}.${signature}`],
    ["token_altered", `${unsigned("EdDSA", "new")}.`],
    ["token_altered", key],
    ["token_algorithm", `${unsigned("none", "new")}.`],
    ["token_algorithm", `${unsigned("HS256", "new")}.${mac}`],
    ["unknown_signer", token({}, "stranger")],
    ["other_device", token({ device: "desktop" })],
    ["token_expired", token({ exp: start })],
    ["token_expired", token({ exp: undefined })],
    ["clock_behind", token({ iat: start + 301 })],
  ] as const) {
    await assert.rejects(client.install(bad), { code, refused: false });
  }
  await assert.rejects(client.check(), { code: "no_license" });
  for (const good of [token({}, "old"), token({ iat: start + 300 }), token().replace(/.{70}/g, "$&\r\n")]) {
    assert.ok((await client.install(good)).has("pro"));
  }
});

test("a good token outlasts every outage", async (t) => {
  const { client, queue, open, clock, asked } = await activated(t);
  const outages: Reply[] = [
    hangUp,
    problem(429, "rate_limited"),
    problem(403, "not_entitled"),
    problem(400, key),
    verdict("revoked_key", 503),
    verdict("revoked_key", 202),
    verdict("on_hold"),
    verdict("constructor"),
    json(200, { code: "revoked_key" }),
    json(307, {}, { Location: "/elsewhere" }),
    ({ response }) => response.end("<h1>Sign in to the hotel's network</h1>"),
    ({ response, body }) => response.end(body),
    json(200, { valid: true, code: "valid", token: 7 }),
    valid(token({}, "stranger")),
  ];
  for (const outage of outages) {
    queue(outage, outage, outage);
    const { refreshError } = await client.refresh();
    assert.equal(refreshError?.code, "unavailable");
    assert.ok(!inspect(refreshError).includes(key));
    await assert.rejects(client.activate(), { code: "unavailable" });
    await assert.rejects(client.deactivate(), { code: "unavailable" });
  }
  assert.ok(asked.every(({ request }) => request.url?.startsWith("/licenses/") && !request.headers.authorization));

  clock.now = start + 30 * day;
  queue(hangUp, valid(token({ exp: clock.now + day })), silence);
  await assert.rejects(client.refresh(), { code: "token_expired" });
  assert.equal((await client.refresh()).refreshError, undefined);
  assert.match((await open({ timeout: 1 }).refresh()).refreshError?.message ?? "", /timeout/);
});

test("a verdict drops the token and keeps the key", async (t) => {
  const { client, queue, open } = await activated(t);
  for (const code of ["unknown_key", "revoked_key", "not_entitled", "not_activated", "limit_reached"]) {
    queue(verdict(code), verdict(code), hangUp, valid(token()));
    await assert.rejects(client.activate("a typo"), { code });
    await client.check();
    await assert.rejects(client.refresh(), { code, refused: true });
    await assert.rejects(open().check(), { code });
    await assert.rejects(client.refresh(), { code });
    assert.ok((await client.refresh()).has("pro"));
  }
});

test("a feature ends offline, and still covers older builds", async (t) => {
  const { client, clock } = await activated(t);
  const before = await client.check();
  assert.deepEqual([before.has("tracks"), before.allows("tracks", 8), before.allows("tracks", 9)], [true, true, false]);
  clock.now = Date.parse(until) / 1000;
  const after = await client.check();
  assert.deepEqual([after.has("tracks"), after.allows("tracks", 1), after.has("pro")], [false, false, true]);
  const [older, later] = [new Date(start * 1000), new Date(until)];
  assert.deepEqual([after.covers("tracks", older), after.covers("tracks", later)], [true, false]);
  assert.deepEqual([after.covers("pro", later), after.covers("cloud", older)], [true, false]);
});

test("an installed token needs no key, and outlasts refreshes", async (t) => {
  const { client, queue, asked } = await program(t);
  await client.install(token({ sub: "installed", iat: start - day }));
  assert.deepEqual([(await client.refresh()).refreshError, asked.length], [undefined, 0]);
  queue(valid(token()), verdict("revoked_key"), verdict("revoked_key"));
  await client.activate(key);
  assert.equal((await client.check()).subject, "user_7");
  const left = await client.refresh();
  assert.deepEqual([left.subject, left.refreshError?.code], ["installed", "revoked_key"]);
  await assert.rejects(client.deactivate(), { code: "revoked_key" });
  await assert.rejects(client.check(), { code: "no_license" });
});

test("a late answer does not undo a deactivation", async (t) => {
  const { client, queue, hold } = await activated(t);
  const [held, refreshing] = [hold(), client.refresh()];
  const late = await held;
  queue(verdict("deactivated"));
  await client.deactivate();
  valid(token())(late);
  await assert.rejects(refreshing, { code: "no_license" });
});

test("the file is private, and neither damage nor a full disk locks out", async (t) => {
  const { client, queue, open, path } = await activated(t);
  const full = open({ store: { ...fileStore(path), save: () => Promise.reject(new Error("no space left")) } });
  queue(valid(token()), valid(token()));
  assert.equal((await full.refresh()).refreshError?.code, "store_failed");
  await writeFile(path, `{"key":"${key}`);
  await assert.rejects(client.check(), { code: "no_license" });
  await client.activate(key);
  assert.deepEqual([(await stat(path)).mode & 0o777, await readdir(dirname(path))], [0o600, ["license.json"]]);
});

test("the default device is made once, and only public keys can be pinned", async (t) => {
  const { open } = await program(t);
  const client = open({ device: "" });
  const [id, same] = await Promise.all([client.device(), client.device()]);
  await client.deactivate();
  assert.deepEqual([same, await open({ device: "" }).device()], [id, id]);
  assert.notEqual(await (await program(t)).open({ device: "" }).device(), id);
  for (const keys of [[], [jwk("new", signers.new.privateKey)]]) {
    assert.throws(() => open({ publicKeys: { keys } }), { code: "invalid_option" });
  }
});
