import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { mkdtemp, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { LicenseClient, type PublicKeys } from "@paidup/client/license";
import { fileStore } from "@paidup/client/license/file";
import type { Catalog } from "./catalog.js";
import { site } from "./site.js";

test("a licence's life at the real binary", { timeout: 120_000 }, async (t) => {
  const folder = await mkdtemp(resolve("licence-"));
  const pem = join(folder, "license.pem");
  await writeFile(pem, generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }));
  const licenses = `[licenses]\ndevices = "seats"\nsigning_keys = ["file:${pem}"]\nseller = "Acme"\n`;
  const { url, client, emulator, kill } = await site(t, "polar", licenses);
  const publicKeys = (await (await fetch(`${url}/.well-known/jwks.json`)).json()) as PublicKeys;
  const computer = (name: string) =>
    new LicenseClient<Catalog>({ url, publicKeys, store: fileStore(join(folder, name)), timeout: 60_000 });
  const [paidup, user, old, laptop] = [client(), "acme/ü 7", computer("old"), computer("laptop")];

  const leaked = await paidup.issueLicenseKey(user, { reason: "first sale" });
  await assert.rejects(old.activate(leaked.key), { code: "not_entitled" });
  const success_url = "http://127.0.0.1/";
  await emulator.pay(
    (await paidup.checkout({ subject: user, plan: "team", offer: "monthly", quantity: 1, success_url })).id,
  );
  await assert.rejects(old.activate(leaked.key, { label: "two\nlines" }), { code: "invalid_request" });
  const license = await old.activate(leaked.key, { label: "Old laptop" });
  assert.deepEqual([license.subject, license.plans, license.has("pro")], [user, ["team"], true]);
  assert.deepEqual(
    [license.allows("seats", 1), license.allows("seats", 2), license.allows("projects", 1e9)],
    [true, false, true],
  );

  const [place] = (await laptop.activate(leaked.key).catch((error) => error)).devices;
  assert.deepEqual([place.id, place.label], [await old.device(), "Old laptop"]);
  await laptop.activate(leaked.key, { replace: place.id });
  await assert.rejects(old.refresh(), { code: "not_activated" });

  await paidup.revokeLicenseKey(leaked.id, { reason: "posted & shared" });
  await assert.rejects(paidup.revokeLicenseKey("lk_999"), { code: "unknown_license_key" });
  await assert.rejects(laptop.refresh(), { code: "revoked_key" });
  const { id, key } = await paidup.issueLicenseKey(user);
  const first = await paidup.licenseKeys(user, { limit: 1 });
  const rest = await paidup.licenseKeys(user, { cursor: first.next_cursor });
  assert.deepEqual(
    [...first.items, ...rest.items].map((k) => [k.id, k.state, k.reason, k.revoke_reason]),
    [
      [leaked.id, "revoked", "first sale", "posted & shared"],
      [id, "active", undefined, undefined],
    ],
  );

  await laptop.activate(key);
  await laptop.deactivate();
  await old.activate(key);
  await kill();
  const offline = await computer("old").refresh();
  assert.deepEqual([offline.has("pro"), offline.refreshError?.code], [true, "unavailable"]);
});
