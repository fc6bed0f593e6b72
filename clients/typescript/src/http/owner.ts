// An outbox belongs to one account and branch, which the service knows by a hash.

import { Connection, type ConnectionOptions } from "./connection.js";
import { digitsOf, type JsonObject, parseExactly, parseObject } from "../row/json.js";
import { judgeFailure, type Reply } from "../machine/judge.js";
import { DEFAULT_RULES } from "../machine/rules.js";

/**
 * Stands in for an owner. It opens any outbox, and one with no owner takes that of the first token that the service accepts.
 * Use it only where a second account or branch never signs in.
 */
export const FIRST_TO_SIGN_IN = "first-to-sign-in";

const OWNER = /^[0-9a-f]{32}$/;

/** Returns the owner as it is stored, which is "" for the first to sign in. */
export function checkOwner(owner: unknown): string {
  if (owner === FIRST_TO_SIGN_IN) return "";
  if (typeof owner === "string" && OWNER.test(owner)) return owner;
  throw new TypeError("an outbox needs its owner: pass { owner } from ownerOf, identityOf or askIdentity, or FIRST_TO_SIGN_IN");
}

/** Returns the value by which the service knows an account and branch. Leave the branch out if the user's tokens have none. */
export async function ownerOf(account: string, branch = ""): Promise<string> {
  const hex = (byte: number) => byte.toString(16).padStart(2, "0");
  // The second class matches the characters below a space.
  const escape = (name: string) => name.replace(/[|%]|[^ -\uFFFF]/g, (found) => `%${hex(found.charCodeAt(0)).toUpperCase()}`);
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${escape(account)}|${escape(branch)}`));
  return Array.from(new Uint8Array(digest, 0, 16), hex).join("");
}

/** Whom a token is for. */
export interface Identity {
  account: string;
  /** Empty if the token has none. */
  branch: string;
  owner: string;
}

/**
 * Reads whom a token is for, with no network. It checks neither the signature nor the expiry.
 *
 * @returns null for an issuer's token, whose claims only the service can read. Use `askIdentity` then.
 * @throws TypeError if the text is no JWT, or names no account.
 */
export async function identityOf(token: string): Promise<Identity | null> {
  const parts = token
    .trim()
    .replace(/^bearer\s+/i, "")
    .split(".");
  const [header, claims] = parts.slice(0, 2).map(decodePart);
  if (parts.length !== 3 || typeof header?.alg !== "string" || !claims)
    throw new TypeError("the token is not a JWT; was all of it copied?");
  if (header.alg !== "HS256") return null;
  const account = nameIn(claims.account);
  const branch = nameIn(claims.branch);
  if (!account || branch === undefined) throw new TypeError("the token must name an account, and any branch, as text or an integer");
  return { account, branch, owner: await ownerOf(account, branch) };
}

/** Reads a JWT's claims, unchecked. */
export function claimsOf(token: string): JsonObject | undefined {
  return decodePart(token.split(".")[1] ?? "");
}

function decodePart(part: string): JsonObject | undefined {
  try {
    const bytes = Uint8Array.from(atob(part.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
    const text = new TextDecoder().decode(bytes);
    return parseObject(text) && parseExactly(text);
  } catch {
    return undefined;
  }
}

/** Reads a claim that is text, an integer or absent. */
function nameIn(claim: unknown): string | undefined {
  if (typeof claim === "string") return claim;
  return claim === undefined || claim === null ? "" : /^-?\d+$/.exec(digitsOf(claim) ?? "")?.[0];
}

/**
 * Asks the service whom a token is for. Keep the answer with the sign-in, so that the app can start with no network.
 *
 * @throws Error if the service cannot be reached, or refuses the token.
 */
export async function askIdentity(options: ConnectionOptions, signal?: AbortSignal): Promise<Identity> {
  const reply = await new Connection(options, DEFAULT_RULES.requestTimeout, Date.now).whoami(signal);
  const identity = identityIn(reply);
  if (!identity) throw new Error(`ask the service whose token this is: ${judgeFailure(reply, 0).message}`);
  return identity;
}

/** Reads the reply to `GET /v1/whoami`. */
export function identityIn(reply: Reply): Identity | undefined {
  const { account, branch, owner } = parseObject(reply.body) ?? {};
  if (reply.status !== 200 || typeof owner !== "string" || !OWNER.test(owner)) return undefined;
  return { account: nameIn(account) ?? "", branch: nameIn(branch) ?? "", owner };
}
