import { serve } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import { csrf } from "hono/csrf";
import { HTTPException } from "hono/http-exception";
import { jsxRenderer } from "hono/jsx-renderer";
import { billing, mayHaveProjects, mayReport, plans, startTrial, summary } from "./billing.js";
import { members } from "./members.js";
import { Failure, Layout } from "./pages/layout.js";
import { PricingPage } from "./pages/pricing.js";
import { ProjectsPage, SignUpPage } from "./pages/product.js";
import { summaries } from "./summaries.js";
import { type SignedIn, signedIn, signUp, teamOf } from "./teams.js";

const app = new Hono<SignedIn>();
app.use(csrf());
app.use("/style.css", serveStatic({ root: "public" }));
app.use(
  jsxRenderer(async ({ children }, c) => {
    const team = teamOf(c);
    // A banner is not worth a failed page, so it is left out while Paidup is down.
    const standing = team && (await summary(team.id).catch(() => undefined));
    return (
      <Layout team={team} billing={standing}>
        {children}
      </Layout>
    );
  }),
);
app.onError((error, c) => {
  if (error instanceof HTTPException) return error.getResponse();
  console.error(error.message);
  c.status(500);
  return c.render(<Failure error={error} />);
});

app.get("/", async (c) => c.render(<PricingPage plans={await plans()} signedIn={teamOf(c) !== undefined} />));
app.get("/signup", (c) => c.render(<SignUpPage />));
app.post("/signup", async (c) => {
  const { name } = await c.req.parseBody();
  await startTrial(signUp(c, String(name)).id);
  return c.redirect("/projects", 303);
});

app.use("/projects", signedIn);
app.get("/projects", async (c) => {
  const { id, projects } = c.var.team;
  const room = await mayHaveProjects(id, projects.length + 1);
  return c.render(<ProjectsPage projects={projects} room={room} reports={await mayReport(id)} />);
});
app.post("/projects", async (c) => {
  const { id, projects } = c.var.team;
  const { name } = await c.req.parseBody();
  if (await mayHaveProjects(id, projects.length + 1)) projects.push(String(name));
  return c.redirect("/projects", 303);
});

app.use("/members/*", signedIn);
app.route("/members", members);
app.use("/summaries/*", signedIn);
app.route("/summaries", summaries);
app.use("/billing/*", signedIn);
app.route("/billing", billing);

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(process.env.PORT ?? 3000) }, ({ port }) =>
  console.log(`The application is at http://127.0.0.1:${port}`),
);
