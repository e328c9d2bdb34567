import { type Billing, isPaidupError } from "@paidup/client";
import type { Child } from "hono/jsx";
import type { Team } from "../teams.js";
import { day } from "./format.js";

export const Layout = ({ team, billing, children }: { team?: Team; billing?: Billing; children: Child }) => (
  <html lang="en">
    <head>
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>Kanbanana</title>
      <link rel="icon" href="data:," />
      <link rel="stylesheet" href="/style.css" />
    </head>
    <body>
      <nav>
        <b>Kanbanana</b>
        <a href="/">Pricing</a>
        {team && <a href="/projects">Projects</a>}
        {team && <a href="/summaries">Summaries</a>}
        {team && <a href="/members">Members</a>}
        {team && <a href="/billing">Billing</a>}
        {team ? <span>{team.name}</span> : <a href="/signup">Sign up</a>}
      </nav>
      {billing && <Banner billing={billing} />}
      <main>{children}</main>
    </body>
  </html>
);

function Banner({ billing }: { billing: Billing }) {
  const failed = billing.subscriptions.find(({ status }) => status === "past_due");
  if (failed) {
    return (
      <aside class="alarm" role="alert">
        Your last payment failed.
        {failed.access && failed.access_ends_at && ` Access ends on ${day(failed.access_ends_at)}.`}
        <Post to="/billing/portal" label="Update your card" />
      </aside>
    );
  }
  if (!billing.trial) return null;
  return (
    <aside>
      Your trial ends on {day(billing.trial.ends_at)}. <a href="/">Choose a plan</a>
    </aside>
  );
}

export const Post = ({ to, label }: { to: string; label: string }) => (
  <form method="post" action={to}>
    <button type="submit" class="quiet">
      {label}
    </button>
  </form>
);

/** Paidup's own messages are for you, and go to the log. These are for your customer. */
function cause(error: Error): string {
  if (isPaidupError(error, "already_subscribed")) return "You have a subscription already. Change it under Billing.";
  if (isPaidupError(error, "payment_failed")) return "Your card was declined.";
  if (isPaidupError(error, "quantity_out_of_range")) return "That number of seats is not on sale.";
  if (isPaidupError(error, "invoice_not_ready")) return "The invoice is still being made. Try again in a moment.";
  if (isPaidupError(error) && error.outage) return "Billing does not answer just now. Try again in a minute.";
  return "Something went wrong. Billing shows where your subscription stands.";
}

export const Failure = ({ error }: { error: Error }) => (
  <section class="card narrow">
    <h1>That did not work</h1>
    <p>{cause(error)}</p>
  </section>
);
