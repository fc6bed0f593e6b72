import type { Kind } from "../row/kinds.js";
import type { Rules } from "./rules.js";

/** The rules, and the state that they work on. The functions of this folder change the state, and their caller stores it. */
export interface Machine {
  rules: Rules;
  state: State;
}

/** All that the uploader remembers. Losing it loses no row. */
export interface State {
  /** The highest key that may be sent. Later rows are arrivals, which wait for company. */
  admitted: number;
  /** By kind. Read one with `laneOf`. */
  lanes: Record<string, Lane>;
  /** The kind that was last uploaded. The next by name goes first among equals. */
  turn: Kind;
  hold: QueueHold | null;
  /** True after a full batch has passed. One failure is then forgiven. */
  grace: boolean;
  /** The batch size that the link has been found to carry, or 0 for the largest. */
  batchBytes: number;
  quickBatches: number;
  /** Points in the service's history that cover every confirmed row. */
  marks: string[];
  /** When the service last answered about them. */
  checkedAt: number;
  /** The service's own clock when it last said that it holds them. */
  vouchedAt: number;
  askSoon: boolean;
  /** Counts the uploads that were answered "lost" since a lane last got to its end. */
  losses: number;
  ask: Chore;
  /** The last device report that was delivered. */
  reported: Reported | null;
  report: Chore;
  /** The device's date when records were last uploaded. A new one makes a report due. */
  day: string;
}

/** What a device report said, as far as a change to it makes another due. */
export interface Reported {
  /** When the rows were counted. */
  at: number;
  pending: number;
  /** The stuck counts by code. */
  reasons: Record<string, number>;
  discards: number;
  /** For each kind of record with unsent rows from before `at`, its least age time. */
  since: Record<string, number>;
}

/** The state of one kind of row. Each kind has its own route, which can fail while the others work. */
export interface Lane {
  failures: number;
  /** True if the lane's last upload passed. */
  proven: boolean;
  /** True if rows have been admitted since the queue was last held. */
  fresh: boolean;
  /** Where the search for the next probe starts. */
  afterKey: number;
  afterRun: string;
  /** The lane's waiting rows up to a key show as stuck. `locked` is true if that is for the token. */
  stuck: { through: number; locked: boolean; code: string; message: string } | null;
  /** Keeps this kind alone back, because the service does not know it. */
  pause: { at: number; wait: number } | null;
}

/** Keeps the whole queue back after a failure, and lets one request through each time that its wait is over. */
export interface QueueHold {
  at: number;
  random: number;
  retryAfter: number;
  /** True if the next upload is to be a single row. */
  probe: boolean;
  /** True if only `retryAfter` is left to wait for. */
  woken: boolean;
  /** True if the service itself refused the request. `locked` is true if that was for the token. */
  refused: boolean;
  locked: boolean;
  code: string;
  message: string;
}

/** Spaces out the requests that carry no rows. */
export interface Chore {
  at: number;
  wait: number;
  failures: number;
}

/** What the machine knows of a waiting row. */
export interface WaitingRow {
  /** Grows with each row added, and is never reused. */
  key: number;
  kind: Kind;
  id: string;
  runId: string;
  seq: number | null;
  bytes: number;
  finishes: boolean;
  queuedAt: number;
  attempts: number;
  /** Limits the row's batch to the largest, halved so many times. Rows with fewer halvings go first. */
  halvings: number;
  /** True if a request with the row may have reached the service, which has not rejected the row by name since. */
  mayBeHeld: boolean;
}

/** A list with at least one item. */
export type Some<T> = [T, ...T[]];

export function hasSome<T>(items: T[]): items is Some<T> {
  return items.length > 0;
}

export function totalBytes(rows: WaitingRow[]): number {
  return rows.reduce((sum, row) => sum + row.bytes, 0);
}

export function newLane(): Lane {
  return { failures: 0, proven: false, fresh: false, afterKey: 0, afterRun: "", stuck: null, pause: null };
}

/** Returns a kind's lane, and makes it if there is none. */
export function laneOf({ lanes }: State, kind: Kind): Lane {
  // A kind may be called "constructor".
  return (Object.hasOwn(lanes, kind) ? lanes[kind] : undefined) ?? (lanes[kind] = newLane());
}

export function newState(): State {
  return {
    admitted: 0,
    lanes: {},
    turn: "",
    hold: null,
    grace: false,
    batchBytes: 0,
    quickBatches: 0,
    marks: [],
    checkedAt: 0,
    vouchedAt: 0,
    askSoon: false,
    losses: 0,
    ask: { at: 0, wait: 0, failures: 0 },
    reported: null,
    report: { at: 0, wait: 0, failures: 0 },
    day: "",
  };
}
