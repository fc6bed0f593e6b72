// Takes in the reply to an upload.

import type { Kind } from "../row/kinds.js";
import type { Send } from "./actions.js";
import { forgiveChores } from "./chores.js";
import { type Fate, isRefusal, type Outcome, type Reply } from "./judge.js";
import { noteAnswer, noteUnmarked } from "./marks.js";
import { backoff, halve, MAX_BATCH_BYTES, pauseFor, type Rules, STUCK_AFTER } from "./rules.js";
import { laneOf, type Machine, newLane, type State, totalBytes, type WaitingRow } from "./state.js";

/** The smallest batch whose failure lowers the batch size. Below it the round trip, and not the size, takes the time. */
const MIN_SHRINK_BYTES = 16 << 10;
/** So many quick, full batches double the batch size. */
const GROW_AFTER = 32;
/** So many restores may interrupt one resending before it is slowed down. */
const FREE_LOSSES = 2;

/** An upload, and all that came of it. */
export interface Exchange {
  sent: Send;
  reply: Reply;
  outcome: Outcome;
  now: number;
  /** A fresh draw, below RANDOM_RANGE. */
  random: number;
  /** Gives the date of a moment in the device's zone. */
  dateOf: (time: number) => string;
  /** False if the request never left, because the service did not say whose token it is. */
  hasLeft: boolean;
  /** The kinds that have waiting rows. */
  waiting: Kind[];
}

/** How an upload leaves one of its rows. */
export interface Update {
  /** The row as it was before the request left. */
  row: WaitingRow;
  fate: Fate;
  attempts: number;
  halvings: number;
  mayBeHeld: boolean;
  /** Null unless the row is set aside. */
  dueAt: number | null;
  /** The service's clock, if the reply gave it. */
  confirmedAt: number | null;
}

/** What the caller stores, in one transaction with the state. */
export interface Settlement {
  /** True if every kept row must be queued again, before the updates are applied. */
  restored: boolean;
  updates: Update[];
  /** True if the upload showed that the service works. */
  passed: boolean;
  /** The failure that now holds the queue, if this upload met one. */
  heldBy: Fate | undefined;
}

export function settle(machine: Machine, exchange: Exchange): Settlement {
  const { state } = machine;
  const { sent, reply, outcome, now, random } = exchange;
  const [head] = sent.rows;
  const fates = sent.rows.map((row) => outcome.fateOf(row.id));
  const failure = fates.find((fate) => fate.verdict !== "park");
  const passed = outcome.acknowledged && (!failure || fates.some((fate) => fate.verdict === "sent"));
  const restored = outcome.answer !== undefined && noteAnswer(state, now, sent.marks, outcome.answer);
  if (!outcome.answer && fates.some((fate) => fate.verdict === "sent")) noteUnmarked(state);
  state.turn = head.kind;

  const isUnknownKind = failure?.verdict === "refused" && failure.code === "unknown_kind";
  let blamed = false;
  let heldBy: Fate | undefined;
  if (passed) {
    endHold(machine, exchange);
    noteDay(state, exchange);
    paceResending(state, exchange, restored);
  } else if (!failure || failure.verdict === "split") {
    shrink(state, sent); // The reply is a 413.
  } else {
    const lane = laneOf(state, head.kind);
    const last = sent.rows.at(-1) ?? head;
    blamed = lane.proven && !sent.probe && head.attempts >= 1 && rowsCanCause(failure, reply.status);
    lane.proven = false;
    lane.afterKey = last.key;
    lane.afterRun = last.runId;
    if (isUnknownKind) pauseLane(state, exchange, failure);
    else if (!blamed) heldBy = failure;
    else if (timedOut(reply)) shrink(state, sent);
  }

  const retryAfter = pauseFor(reply.retryAfter, random);
  if (heldBy) {
    holdQueue(state, exchange, heldBy);
  } else if (retryAfter > 0 && !isUnknownKind) {
    const reason = { code: "busy", message: "the last reply asked for a pause" };
    state.hold = { at: now, random, retryAfter, woken: true, probe: false, refused: false, locked: false, ...reason };
  }
  return { restored, passed, heldBy, updates: sent.rows.map((row) => update(machine.rules, exchange, row, passed || blamed)) };
}

/** Reports whether a failure could be due to what a batch holds. */
function rowsCanCause(failure: Fate, status: number): boolean {
  return status !== 429 && (!isRefusal(failure) || status === 400);
}

function timedOut(reply: Reply): boolean {
  return reply.timedOut === true || reply.status === 408;
}

