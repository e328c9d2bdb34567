// A stand-in for your own accounts: teams are kept in memory, and a cookie says which one a browser belongs to.
import type { Context, MiddlewareHandler } from "hono";
import { getCookie, setCookie } from "hono/cookie";

export type Team = { id: string; name: string; projects: string[]; summaries: Map<string, string> };
export type SignedIn = { Variables: { team: Team } };

const sessions = new Map<string, Team>();
const users = new Map<string, string>();

/** One id for each address, so that a second invitation takes no second seat. */
export function userId(email: string): string {
  const id = users.get(email.toLowerCase()) ?? `user_${users.size + 1}`;
  users.set(email.toLowerCase(), id);
  return id;
}

export function signUp(c: Context, name: string): Team {
  const session = crypto.randomUUID();
  const team = { id: `team_${crypto.randomUUID().slice(0, 8)}`, name, projects: [], summaries: new Map() };
  sessions.set(session, team);
  setCookie(c, "session", session, { httpOnly: true, sameSite: "Lax" });
  return team;
}

export const teamOf = (c: Context): Team | undefined => sessions.get(getCookie(c, "session") ?? "");

export const signedIn: MiddlewareHandler<SignedIn> = async (c, next) => {
  const team = teamOf(c);
  if (!team) return c.redirect("/signup", 303);
  c.set("team", team);
  return next();
};
