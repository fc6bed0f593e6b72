// Keeps the element with the id "region" up to date, by asking for the page again.

import { restoreDrafts } from "./drafts.js";
import { patch } from "./patch.js";
import { fromOtherSession, root } from "./session.js";

const QUICKEST_MS = 3000;
const SLOWEST_MS = 15000; // A page that nothing changes asks less and less often.
const REST_PER_WORK = 20; // A costly search is repeated at most this share of the time.
const TIMEOUT_MS = 30000;
const LABELS = { live: "Live", paused: "Paused", failing: "Reconnecting" };

const region = document.getElementById("region");
let lastSent = region?.innerHTML; // The region as the service last sent it.

/**
 * Fetches a page. Its status is left to the caller, since a refusal is a page too.
 * @param {string} url
 * @param {RequestInit} [options]
 */
export async function fetchPage(url, options) {
  const reply = await fetch(url, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
  return { reply, page: new DOMParser().parseFromString(await reply.text(), "text/html") };
}

/**
 * Writes the console's true address wherever the service could only guess it.
 * @param {Element} container
 */
function fillOrigins(container) {
  for (const origin of container.querySelectorAll("[data-origin]")) origin.textContent = root.href.slice(0, -1);
}

/**
 * @param {HTMLElement} shown
 * @param {HTMLElement} fresh
 */
function show(shown, fresh) {
  fillOrigins(fresh);
  for (const element of fresh.querySelectorAll("tr[id], article[id], details[id]")) {
    const old = document.getElementById(element.id);
    if (!old) element.classList.add("arrived");
    else if (old instanceof HTMLDetailsElement) element.toggleAttribute("open", old.open);
  }
  patch(shown, fresh);
  restoreDrafts(shown);
}

/**
 * Sums up what a page says outside its region: its subject and its time zone.
 * If either has changed, a fresh region under the old heading would mislead.
 * @param {Document} page
 */
function frameOf(page) {
  return `${page.title} ${page.getElementById("zone")?.dataset.zone}`;
}

/**
 * Asks for the page once, and shows its region.
 * @returns {Promise<"changed" | "same" | "ended" | "failed">} "ended" means that the page expects no more changes.
 */
export async function refresh() {
  if (!region) return "ended";
  const answer = await fetchPage(location.href).catch(() => null);
  if (!answer) return "failed";
  const fresh = answer.page.getElementById("region");
  if (fromOtherSession(answer.page) || (fresh && frameOf(answer.page) !== frameOf(document))) {
    location.reload();
    return "ended";
  }
  if (!fresh) return "failed";
  const changed = fresh.innerHTML !== lastSent;
  if (changed) {
    lastSent = fresh.innerHTML;
    show(region, fresh);
  }
  if (!answer.page.getElementById("live")) return "ended";
  return changed ? "changed" : "same";
}

/** Refreshes again and again, for as long as the page has a Live button. */
export async function follow() {
  fillOrigins(document.body);
  const button = document.getElementById("live");
  if (!button) return;
  let paused = false;
  const say = (/** @type {keyof typeof LABELS} */ state) => {
    button.dataset.state = state;
    button.textContent = LABELS[state];
  };
  button.hidden = false;
  button.addEventListener("click", () => {
    paused = !paused;
    say(paused ? "paused" : "live");
  });

  for (let wait = QUICKEST_MS; !button.hidden;) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    if (paused || document.hidden) {
      wait = QUICKEST_MS;
      continue;
    }
    const began = performance.now();
    const result = await refresh();
    const rest = Math.min(REST_PER_WORK * (performance.now() - began), 4 * SLOWEST_MS);
    wait = Math.max(rest, result === "changed" ? QUICKEST_MS : Math.min(wait * 1.2, SLOWEST_MS));
    if (!paused) say(result === "failed" ? "failing" : "live");
    button.hidden = result === "ended";
  }
}
