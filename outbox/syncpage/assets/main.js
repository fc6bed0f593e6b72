import * as api from "./api.js";
import { Card, runCard } from "./card.js";
import { find, ignoreStrayTaps, part, press, write } from "./dom.js";
import { List } from "./list.js";
import { aboutResend, aboutRetryAll, aboutWake, Outcome } from "./outcome.js";
import { showDamage, showStatus, showUnknown, whyNonePending } from "./status.js";

const refreshEveryMs = 1000;
// A slow refresh, as of huge rows on a slow till, is followed by a longer rest.
const restPerWork = 4;

const dialog = find(document, "dialog", HTMLDialogElement);
const searchField = find(document, "#find-row input", HTMLInputElement);
const outcomes = {
  dialog: new Outcome(dialog, refresh),
  queue: new Outcome(part(document, "#queue"), refresh),
  trace: new Outcome(part(document, "#trace"), refresh),
};
const stuck = new List("Nothing is stuck.", (cursor) => api.rows("stuck", cursor), (row) => new Card(row.key, outcomes.dialog), refresh);
dialog.append(stuck.element);

/**
 * @typedef {object} Screen
 * @property {"queue" | "runs" | "trace"} name The id of its section.
 * @property {string} [tab] The queue's tab.
 * @property {List<api.Row> | List<api.Run>} list
 */

/** @type {Screen | undefined} */
let shown;
/** @type {api.Hold | undefined} As of the last refresh. */
let hold;
let refreshing = Promise.resolve();

/** Refreshes take turns, so that an old answer never overwrites a newer one. */
function refresh() {
  refreshing = refreshing.then(async () => {
    let trouble = "";
    try {
      await load();
    } catch (error) {
      trouble = `What you see may be out of date: ${api.describe(error)}.`;
      showUnknown();
    }
    write(dialog, ".lost", trouble);
    write(document, "main .lost", trouble);
  });
  return refreshing;
}

async function load() {
  const status = await api.status();
  showDamage(status.damaged);
  if (status.damaged) return dialog.close();
  hold = status.hold;
  showStatus(status);
  if (shown?.tab === "pending") write(shown.list.element, ".empty", whyNonePending(status));
  await (dialog.open ? stuck : shown?.list)?.refresh();
  for (const outcome of Object.values(outcomes)) await outcome.update(status);
}

/** @param {URLSearchParams} place What the address has after its #. @returns {Screen} */
function screenAt(place) {
  /** @type {(empty: string, load: (cursor: number) => Promise<api.Listing<api.Row>>, outcome?: Outcome) => List<api.Row>} */
  const rows = (empty, load, outcome) => new List(empty, load, (row) => new Card(row.key, outcome), refresh);
  const [run, id, state] = [place.get("run"), place.get("find"), place.get("state")];
  if (run !== null) return { name: "trace", list: rows("This device holds no event of this run.", (cursor) => api.trace(run, cursor)) };
  if (place.has("runs")) return { name: "runs", list: new List("This device holds no runs.", api.runs, runCard, refresh) };
  if (id) {
    const none = `No number or id on this device begins with “${id}”. Sent items are kept only for a while.`;
    return { name: "queue", list: rows(none, () => api.search(id), outcomes.queue) };
  }
  if (state === "decided") {
    return { name: "queue", tab: state, list: rows("Nothing on this device was corrected, treated as sent or discarded.", api.decided) };
  }
  const tab = state === "sent" || state === "discarded" ? state : "pending";
  return { name: "queue", tab, list: rows(`No ${tab} items on this device.`, (cursor) => api.rows(tab, cursor)) };
}

/** Shows the screen that the address names. */
function route() {
  const place = new URLSearchParams(location.hash.slice(1));
  const previous = shown;
  previous?.list.element.remove();
  shown = screenAt(place);
  const section = part(document, `#${shown.name}`);
  section.append(shown.list.element);
  write(document, "#run-id", place.get("run") ?? "");
  searchField.value = place.get("find") ?? "";
  for (const other of document.querySelectorAll("section")) other.hidden = other !== section;
  for (const outcome of Object.values(outcomes)) outcome.clear();
  const current = shown.name === "queue" ? `#to-queue, [data-state="${shown.tab}"]` : "#to-runs";
  for (const link of document.querySelectorAll("nav a")) {
    if (link.matches(current)) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  if (previous && previous.name !== shown.name) part(section, "h1").focus();
}

/** The dialog has an entry of its own in the browser's history, so that Back closes it. */
function followHistory() {
  if (!history.state?.dialog) dialog.close();
  else if (!dialog.open) dialog.showModal();
  for (const outcome of Object.values(outcomes)) outcome.clear();
  refresh();
}

part(document, "#badge").onclick = part(document, "#stuck-tile").onclick = () => {
  history.pushState({ dialog: true }, "");
  followHistory();
};
part(dialog, "#close").onclick = () => dialog.close();
dialog.onclose = () => history.state?.dialog && !dialog.open && history.back();
addEventListener("popstate", followHistory);

outcomes.dialog.attach(part(dialog, "#retry-all"), async () => aboutRetryAll((await api.act({ do: "retry-all" })).rows));
outcomes.trace.attach(part(document, "#resend"), async () => {
  const run = part(document, "#run-id").textContent ?? "";
  return aboutResend(run, await api.act({ do: "resend", run }));
});
outcomes.queue.attach(part(document, "#wake"), async () => {
  const before = hold;
  await api.act({ do: "wake" });
  return aboutWake(before);
});

const salvage = part(document, "#salvage");
const salvaged = part(document, "#salvaged");
salvage.onclick = () => press(salvage, part(document, "#damaged .failure"), async () => {
  write(salvaged, "pre", (await api.act({ do: "salvage" })).report ?? "");
  salvaged.hidden = false;
  part(salvaged, "h2").focus();
  await refresh();
});
part(salvaged, "button").onclick = () => { salvaged.hidden = true; };

for (const [form, name] of [["#find-run", "run"], ["#find-row", "find"]]) {
  part(document, form).onsubmit = (event) => {
    event.preventDefault();
    location.hash = `${new URLSearchParams({ [name]: find(document, `${form} input`, HTMLInputElement).value.trim() })}`;
  };
}
addEventListener("hashchange", () => {
  route();
  refresh();
});
document.addEventListener("visibilitychange", refresh);

async function keepFresh() {
  const began = performance.now();
  if (!document.hidden) await refresh();
  setTimeout(keepFresh, Math.max(refreshEveryMs, restPerWork * Math.min(performance.now() - began, 2 * refreshEveryMs)));
}

ignoreStrayTaps();
route();
if (history.state?.dialog) dialog.showModal(); // The page was reloaded with it open.
keepFresh();
