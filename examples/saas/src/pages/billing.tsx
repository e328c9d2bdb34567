import type { Balance, Billing, ChangePreview, Payment, Plan, Subscription } from "@paidup/client";
import { Credits } from "./credits.js";
import { day, money, per, seats } from "./format.js";
import { Post } from "./layout.js";

export function BillingPage({ billing, plans, balance }: { billing: Billing; plans: Plan[]; balance: Balance }) {
  const planOf = (key: string | null) => plans.find(({ plan }) => plan === key);
  const running = billing.subscriptions.filter(({ status }) => status !== "ended");
  // Packs show in the balance.
  const owned = billing.one_time_purchases.filter(({ access, plan }) => access && !planOf(plan)?.addon);
  return (
    <>
      <h1>Billing</h1>
      {running.map((subscription) => (
        <Running subscription={subscription} plan={planOf(subscription.plan)} />
      ))}
      {owned.map(({ plan }) => (
        <section class="card">
          <h2>{planOf(plan)?.name}</h2>
          <p>Paid for, with nothing to renew.</p>
        </section>
      ))}
      {running.length + owned.length === 0 && (
        <p>
          You have no paid plan. <a href="/">See the plans</a>
        </p>
      )}
      <section class="card">
        <h2>Credits</h2>
        <Credits balance={balance} />
        <a href="/summaries">Write summaries</a>
      </section>
      {billing.payments.items.length > 0 && <Payments {...billing.payments} />}
    </>
  );
}

function standing({ status, cancel_at_period_end, period_end }: Subscription): string {
  if (status === "past_due") return "Past due";
  if (status === "paused" || !period_end) return status;
  const renews = status === "trialing" ? "First payment" : "Renews";
  return `${cancel_at_period_end ? "Cancels" : renews} on ${day(period_end)}`;
}

function Running({ subscription, plan }: { subscription: Subscription; plan?: Plan }) {
  const { purchase, amount, currency, quantity, status, cancel_at_period_end: ending } = subscription;
  const renewing = status !== "past_due" && !ending;
  return (
    <section class="card" id="subscription">
      <h2>{plan?.name}</h2>
      <p>
        {seats(quantity)}
        {amount !== null && currency && `, ${money(amount, currency)} ${per(subscription)}`}. {standing(subscription)}.
      </p>
      <div class="row">
        {renewing && (
          <form action="/billing/change">
            <input type="hidden" name="purchase" value={purchase} />
            <input type="number" name="quantity" value={quantity} min="1" required aria-label="Seats" />
            <select name="offer" aria-label="Billed">
              {plan?.offers.map(({ offer }) => (
                <option selected={offer === subscription.offer}>{offer}</option>
              ))}
            </select>
            <button type="submit">Review the change</button>
          </form>
        )}
        {renewing && <Post to={`/billing/cancel?id=${purchase}`} label="Cancel" />}
        {ending && <Post to={`/billing/uncancel?id=${purchase}`} label="Keep my subscription" />}
      </div>
    </section>
  );
}

const Payments = ({ items, next_cursor }: { items: Payment[]; next_cursor?: string | null }) => (
  <section class="card" id="payments">
    <h2>Payments</h2>
    <table>
      {items.map(({ id, paid_at, amount, currency, status }) => (
        <tr>
          <td>{day(paid_at)}</td>
          <td>{money(amount, currency)}</td>
          <td>{status.replaceAll("_", " ")}</td>
          <td>
            <a href={`/billing/invoices/${encodeURIComponent(id)}`}>Invoice</a>
          </td>
        </tr>
      ))}
    </table>
    {next_cursor && <a href={`/billing?cursor=${encodeURIComponent(next_cursor)}`}>Older payments</a>}
  </section>
);

type Change = { purchase?: string; offer?: string; quantity?: number };

/** Not every provider can tell what a change costs, and the page says no more than it was told. */
export function ConfirmPage({ change, preview }: { change: Change; preview: ChangePreview }) {
  const cost = (amount: number | null) =>
    amount !== null && preview.currency ? money(amount, preview.currency) : "Shown on your invoice";
  return (
    <form method="post" action="/billing/change" class="card narrow">
      <h1>
        {seats(change.quantity ?? 1)}, billed {change.offer}
      </h1>
      <dl>
        <dt>Due now</dt>
        <dd>{cost(preview.due_now)}</dd>
        <dt>Next bill</dt>
        <dd>{cost(preview.next_total)}</dd>
      </dl>
      <input type="hidden" name="purchase" value={change.purchase} />
      <input type="hidden" name="offer" value={change.offer} />
      <input type="hidden" name="quantity" value={change.quantity} />
      <button type="submit">Confirm</button> <a href="/billing">Go back</a>
    </form>
  );
}

export const NotPaidYet = () => <p>Your payment has not arrived yet. Reload this page in a moment.</p>;
