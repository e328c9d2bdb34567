// This is compiled and never run. Each marked line fails the build unless it is an error.
import { isPaidupError, Paidup } from "@paidup/client";
import { verify } from "@paidup/client/webhooks";
import type { Catalog } from "./catalog.js";

const paidup = new Paidup<Catalog>({ url: process.env.PAIDUP_URL, key: process.env.PAIDUP_KEY });
const subject = "org_42";

await paidup.has(subject, "pro");
// @ts-expect-error
await paidup.has(subject, "pr0");

await paidup.allows(subject, "seats", 1);
// @ts-expect-error
await paidup.allows(subject, "seat", 1);
// @ts-expect-error: a switch is no limit.
await paidup.allows(subject, "pro", 1);

// @ts-expect-error: an allowance says nothing of what is left.
await paidup.allows(subject, "credits", 1);

await paidup.take(subject, "seats", "user_7", { label: "Ada" });
// @ts-expect-error: a meter has no holders.
await paidup.take(subject, "credits", "user_7");
// @ts-expect-error: there may be none.
(await paidup.holder(subject, "seats", "user_7")).active;

await paidup.spend(subject, "credits", 1, { idempotencyKey: "job" });
// @ts-expect-error: a limit is not spent.
await paidup.spend(subject, "seats", 1, { idempotencyKey: "job" });
// @ts-expect-error: the key is the caller's to give.
await paidup.spend(subject, "credits", 1, {});
// @ts-expect-error
await paidup.balance(subject, "pro");
await paidup.balance(subject, (await paidup.release(subject, "job")).feature);

await paidup.startTrial(subject, "team");
// @ts-expect-error
await paidup.startTrial(subject, "taem");

await paidup.checkout({ subject, plan: "team", offer: "yearly" });
// @ts-expect-error
await paidup.checkout({ subject, plan: "taem" });
// @ts-expect-error: that is another plan's offer.
await paidup.checkout({ subject, plan: "team", offer: "once" });
// @ts-expect-error
await paidup.checkout({ subject, plan: "team", successUrl: "http://127.0.0.1/" });

await paidup.change(subject, { offer: "yearly" });
// @ts-expect-error
await paidup.change(subject, { plan: "team", offer: "annual" });
// @ts-expect-error
await paidup.preview(subject, { plan: "taem" });

const { features, plans } = await paidup.entitlements(subject);
features.seats.limit satisfies number | undefined;
// @ts-expect-error
features.seat;
// @ts-expect-error
plans.includes("taem");
// @ts-expect-error
(await paidup.billing(subject)).subscriptions.filter(({ plan }) => plan === "taem");

// What one call returns, another takes.
for (const { plan, offers } of await paidup.plans()) {
  for (const { offer } of offers) await paidup.checkout({ subject, plan, offer });
}

const returned = await paidup.return(subject, "id");
// @ts-expect-error: it may be unpaid.
returned.purchase;
if (returned.paid) returned.purchase.id satisfies string;

const message = verify<Catalog>("", new Headers(), "");
if (message.type === "entitlements.changed") message.data.features.pro.granted satisfies boolean;

const error: unknown = undefined;
if (isPaidupError(error, "trial_used", "timeout")) error.code satisfies "trial_used" | "timeout";
// @ts-expect-error
isPaidupError(error, "trail_used");
if (isPaidupError(error) && error.code === "of_a_later_server") error.outage satisfies boolean;

// With no catalog, any name will do.
const untyped = new Paidup({ url: "", key: "" });
await untyped.allows(subject, "anything", 1);
await untyped.spend(subject, "anything", 1, { idempotencyKey: "job" });
await untyped.checkout({ subject, plan: "any", offer: "other" });
