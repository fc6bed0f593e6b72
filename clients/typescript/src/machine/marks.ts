// A mark names a point in the service's history. If the service no longer holds one, it has been restored from a backup.

import type { Answer } from "./judge.js";
import type { Machine, State } from "./state.js";

/** The most that a request may name. */
const MAX_MARKS = 16;
/** No service holds this mark, so naming it has every kept row sent again. */
const NO_MARK = "none";

/** Returns the marks that a request names. `kept` counts the confirmed rows that are not yet pruned. */
export function marksToName(state: State, kept: number): string[] {
  return state.marks.length === 0 && kept > 0 ? [NO_MARK] : [...state.marks];
}

/** Takes in the answer about the marks that a request named. Returns true if the service has been restored. */
export function noteAnswer(state: State, now: number, named: string[], answer: Answer): boolean {
  // This keeps any mark that another process has added since the request left.
  state.marks = state.marks.filter((mark) => !named.includes(mark));
  addMark(state, answer.mark);
  state.checkedAt = now;
  state.askSoon = false;
  if (answer.lost) state.reported = null;
  else state.vouchedAt = answer.time;
  return answer.lost;
}

/** Records that rows were confirmed with no mark, so that they are sent again once the service gives one. */
export function noteUnmarked(state: State): void {
  addMark(state, NO_MARK);
}

function addMark(state: State, mark: string): void {
  if (!state.marks.includes(mark)) state.marks.push(mark);
  if (state.marks.length > MAX_MARKS) state.marks = [NO_MARK];
}

/** The latest times of a row that may be pruned. Both clocks must agree, so that one wrong clock prunes nothing early. */
export interface PruneLimits {
  sentAt: number;
  confirmedAt: number;
}

export function pruneLimits({ rules, state }: Machine, now: number): PruneLimits {
  return { sentAt: now - rules.keepSent, confirmedAt: state.vouchedAt - rules.keepSent };
}
