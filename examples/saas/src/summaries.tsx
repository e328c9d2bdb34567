import { type Context, Hono } from "hono";
import { credits, spendCredits } from "./billing.js";
import { SummariesPage } from "./pages/credits.js";
import type { SignedIn } from "./teams.js";

const cost = 100;

async function page(c: Context<SignedIn>, refused = false) {
  const { id, summaries } = c.var.team;
  return c.render(
    <SummariesPage balance={await credits(id)} cost={cost} summaries={[...summaries.values()]} refused={refused} />,
  );
}

export const summaries = new Hono<SignedIn>();
summaries.get("/", (c) => page(c));
summaries.post("/", async (c) => {
  const { id, projects, summaries: written } = c.var.team;
  const { key } = await c.req.parseBody();
  if (typeof key !== "string") return c.text("The form has no key. Load it again.", 400);
  if (!(await spendCredits(id, cost, key)).allowed) {
    c.status(402);
    return page(c, true);
  }
  // A repeat is allowed too, at no charge. So the work is kept by its key, or one payment would buy any number.
  if (!written.has(key)) written.set(key, `Summary ${written.size + 1}: ${projects.join(", ") || "no projects yet"}`);
  return c.redirect("/summaries", 303);
});
