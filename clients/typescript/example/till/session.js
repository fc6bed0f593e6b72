// Who is signed in. A real till has the address built in.

import { askIdentity, identityOf, Outbox, pair, storedToken, Uploader } from "counterfoil-outbox";
import { indexedDbStorage } from "counterfoil-outbox/browser";

/** @typedef {import("counterfoil-outbox").Identity} Shop */
/** @typedef {{ shop: Shop, url: string, token: string, name?: string, since?: number }} Session */

/**
 * Each shop has a database of its own, so its sales wait for it while another is signed in.
 * @param {Shop} shop
 */
export function openOutbox({ owner }) {
  return Outbox.open(indexedDbStorage(`till-${owner}`), { owner });
}

/** @param {Shop} shop */
export function nameOf({ account, branch }) {
  return branch ? `${account} / ${branch}` : account;
}

/** @returns {Session | null} */
export function currentSession() {
  return JSON.parse(localStorage.getItem("session") ?? "null");
}

/** @returns {Shop[]} every shop that has signed in on this device. */
export function knownShops() {
  return JSON.parse(localStorage.getItem("shops") ?? "[]");
}

export function lastAddress() {
  return localStorage.getItem("address");
}

/**
 * Signs in with a pairing code, or with a token from the shop's own sign-in. Only a token has dots.
 * @type {(url: string, typed: string) => Promise<void>}
 */
export async function signIn(url, typed) {
  const { shop, token, name } = typed.includes(".") ? await useToken(url, typed) : await useCode(url, typed);
  new Uploader(await openOutbox(shop), { url, token }); // This throws if the address cannot be used.
  localStorage.setItem("shops", JSON.stringify([...knownShops().filter(({ owner }) => owner !== shop.owner), shop]));
  localStorage.setItem("address", url);
  // The shop is kept with the token, so that the till starts with no network.
  localStorage.setItem("session", JSON.stringify({ shop, url, token, name, since: Date.now() }));
}

/** @type {(url: string, token: string) => Promise<Omit<Session, "url">>} */
async function useToken(url, token) {
  return { shop: (await identityOf(token)) ?? (await askIdentity({ url, token })), token };
}

/** @type {(url: string, code: string) => Promise<Omit<Session, "url">>} */
async function useCode(url, code) {
  let token = "";
  const { sub, ...shop } = await pair(code, { url, store: { load: () => token, save: (paired) => void (token = paired) } });
  return { shop, token, name: sub };
}

/**
 * Gives a session's token, and keeps the renewed one in its place.
 * @param {Session} session
 */
export function tokensOf({ shop, url }) {
  const own = () => {
    const session = currentSession();
    return session?.shop.owner === shop.owner ? session : null;
  };
  const save = (/** @type {string} */ token) => localStorage.setItem("session", JSON.stringify({ ...own(), token }));
  return storedToken({ url, store: { load: () => own()?.token, save } });
}

export function signOut() {
  localStorage.removeItem("session");
}

/** Loads the page again when another tab signs in or out. */
export function followOtherTabs() {
  const signedIn = () => JSON.stringify({ ...currentSession(), token: "" }); // A renewal must not reload a page in mid-sale.
  const loadedWith = signedIn();
  const check = () => {
    if (signedIn() !== loadedWith) location.reload();
  };
  addEventListener("storage", check);
  document.addEventListener("visibilitychange", check); // A suspended tab gets no storage event.
}
