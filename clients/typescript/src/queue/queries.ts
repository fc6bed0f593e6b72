// What the app's screens read.

import { explain, type Failure } from "../failure.js";
import type { Kind } from "../row/kinds.js";
import type { Standing } from "../machine/actions.js";
import { holdWait } from "../machine/next.js";
import { type Lane, laneOf, type State } from "../machine/state.js";
import { ageTime, type Group, groupOf, lastNumber, prefix, type RowRecord, sortable } from "./record.js";
import type { Tables } from "./tables.js";

/** How many rows or runs a list has, unless the app gives a limit. */
export const PAGE_ROWS = 100;

/** Where a row stands. The badge counts `stalled`, `locked` and `rejected` as stuck. */
export type RowState =
  /** Waiting for its turn. */
  | "pending"
  /** Stuck after a refusal or repeated failures. The uploader keeps trying. */
  | "stalled"
  /** Stuck because the token was refused, or is another owner's. It goes by itself once a token works. */
  | "locked"
  /** Stuck until a person acts. */
  | "rejected"
  /** The service has confirmed it. It is kept for 72 hours. */
  | "sent"
  /** A person decided that the service has it. It is never pruned. */
  | "marked"
  /** A person gave it up. It is never pruned. */
  | "discarded";

/** The numbers on the badge. */
export interface Counts {
  pending: number;
  stuck: number;
  /** Counts the confirmed rows that are still kept, and those that a person marked as sent. */
  sent: number;
  /** Is there if SQLite cannot read a part of the outbox. The numbers may then be too low, and `stuck` is at least 1. */
  damaged?: true;
}

/** A queued event or record, as it was when it was read. Times are milliseconds since 1970 by the device's clock. */
export interface Row {
  /** Names the row within its outbox. An id cannot, since an event's is unique only within its run. */
  key: number;
  kind: Kind;
  /** An event's `id`, or a record's `local_id`. */
  id: string;
  /** Null for a record. */
  runId: string | null;
  seq: number | null;
  state: RowState;
  /** Counts from when the row was last queued, retried or sent again. */
  attempts: number;
  /** Why it is stuck, or why its last attempt failed. */
  failure: Failure | null;
  queuedAt: number;
  /** When the service confirmed it. A discarded row has this if the confirmation came after the decision. */
  sentAt: number | null;
  /** False only if the service cannot hold the row. Warn before discarding a row for which it is true. */
  mayBeHeld: boolean;
  /** True if `Outbox.correct` would take the row under any id. Any other rejected row must keep its id. */
  correctable: boolean;
  /** The row's text. It is JSON, unless the row is damaged. */
  body: string;
}

/** What the outbox still holds of one run. */
export interface Run {
  runId: string;
  /** The key of its first row. */
  key: number;
  counts: Counts;
}

/** Why the whole queue is being kept back. */
export interface Hold {
  failure: Failure;
  /** When the next try is due, in milliseconds since 1970. */
  until: number;
}

/** Returns the trouble of a row's lane, if that is why the row is stuck. It is not stored with each row, as there may be a million. */
function laneTrouble(state: State, row: RowRecord): Lane["stuck"] {
  const { stuck } = laneOf(state, row.kind);
  return stuck && groupOf(row) === `waiting/${row.kind}` && row.key <= stuck.through ? stuck : null;
}

export function stateOf(state: State, row: RowRecord): RowState {
  if (row.state !== "waiting") return row.state === "parked" ? "rejected" : row.state;
  const trouble = laneTrouble(state, row);
  if (trouble?.locked) return "locked";
  return trouble || groupOf(row) === "stuck" ? "stalled" : "pending";
}

export function isStuck(state: RowState): boolean {
  return state === "stalled" || state === "locked" || state === "rejected";
}

/** Turns records into the rows that the app sees. */
export async function present(tables: Tables, records: RowRecord[]): Promise<Row[]> {
  return (await tables.withBodies(records)).map(({ row, body }) => {
    const { key, kind, id, seq, attempts, queuedAt, sentAt, mayBeHeld } = row;
    const state = stateOf(tables.state, row);
    const rejected = state === "rejected";
    const reason = laneTrouble(tables.state, row) ?? row;
    const failure = rejected || reason.code !== "" ? explain(reason, rejected) : null;
    const correctable = rejected && !mayBeHeld;
    return { key, kind, id, runId: row.runId || null, seq, state, attempts, failure, queuedAt, sentAt, mayBeHeld, correctable, body };
  });
}

/** Counts the rows that are stuck because their lane is. It reads only the keys of the rows added since the lane last failed. */
async function countStuckInLane(tables: Tables, kind: Kind): Promise<number> {
  const { stuck } = laneOf(tables.state, kind);
  if (!stuck) return 0;
  let count = tables.count(`waiting/${kind}`);
  for await (const keys of tables.keyPages({ prefix: prefix.group(`waiting/${kind}`), after: sortable(stuck.through) }))
    count -= keys.length;
  return count;
}

/** Returns the kinds that have pending or stuck rows, by name. */
export function unsentKinds(tables: Tables): Kind[] {
  return [...tables.countsOf("unsent").keys()];
}

