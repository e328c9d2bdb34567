// Every call to Paidup is in this file. The subject is the signed-in team's id, and never comes from a form.
import { type CheckoutRequest, Paidup } from "@paidup/client";
import { type Context, Hono } from "hono";
import type { Catalog } from "./catalog.js";
import { BillingPage, ConfirmPage, NotPaidYet } from "./pages/billing.js";
import type { SignedIn } from "./teams.js";

const paidup = new Paidup<Catalog>({ url: process.env.PAIDUP_URL, key: process.env.PAIDUP_KEY });

export const plans = () => paidup.plans();
export const startTrial = (subject: string) => paidup.startTrial(subject, "team");
export const mayReport = (subject: string) => paidup.has(subject, "pro");
export const mayHaveProjects = (subject: string, n: number) => paidup.allows(subject, "projects", n);
export const summary = (subject: string, cursor?: string) => paidup.billing(subject, { cursor });

export const takeSeat = (subject: string, user: string, label: string) =>
  paidup.take(subject, "seats", user, { label });
export const freeSeat = (subject: string, user: string) => paidup.free(subject, "seats", user);
export const seatHolders = (subject: string, cursor?: string) => paidup.holders(subject, "seats", { cursor });
export const credits = (subject: string) => paidup.balance(subject, "credits");
export const spendCredits = (subject: string, amount: number, idempotencyKey: string) =>
  paidup.spend(subject, "credits", amount, { idempotencyKey });

// Paidup checks what a form says, so this only gives it a type.
type Choice = Pick<CheckoutRequest<Catalog>, "plan" | "offer" | "quantity"> & { purchase?: string };
async function choice(c: Context) {
  const { purchase, plan, offer, quantity } = c.req.method === "GET" ? c.req.query() : await c.req.parseBody();
  return { purchase, plan, offer, quantity: quantity ? Number(quantity) : undefined } as Choice;
}

export const billing = new Hono<SignedIn>();
billing.get("/", async (c) => {
  const standing = await summary(c.var.team.id, c.req.query("cursor"));
  return c.render(<BillingPage billing={standing} plans={await plans()} balance={await credits(c.var.team.id)} />);
});
billing.post("/checkout", async (c) => {
  const success_url = `${new URL(c.req.url).origin}/billing/return?checkout={CHECKOUT_ID}`;
  return c.redirect((await paidup.checkout({ ...(await choice(c)), subject: c.var.team.id, success_url })).url, 303);
});
billing.get("/return", async (c) => {
  const { paid } = await paidup.return(c.var.team.id, c.req.query("checkout") ?? "");
  return paid ? c.redirect("/billing") : c.render(<NotPaidYet />);
});
billing.get("/change", async (c) => {
  const change = await choice(c);
  return c.render(<ConfirmPage change={change} preview={await paidup.preview(c.var.team.id, change)} />);
});

const back = (c: Context) => () => c.redirect("/billing", 303);
billing.post("/change", async (c) => paidup.change(c.var.team.id, await choice(c)).then(back(c)));
billing.post("/cancel", (c) => paidup.cancel(c.var.team.id, { purchase: c.req.query("id") }).then(back(c)));
billing.post("/uncancel", (c) => paidup.uncancel(c.var.team.id, { purchase: c.req.query("id") }).then(back(c)));
billing.post("/portal", async (c) => c.redirect((await paidup.portal(c.var.team.id)).url, 303));
billing.get("/invoices/:id", async (c) => c.redirect((await paidup.invoice(c.var.team.id, c.req.param("id"))).url));