/** Handles an upload that passed: it ends the hold, and lets the batch size grow. */
function endHold({ rules, state }: Machine, { sent, reply }: Exchange): void {
  if (state.hold?.refused) state.lanes = {}; // The refusal was counted against every lane.
  if (state.hold) forgiveChores(state);
  state.lanes[sent.rows[0].kind] = { ...newLane(), proven: true };
  state.hold = null;
  state.grace = sent.full;
  // A batch that took under a third of the timeout would fit it at twice the size.
  if (state.batchBytes > 0 && sent.full && 3 * reply.took < rules.requestTimeout) state.quickBatches++;
  if (state.quickBatches >= GROW_AFTER) {
    state.quickBatches = 0;
    state.batchBytes = 2 * state.batchBytes < MAX_BATCH_BYTES ? 2 * state.batchBytes : 0;
  }
}

/** Makes a report due with a day's first records, so that the service can call the day before complete. */
function noteDay(state: State, { sent, outcome, now, dateOf }: Exchange): void {
  if (sent.rows[0].kind === "event" || !outcome.answer) return;
  const day = dateOf(Math.min(now, outcome.answer.time));
  if (day !== state.day) state.reported = null;
  state.day = day;
}

/** Follows an upload that passed. Without its pause, a service that answered "lost" every time would be sent the same rows without end. */
function paceResending(state: State, { sent, now, random }: Exchange, lost: boolean): void {
  if (lost) state.losses++;
  else if (!sent.full) state.losses = 0;
  if (lost && state.losses > FREE_LOSSES) {
    laneOf(state, sent.rows[0].kind).pause = { at: now, wait: backoff(state.losses - FREE_LOSSES, random) };
  }
}

/** Handles a kind that the service does not know. The other kinds go on. */
function pauseLane(state: State, { sent, reply, now, random }: Exchange, { code, message }: Fate): void {
  const lane = laneOf(state, sent.rows[0].kind);
  lane.failures++;
  lane.stuck = { through: state.admitted, locked: false, code, message };
  lane.pause = { at: now, wait: Math.max(backoff(lane.failures, random), pauseFor(reply.retryAfter, random)) };
}

/** Sets the batch size to half that of a batch that was too large for the link. Halved rows teach nothing, as one may be the cause. */
function shrink(state: State, { rows }: Send): void {
  const bytes = totalBytes(rows);
  if (bytes < MIN_SHRINK_BYTES || rows.length === 1 || rows[0].halvings > 0) return;
  state.batchBytes = Math.floor(bytes / 2);
  state.quickBatches = 0;
}

/** Handles a failure that is not blamed on the rows. */
function holdQueue(state: State, { sent, reply, now, random, waiting }: Exchange, failure: Fate): void {
  const { code, message } = failure;
  const refused = isRefusal(failure);
  const locked = failure.verdict === "await-token";
  const forgiven = state.grace && !refused && !timedOut(reply);
  const retryAfter = pauseFor(reply.retryAfter, random);
  state.grace = false;
  state.hold = { at: now, random, retryAfter, probe: !forgiven, woken: false, refused, locked, code, message };
  for (const lane of Object.values(state.lanes)) lane.fresh = false;
  if (forgiven) return;
  for (const kind of refused ? waiting : [sent.rows[0].kind]) {
    const lane = laneOf(state, kind);
    lane.failures++;
    if (refused || lane.stuck || lane.failures >= STUCK_AFTER) lane.stuck = { through: state.admitted, locked, code, message };
  }
}

/** Applies a row's fate. `atFault` is true if the service was working when the row failed. */
function update(rules: Rules, { sent, reply, outcome, now, random, hasLeft }: Exchange, row: WaitingRow, atFault: boolean): Update {
  const fate = outcome.fateOf(row.id);
  const halved = halve(rules, sent.rows.length);
  const unchanged: Update = {
    row,
    fate,
    attempts: row.attempts,
    halvings: row.halvings,
    mayBeHeld: row.mayBeHeld,
    dueAt: null,
    confirmedAt: outcome.answer?.time ?? null,
  };
  if (fate.verdict === "split") return { ...unchanged, halvings: halved };

  const tried = { ...unchanged, attempts: row.attempts + 1 };
  // A refusal of the whole request stores nothing, and says nothing of earlier requests.
  const mayBeStored = fate.verdict === "again" || (isRefusal(fate) && reply.mayBeRepeat === true);
  if (hasLeft && (outcome.acknowledged || mayBeStored)) tried.mayBeHeld = fate.verdict !== "park";
  if (fate.verdict === "sent" || fate.verdict === "park") return tried;

  const alone = sent.rows.length === 1;
  const dueAt = now + backoff(tried.attempts, random);
  if (!atFault && !(alone && row.halvings >= halved)) return tried; // The hold paces it.
  if (alone) return { ...tried, halvings: halved, dueAt };
  // The halves go at once, and the sound one shows that the service still works.
  if (!outcome.acknowledged) return { ...tried, halvings: halved };
  // The service answers for each row, so halving would find nothing out. One halving puts the row behind the others.
  return { ...tried, halvings: Math.max(row.halvings, tried.attempts >= 2 ? 1 : 0), dueAt };
}
