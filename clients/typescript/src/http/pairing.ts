// A device exchanges a short code for a token of its own, and renews that by itself.

import { Connection, type ConnectionOptions, type TokenSource } from "./connection.js";
import { digitsOf, parseObject } from "../row/json.js";
import { judgeFailure, type Reply } from "../machine/judge.js";
import { DEFAULT_RULES, SECOND } from "../machine/rules.js";
import { newLocalId } from "../row/names.js";
import { claimsOf, type Identity, ownerOf } from "./owner.js";

const HOUR = 3600 * SECOND;
/** The age at which a paired device's token is renewed. */
const RENEW_AFTER = 7 * 24 * HOUR;
/** Spaces the tries, whether they fail or a wrong clock makes every token look old. */
const RENEW_EVERY = 6 * HOUR;
/** How long an upload may wait for a renewal. */
const RENEW_TIMEOUT = 10 * SECOND;

/** Keeps a device's token across restarts, in `localStorage`, a file or a keychain. */
export interface TokenStore {
  /** Gives nothing if there is no token. */
  load(): string | null | undefined | Promise<string | null | undefined>;
  save(token: string): void | Promise<void>;
}

export interface PairingOptions extends Omit<ConnectionOptions, "token"> {
  store: TokenStore;
}

/** Whom a device was paired with. */
export interface Pairing extends Identity {
  /** The name under which it sends, and by which it is blocked. */
  sub: string;
}

/** Stands for a device that names no id, so that it can repeat a pairing until it restarts. */
let ownId: string | undefined;

/**
 * Exchanges a code from the account's owner for this device's token, and saves that in the store.
 * If it fails for want of a reply, call it again with the same code.
 *
 * @throws Error if the code is wrong, used or expired, or the service cannot be reached.
 */
export async function pair(code: string, options: PairingOptions & { deviceId?: string }, signal?: AbortSignal): Promise<Pairing> {
  const body = JSON.stringify({ code, deviceId: options.deviceId ?? (ownId ??= newLocalId("device")) });
  const connection = new Connection({ ...options, token: "" }, DEFAULT_RULES.requestTimeout, Date.now);
  const reply = await connection.postPlain("/v1/devices:pair", body, signal);
  const paired = pairedIn(reply);
  if (!paired) {
    const { code, message } = judgeFailure(reply, 0);
    throw new Error(code === "foreign_reply" ? "something other than the service answered; check the network and the address" : message);
  }
  const { token, account, branch, sub } = paired;
  await options.store.save(token);
  return { account, branch, sub, owner: await ownerOf(account, branch) };
}

/**
 * Returns a source that reads the store for each request, and renews a paired device's token once a week.
 * A renewal that fails holds up no upload.
 */
export function storedToken(options: PairingOptions, now: () => number = Date.now): TokenSource {
  const { store } = options;
  let triedAt = -Infinity;
  async function renew(token: string): Promise<string> {
    const reply = await new Connection({ ...options, token }, RENEW_TIMEOUT, now).postPlain("/v1/devices:renew", "{}");
    const renewed = pairedIn(reply)?.token;
    if (!renewed || (await store.load()) !== token) return token; // The device may have been paired again meanwhile.
    await store.save(renewed);
    return renewed;
  }
  return async () => {
    const token = await store.load();
    if (!token) throw new Error("this device is not paired");
    const age = now() - (issuedAt(token) ?? now());
    if (Math.abs(age) < RENEW_AFTER || Math.abs(now() - triedAt) < RENEW_EVERY) return token;
    triedAt = now();
    return renew(token).catch(() => token);
  };
}

/** Returns when the service made a token, if it is a paired device's. */
function issuedAt(token: string): number | undefined {
  const claims = claimsOf(token);
  const seconds = digitsOf(claims?.iat);
  return claims?.paired === true && seconds ? Number(seconds) * SECOND : undefined;
}

function pairedIn(reply: Reply): { token: string; account: string; branch: string; sub: string } | undefined {
  const { token, account, branch, sub } = parseObject(reply.body) ?? {};
  if (reply.status !== 200 || typeof token !== "string" || issuedAt(token) === undefined) return undefined;
  return typeof account === "string" && typeof branch === "string" && typeof sub === "string" ? { token, account, branch, sub } : undefined;
}
