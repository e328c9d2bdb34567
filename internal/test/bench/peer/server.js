// The peer behind Node's own HTTP server, which is the least that can stand before it.
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { StripeSync } from "@supabase/stripe-sync-engine";

const { DATABASE_URL, WEBHOOK_SECRET, POOL_SIZE } = process.env;

const sync = new StripeSync({
  poolConfig: { connectionString: DATABASE_URL, max: Number(POOL_SIZE), idleTimeoutMillis: 0 },
  stripeSecretKey: "sk_test_unused",
  stripeWebhookSecret: WEBHOOK_SECRET,
  autoExpandLists: false,
  backfillRelatedEntities: false,
  revalidateObjectsViaStripeApi: [],
});
// Of its Stripe client it keeps only the verifier, so a call to the API would throw.
sync.stripe = { webhooks: sync.stripe.webhooks };

// Its own migrator would need a role named postgres, which not every server has.
const database = sync.postgresClient;
const migrations = new URL("migrations/", import.meta.resolve("@supabase/stripe-sync-engine"));
await database.query("create schema stripe");
for (const name of readdirSync(migrations).sort()) {
  await database.query(
    readFileSync(new URL(name, migrations), "utf8").replace(/owner to postgres/gi, "owner to current_user"),
  );
}
// It ships without this index, so each subscription's event would read the whole table.
await database.query("create index on stripe.subscription_items (subscription)");

const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", async () => {
    try {
      await sync.processWebhook(Buffer.concat(chunks), request.headers["stripe-signature"]);
      response.end('{"received":true}');
    } catch (error) {
      response.statusCode = 400;
      response.end(error.message);
    }
  });
});
server.listen(0, "127.0.0.1", () => console.error(`listening address=127.0.0.1:${server.address().port}`));
