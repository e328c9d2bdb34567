import type { Offer, Plan } from "@paidup/client";
import type { Catalog } from "../catalog.js";
import { money, per } from "./format.js";

export const PricingPage = ({ plans, signedIn }: { plans: Plan<Catalog>[]; signedIn: boolean }) => (
  <>
    <h1>Ripe boards for small teams</h1>
    <div class="plans">
      {[...plans]
        .sort((a, b) => Number(a.addon) - Number(b.addon))
        .map((plan) => (
          <section class="card" id={plan.plan}>
            <h2>{plan.default ? "Free" : plan.name}</h2>
            <ul>
              {!plan.addon && (
                <li>{plan.features.projects.unlimited ? "Unlimited" : plan.features.projects.limit} projects</li>
              )}
              <li>
                {plan.features.credits.limit} credits {plan.addon ? "that never expire" : "a month"}
              </li>
              {plan.features.pro?.granted && <li>Reports</li>}
            </ul>
            {plan.offers.map((offer) => offer.on_sale && <Buy plan={plan} offer={offer} />)}
            {plan.trial && !signedIn && <a href="/signup">Try it for {plan.trial.days} days, with no card</a>}
          </section>
        ))}
    </div>
  </>
);

function Buy({ plan, offer }: { plan: Plan; offer: Offer }) {
  const [price] = offer.prices;
  const [first, ...cheaper] = price?.tiers ?? [];
  const amount = first?.unit_amount ?? price?.amount;
  const bySeat = plan.features.seats?.per_unit;
  return (
    <form method="post" action="/billing/checkout" class="offer">
      {price && amount !== undefined && (
        <p>
          <strong>{money(amount, price.currency)}</strong> {bySeat && "a seat"} {per(offer)}
          {cheaper.length > 0 && <small>Less beyond {first?.up_to} seats</small>}
        </p>
      )}
      <input type="hidden" name="plan" value={plan.plan} />
      <input type="hidden" name="offer" value={offer.offer} />
      {bySeat && <input type="number" name="quantity" value="2" min="1" required aria-label="Seats" />}
      <button type="submit">Buy {offer.offer}</button>
    </form>
  );
}
