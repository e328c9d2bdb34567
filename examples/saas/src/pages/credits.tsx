import type { Balance } from "@paidup/client";
import { day } from "./format.js";

export function Credits({ balance: { limit, remaining, resets_at, packs } }: { balance: Balance }) {
  if (remaining === null) return <p>Unlimited credits.</p>;
  const inPacks = packs.reduce((sum, pack) => sum + pack.remaining, 0);
  return (
    <p id="credits">
      Credits left: {remaining}
      {inPacks > 0 && `, with ${inPacks} from packs`}.
      {resets_at && ` Your allowance of ${limit} resets on ${day(resets_at)}.`}
    </p>
  );
}

type Props = { balance: Balance; cost: number; summaries: string[]; refused?: boolean };

export const SummariesPage = ({ balance, cost, summaries, refused }: Props) => (
  <>
    <h1>Summaries</h1>
    <section class="card">
      <Credits balance={balance} />
      {refused && (
        <p class="refusal" role="alert">
          You had too few credits, so nothing was written or charged.
        </p>
      )}
      {balance.remaining === null || balance.remaining >= cost ? (
        <form method="post" action="/summaries">
          {/* The key is made here and not on submit, so a form that is sent twice is charged once. */}
          <input type="hidden" name="key" value={crypto.randomUUID()} />
          <button type="submit">Write a summary</button> for {cost} credits
        </form>
      ) : (
        <form method="post" action="/billing/checkout">
          <input type="hidden" name="plan" value="credit_pack" />A summary costs {cost} credits.
          <button type="submit">Buy a credit pack</button>
        </form>
      )}
      <ul>
        {summaries.map((text) => (
          <li>{text}</li>
        ))}
      </ul>
    </section>
  </>
);
