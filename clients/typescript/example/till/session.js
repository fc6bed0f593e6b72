// Who is signed in. A real till has the address built in, and gets its tokens from its own sign-in.

import { askIdentity, identityOf, Outbox, Uploader } from "counterfoil-outbox";
import { indexedDbStorage } from "counterfoil-outbox/browser";

/** @typedef {import("counterfoil-outbox").Identity} Shop */
/** @typedef {{ shop: Shop, url: string, token: string }} Session */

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

/** @type {(url: string, token: string) => Promise<void>} */
export async function signIn(url, token) {
  // The shop is kept with the token, so that the till starts with no network.
  const shop = (await identityOf(token)) ?? (await askIdentity({ url, token }));
  new Uploader(await openOutbox(shop), { url, token }); // This throws if the address cannot be used.
  localStorage.setItem("shops", JSON.stringify([...knownShops().filter(({ owner }) => owner !== shop.owner), shop]));
  localStorage.setItem("address", url);
  localStorage.setItem("session", JSON.stringify({ shop, url, token }));
}

export function signOut() {
  localStorage.removeItem("session");
}

/** Loads the page again when another tab signs in or out. */
export function followOtherTabs() {
  const loadedWith = localStorage.getItem("session");
  const check = () => {
    if (localStorage.getItem("session") !== loadedWith) location.reload();
  };
  addEventListener("storage", check);
  document.addEventListener("visibilitychange", check); // A suspended tab gets no storage event.
}
