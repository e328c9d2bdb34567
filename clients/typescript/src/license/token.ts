import { compactVerify, errors, importJWK } from "jose";
import { PaidupError } from "../errors.js";
import type { AnyCatalog, FeatureName, LimitName, PlanName, Schemas } from "../types.js";
import { LicenseError } from "./errors.js";

/** Lets a device whose clock is a little slow use a token that was just made. */
const clockLeeway = 5 * 60_000;

/** The JSON of `/.well-known/jwks.json`. */
export type PublicKeys = { keys: { kty?: string; crv?: string; kid?: string; x?: string }[] };

type Feature = Schemas["Entitlement"];
type Claims = {
  sub: string;
  device: string;
  plans: string[];
  features: Record<string, Feature>;
  iat: number;
  exp: number;
};

/** What a verified token gave at the moment of the call. A program that runs for days should ask again now and then. */
export class License<C extends AnyCatalog = AnyCatalog> {
  readonly subject: string;
  readonly plans: PlanName<C>[];
  /** A feature gives nothing once its `until` has passed, even offline. */
  readonly features: Partial<Record<FeatureName<C>, Feature>>;
  readonly issuedAt: Date;
  /** When the program stops working unless it has refreshed. */
  readonly expiresAt: Date;
  /** Why `refresh` stored no fresh token. The licence is good all the same. */
  refreshError: LicenseError | undefined;

  constructor(claims: Claims, now: number) {
    this.subject = claims.sub;
    this.plans = claims.plans;
    this.issuedAt = new Date(claims.iat * 1000);
    this.expiresAt = new Date(claims.exp * 1000);
    this.features = {};
    for (const [name, f] of Object.entries(claims.features)) {
      const ended = f.until !== undefined && now >= Date.parse(f.until);
      this.features[name as FeatureName<C>] = ended ? ({ granted: false, until: f.until } as Feature) : f;
    }
  }

  /** Whether a switch is on, or a limit is above zero. */
  has(feature: FeatureName<C>): boolean {
    return this.features[feature]?.granted ?? false;
  }

  /** Whether the buyer may have n of a limit in all. */
  allows(feature: LimitName<C>, n: number): boolean {
    const f = this.features[feature];
    return f?.unlimited || n <= (f?.limit ?? 0);
  }

  /** Whether a feature, such as a year of updates, had not yet ended when the program was built. */
  covers(feature: FeatureName<C>, built: Date): boolean {
    const until = this.features[feature]?.until;
    return until ? built.getTime() < Date.parse(until) : this.has(feature);
  }
}

export function checkKeys(set: PublicKeys): PublicKeys["keys"] {
  const isPublic = (k: PublicKeys["keys"][number]) =>
    k?.kty === "OKP" && k.crv === "Ed25519" && k.kid && /^[\w-]{43}$/.test(k.x ?? "") && !("d" in k);
  if (Array.isArray(set?.keys) && set.keys.length > 0 && set.keys.every(isPublic)) return set.keys;
  const message = "publicKeys must be the parsed JSON of /.well-known/jwks.json: Ed25519 public keys, each with a kid";
  throw new PaidupError("invalid_option", message);
}

/** Returns a token's claims if a pinned key signed them. */
async function open(token: string, keys: PublicKeys["keys"]): Promise<Claims> {
  const keyOf = async ({ kid }: { kid?: string }) => {
    const key = keys.find((k) => k.kid === kid);
    if (!key) throw new LicenseError("unknown_signer");
    return importJWK(key, "EdDSA").catch((cause) => Promise.reject(new LicenseError("unsupported", { cause })));
  };
  try {
    const { payload } = await compactVerify(token, keyOf, { algorithms: ["EdDSA"] });
    return JSON.parse(new TextDecoder().decode(payload));
  } catch (error) {
    if (error instanceof LicenseError) throw error;
    throw new LicenseError(error instanceof errors.JOSEAlgNotAllowed ? "token_algorithm" : "token_altered");
  }
}

export async function verify<C extends AnyCatalog>(
  token: string,
  keys: PublicKeys["keys"],
  device: string,
  now: number,
) {
  const claims = await open(token, keys);
  if (claims.device !== device) throw new LicenseError("other_device");
  if (now + clockLeeway < claims.iat * 1000) throw new LicenseError("clock_behind");
  if (!(now < claims.exp * 1000)) throw new LicenseError("token_expired");
  return new License<C>(claims, now);
}
