import { isPaidupError } from "@paidup/client";
import { Hono } from "hono";
import { freeSeat, seatHolders, takeSeat } from "./billing.js";
import { MembersPage } from "./pages/members.js";
import { type SignedIn, userId } from "./teams.js";

export const members = new Hono<SignedIn>();
members.get("/", async (c) => {
  return c.render(<MembersPage holders={await seatHolders(c.var.team.id, c.req.query("cursor"))} />);
});
members.post("/", async (c) => {
  const { email } = await c.req.parseBody();
  if (typeof email !== "string" || !email.includes("@")) return c.text("Give an email address.", 400);
  // Counting first would let two invitations have the last seat. Taking it is the check.
  try {
    await takeSeat(c.var.team.id, userId(email), email);
  } catch (error) {
    if (!isPaidupError(error, "limit_reached")) throw error;
    c.status(409);
    return c.render(<MembersPage holders={await seatHolders(c.var.team.id)} refused={email} />);
  }
  return c.redirect("/members", 303);
});
members.post("/:id/remove", async (c) => {
  await freeSeat(c.var.team.id, c.req.param("id"));
  return c.redirect("/members", 303);
});
