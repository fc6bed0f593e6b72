// Tells the service the browser's time zone, and lists the zones that a viewer can choose.

const COOKIE = "counterfoil-browser-zone";
const COOKIE_SECONDS = 400 * 24 * 60 * 60;

/** Stores the browser's zone in a cookie, and reloads a page that was drawn without it. */
export function reportZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const stored = () => document.cookie.split("; ").includes(`${COOKIE}=${zone}`);
  if (stored()) return;
  document.cookie = `${COOKIE}=${zone}; path=/; max-age=${COOKIE_SECONDS}; samesite=lax`;
  const shown = document.getElementById("zone")?.dataset;
  const drawnInAnotherZone = shown !== undefined && shown.chosen === undefined && shown.zone !== zone;
  if (drawnInAnotherZone && stored() && document.body.dataset.here) location.reload();
}

/** Fills the suggestions of the footer's field when it is first used. */
export function suggestZones() {
  document.getElementById("zone")?.addEventListener("focusin", () => {
    const names = new Set(["UTC", ...Intl.supportedValuesOf("timeZone")]);
    document.getElementById("zones")?.append(...[...names].map((name) => new Option(name)));
  }, { once: true });
}
