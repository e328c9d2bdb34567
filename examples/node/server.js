// A web application that serves /reports to those who have paid. It asks Paidup
// through OpenFeature, so it needs no client of Paidup's.
import { createServer } from "node:http";
import { OFREPProvider } from "@openfeature/ofrep-provider";
import { OpenFeature } from "@openfeature/server-sdk";

const { PAIDUP_URL = "http://127.0.0.1:8080", PAIDUP_KEY, PORT = 3000 } = process.env;
if (!PAIDUP_KEY) throw new Error("set PAIDUP_KEY to the secret under [keys.app]");

await OpenFeature.setProviderAndWait(
  new OFREPProvider({
    baseUrl: PAIDUP_URL,
    headers: [["Authorization", `Bearer ${PAIDUP_KEY}`]],
    // This version of the provider sets no time limit of its own.
    fetchImplementation: (request) => fetch(request, { signal: AbortSignal.timeout(10_000) }),
  }),
);
const entitlements = OpenFeature.getClient();

// This stands in for your own authentication. Anyone can send this header:
// a real application takes the id from its session.
const signedIn = (request) => request.headers["x-org"];

async function answer(request) {
  if (request.url !== "/reports") return [404, "There is no such page."];
  const org = signedIn(request);
  if (!org) return [401, "Sign in first."];

  // On any failure an SDK returns the default. Ask for the details, so that an
  // outage never tells a paying customer to pay.
  const reports = await entitlements.getBooleanDetails("reports", false, { targetingKey: org });
  if (reports.errorCode) {
    console.error("cannot read entitlements:", reports.errorCode, reports.errorMessage);
    return [503, "Your plan cannot be checked just now; try again."];
  }
  if (!reports.value) return [403, "Reports need the team plan."];
  return [200, `Reports for ${org}`];
}

const server = createServer(async (request, response) => {
  const [status, text] = await answer(request);
  response.writeHead(status, { "Content-Type": "text/plain; charset=utf-8" }).end(`${text}\n`);
});
server.listen(PORT, "127.0.0.1", () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