/** Returns the kinds that have rows which the uploader is still trying. */
export async function waitingKinds(tables: Tables): Promise<Kind[]> {
  const kinds: Kind[] = [];
  for (const kind of unsentKinds(tables)) {
    const [row] = await tables.first(1, { prefix: prefix.queue(kind) });
    if (row) kinds.push(kind);
  }
  return kinds;
}

/** Counts the pending rows, and the stuck ones in all and by code. */
async function countUnsent(tables: Tables): Promise<Pick<Standing, "pending" | "stuck" | "reasons">> {
  const total = { pending: 0, stuck: tables.count("stuck"), reasons: tables.countsOf("reason") };
  for (const kind of unsentKinds(tables)) {
    const stuck = await countStuckInLane(tables, kind);
    const code = laneOf(tables.state, kind).stuck?.code ?? "";
    if (stuck > 0) total.reasons.set(code, (total.reasons.get(code) ?? 0) + stuck);
    total.stuck += stuck;
    total.pending += tables.count(`waiting/${kind}`) - stuck;
  }
  return total;
}

export async function counts(tables: Tables): Promise<Counts> {
  const { pending, stuck } = await countUnsent(tables);
  return { pending, stuck, sent: tables.count("sent") + tables.count("marked") };
}

/** Is reported for a damaged database, as one more stuck row of unknown kind and age. It stands for the rows that cannot be counted. */
export const DAMAGED_FILE = "damaged_file";

export async function standing(tables: Tables, isDamaged: boolean | undefined): Promise<Standing> {
  const oldest = new Map<Kind, number>();
  for (const kind of unsentKinds(tables)) {
    const [row] = await tables.first(1, { prefix: prefix.age(kind) });
    oldest.set(kind, row ? ageTime(row) : 0);
  }
  const unsent = await countUnsent(tables);
  if (isDamaged) {
    unsent.stuck++;
    unsent.reasons.set(DAMAGED_FILE, 1);
  }
  return { ...unsent, discards: tables.count("discarded"), oldest };
}

/** Returns the first rows after a key that are in a state, or in any of the stuck states. */
export async function rowsIn(tables: Tables, wanted: RowState | "stuck", after: number, limit: number): Promise<Row[]> {
  const isWanted = (state: RowState) => state === wanted || (wanted === "stuck" && isStuck(state));
  const found: RowRecord[][] = [];
  const search = async (start: string, from: number, through = tables.head.lastKey) => {
    const range = { prefix: start, after: sortable(Math.max(from, after)), before: sortable(through + 1) };
    found.push(await tables.first(limit, range, (row) => isWanted(stateOf(tables.state, row))));
  };
  const searchGroup = (group: Group, from = 0, through?: number) => search(prefix.group(group), from, through);

  if (wanted === "sent") await search(prefix.row, 0); // That group is in order of time.
  if (wanted === "marked" || wanted === "discarded") await searchGroup(wanted);
  if (isWanted("rejected") || isWanted("stalled")) await searchGroup("stuck");
  for (const kind of unsentKinds(tables)) {
    const { stuck } = laneOf(tables.state, kind);
    if (wanted === "pending") await searchGroup(`waiting/${kind}`, stuck?.through);
    if (stuck && isWanted(stuck.locked ? "locked" : "stalled")) await searchGroup(`waiting/${kind}`, 0, stuck.through);
  }
  const oldestFirst = found.flat().sort((a, b) => a.key - b.key);
  return present(tables, oldestFirst.slice(0, limit));
}

/** Returns the runs whose first row is before a key, the last to start first. It reads the key of every kept event. */
export async function runs(tables: Tables, before: number, limit: number): Promise<Run[]> {
  const firstKeys = new Map<string, number>();
  for await (const keys of tables.keyPages({ prefix: prefix.runs })) {
    for (const key of keys) {
      const runId = JSON.parse(key.slice(prefix.runs.length, key.lastIndexOf('"') + 1)) as string;
      firstKeys.set(runId, Math.min(firstKeys.get(runId) ?? Infinity, lastNumber(key)));
    }
  }
  const newestFirst = [...firstKeys].filter(([, key]) => key < before).sort((a, b) => b[1] - a[1]);
  const page: Run[] = [];
  for (const [runId, key] of newestFirst.slice(0, limit)) {
    const counts = { pending: 0, stuck: 0, sent: 0 };
    for await (const row of tables.scan({ prefix: prefix.run(runId) })) {
      const state = stateOf(tables.state, row);
      if (state === "pending") counts.pending++;
      else if (isStuck(state)) counts.stuck++;
      else if (state !== "discarded") counts.sent++;
    }
    page.push({ runId, key, counts });
  }
  return page;
}

export async function hold(tables: Tables, now: number): Promise<Hold | null> {
  const { state } = tables;
  const { hold } = state;
  if (!hold) return null;
  // The wait is taken from the hold's start, so that `until` stays the same from one reading to the next.
  const waits = (await waitingKinds(tables)).map((kind) => holdWait(state, hold.at, kind));
  if (waits.length === 0) return null;
  return { failure: explain(hold), until: now < hold.at ? now : hold.at + Math.min(...waits) };
}
