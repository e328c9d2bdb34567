// What the test passes to a script that sells, and the emulator's control for paying.
import assert from "node:assert/strict";
import { json } from "node:stream/consumers";

export const { URL: baseUrl, Token: token } = await json(process.stdin);
// Without one, an SDK would call its provider.
assert.match(baseUrl, /^http:\/\/127\.0\.0\.1:\d+$/);

export const onSale = ["solo-o", "solo-s", "team-m", "team-y"];

export async function pay(checkoutId) {
  const response = await fetch(`${baseUrl}/emulator/checkouts/${checkoutId}/pay`, { method: "POST" });
  assert.equal(response.status, 200);
}

export async function page(url) {
  assert.equal(new URL(url).origin, baseUrl);
  return (await fetch(url)).text();
}

export async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

// The emulator's clock runs, so a whole period's price has shrunk a little by the time it is prorated.
export function assertProrated(amount, whole) {
  assert.ok(Number(amount) <= whole && Number(amount) > whole * 0.99, `${amount} is not nearly ${whole}`);
}
