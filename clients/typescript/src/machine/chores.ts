// The two requests that carry no rows: the ask about marks, and the device report.

import type { Action, Standing, View } from "./actions.js";
import type { Answer } from "./judge.js";
import { marksToName, noteAnswer } from "./marks.js";
import { DAY, HOUR, left, MINUTE } from "./rules.js";
import type { Chore, Machine, Reported, State } from "./state.js";

/** The least time between two reports, or two asks. */
const CHORE_GAP = MINUTE;
/** A chore that fails waits so much longer each time, up to an hour. */
const CHORE_RETRY = 5 * MINUTE;

/** Makes the next pass look for a restore and report a change, however recently that was done. */
export function leave(state: State): void {
  state.askSoon = true;
  state.ask.wait = 0;
  state.report.wait = 0;
}

/** Returns the ask or the report that is due, or the wait until one is. `held` is true if the hold is keeping rows back. */
export function nextChore({ rules, state }: Machine, now: number, view: Standing & Pick<View, "kept">, held: boolean): Action {
  const { hold, reported } = state;
  const changed = reported ? hasChanged(reported, view) : rules.reports && [...view.oldest.keys()].some((kind) => kind !== "event");
  // A refused token would fail a chore too, and so would most outages. Once rows are stuck, the fault may be in those rows.
  if (held && (hold?.locked || (view.stuck === 0 && !changed))) return { verb: "wait", wait: DAY };

  const pause = hold ? left(hold.at, hold.retryAfter, now) : 0;
  const waitFor = (chore: Chore, own: number) => Math.max(pause, left(chore.at, chore.wait, now), own);
  let askWait = DAY;
  if (view.kept > 0) {
    askWait = waitFor(state.ask, state.askSoon ? 0 : left(state.checkedAt, Math.min(DAY, rules.keepSent), now));
  }
  let reportWait = DAY;
  if (rules.reports) reportWait = waitFor(state.report, reported && !changed ? left(reported.at, DAY, now) : 0);

  if (askWait === 0) return { verb: "ask", marks: marksToName(state, view.kept) };
  if (reportWait === 0) return { verb: "report" };
  return { verb: "wait", wait: Math.min(askWait, reportWait) };
}

/** Returns what a report says that is made at a moment. */
export function toReported({ pending, reasons, discards, oldest }: Standing, at: number): Reported {
  const since = [...oldest].filter(([kind, time]) => kind !== "event" && time < at);
  return { at, pending, reasons: Object.fromEntries(reasons), discards, since: Object.fromEntries(since) };
}

/** Reports whether the service would draw a wrong conclusion from the last report. A row that is newer than it changes nothing. */
function hasChanged(last: Reported, standing: Standing): boolean {
  const { pending, reasons, discards, since } = toReported(standing, last.at);
  return !isSame(reasons, last.reasons) || discards !== last.discards || !isSame(since, last.since) || (last.pending > 0 && pending === 0);
}

function isSame(a: Record<string, number>, b: Record<string, number>): boolean {
  return Object.keys(a).length === Object.keys(b).length && Object.entries(a).every(([name, number]) => b[name] === number);
}

/** Takes in the answer to an ask, if there was one. Returns true if the service has been restored. */
export function settleAsk(state: State, now: number, named: string[], answer: Answer | undefined): boolean {
  state.ask = afterChore(state.ask, now, answer !== undefined);
  return answer !== undefined && noteAnswer(state, now, named, answer);
}

/** Takes in the end of a report. `delivered` is what it said, or undefined if it failed. */
export function settleReport(state: State, now: number, delivered: Reported | undefined): void {
  state.report = afterChore(state.report, now, delivered !== undefined);
  if (delivered) state.reported = delivered;
}

/** Makes a report due at once, for a device that has taken a new id. */
export function reportAnew(state: State, now: number): void {
  state.reported = null;
  state.report = { at: now, wait: 0, failures: 0 };
}

/** Drops the waits that failures have added, once the service works again. */
export function forgiveChores(state: State): void {
  for (const chore of [state.ask, state.report]) {
    chore.wait = Math.min(chore.wait, CHORE_GAP);
    chore.failures = 0;
  }
}

function afterChore(chore: Chore, now: number, succeeded: boolean): Chore {
  const failures = succeeded ? 0 : chore.failures + 1;
  return { at: now, wait: succeeded ? CHORE_GAP : Math.min(failures * CHORE_RETRY, HOUR), failures };
}
