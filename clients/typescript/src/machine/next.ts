// Chooses what the uploader does next.

import { foldId, type Kind } from "../row/kinds.js";
import type { Action, Send, View } from "./actions.js";
import { nextChore } from "./chores.js";
import { marksToName } from "./marks.js";
import { backoff, DAY, left, lingerOf, MAX_BATCH_BYTES, rowsAfter } from "./rules.js";
import { hasSome, laneOf, type Machine, type Some, type State, totalBytes, type WaitingRow } from "./state.js";

/** Begins a pass. If the arrivals have waited long enough for company, every row up to the newest key may be sent. */
export function admit(machine: Machine, now: number, arrivals: WaitingRow[], newestKey: number): void {
  if (companyWait(machine, now, arrivals) > 0) return;
  const { state } = machine;
  for (const row of arrivals) {
    // The next probe is a new row, since an old one may be what fails.
    const lane = laneOf(state, row.kind);
    lane.fresh = true;
    lane.afterKey = state.admitted;
    lane.afterRun = "";
  }
  state.admitted = newestKey;
}

/** Returns how much longer the arrivals wait for other rows to share their request. */
function companyWait({ rules, state }: Machine, now: number, arrivals: WaitingRow[]): number {
  if (!hasSome(arrivals)) return DAY;
  const urgent = arrivals.some((row) => row.kind !== "event" || row.finishes);
  if (urgent || arrivals.length >= rules.batchRows || totalBytes(arrivals) >= batchSize(state)) return 0;
  return Math.min(...arrivals.map((row) => left(row.queuedAt, lingerOf(rules, row.seq ?? 0), now)));
}

/** Returns what to do now. It changes nothing. */
export function next(machine: Machine, now: number, view: View): Action {
  const { state } = machine;
  const holdWaits: number[] = [];
  let held = false;
  let chosen: Some<WaitingRow> | undefined;
  const kinds = [...view.windows.keys()].sort();
  for (const kind of [...kinds.filter((kind) => kind > state.turn), ...kinds.filter((kind) => kind <= state.turn)]) {
    const rows = view.windows.get(kind) ?? [];
    if (!hasSome(rows)) continue;
    const { pause, failures } = laneOf(state, kind);
    const queueWait = holdWait(state, now, kind);
    const wait = Math.max(queueWait, pause ? left(pause.at, pause.wait, now) : 0);
    held ||= queueWait > 0;
    if (wait > 0) holdWaits.push(wait);
    else if (!chosen || failures < laneOf(state, chosen[0].kind).failures) chosen = rows;
  }
  if (chosen) return upload(machine, chosen, view);

  const chore = nextChore(machine, now, view, held);
  if (chore.verb !== "wait") return chore;
  return { verb: "wait", wait: Math.min(DAY, ...holdWaits, chore.wait, companyWait(machine, now, view.arrivals), view.nextDue) };
}

/** Returns how much longer the hold keeps a kind back. */
export function holdWait(state: State, now: number, kind: Kind): number {
  const { hold } = state;
  if (!hold) return 0;
  const lane = laneOf(state, kind);
  const wait = hold.woken ? 0 : backoff(lane.fresh ? 1 : lane.failures, hold.random);
  return left(hold.at, Math.max(wait, hold.retryAfter), now);
}

/** Reports whether a kind's next upload is a probe. */
export function isProbing(state: State, kind: Kind): boolean {
  return laneOf(state, kind).failures > 0 || state.hold?.probe === true;
}

function upload(machine: Machine, window: Some<WaitingRow>, view: View): Send {
  const { rules, state } = machine;
  const { kind } = window[0];
  const probe = isProbing(state, kind);
  const rows: Some<WaitingRow> = probe ? [view.probes.get(kind) ?? leastTried(window)] : fillBatch(machine, window);
  const full = !probe && (rows.length < window.length || rows.length === rules.batchRows);
  return { verb: "send", rows, probe, full, marks: marksToName(state, view.kept) };
}

function leastTried(rows: Some<WaitingRow>): WaitingRow {
  return rows.reduce((least, row) => (row.attempts < least.attempts ? row : least));
}

/** Returns the longest start of a window that can be one batch. */
function fillBatch({ rules, state }: Machine, window: Some<WaitingRow>): Some<WaitingRow> {
  const [first] = window;
  const batch: Some<WaitingRow> = [first];
  // An acknowledgment names rows by id alone, so two with one id cannot share it.
  const ids = new Set([foldId(first.kind, first.id)]);
  let bytes = first.bytes;
  for (const row of window.slice(1, rowsAfter(rules, first.halvings))) {
    const id = foldId(row.kind, row.id);
    bytes += row.bytes;
    if (bytes > batchSize(state) || ids.has(id) || row.halvings !== first.halvings) break;
    ids.add(id);
    batch.push(row);
  }
  return batch;
}

function batchSize(state: State): number {
  return state.batchBytes || MAX_BATCH_BYTES;
}
