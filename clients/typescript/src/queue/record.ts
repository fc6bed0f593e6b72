// What is stored of a row, and the keys under which it is found.

import type { Facts } from "../row/entry.js";
import { foldId, type Kind } from "../row/kinds.js";
import { STUCK_AFTER } from "../machine/rules.js";
import type { WaitingRow } from "../machine/state.js";

/** How many lines of a row's history are kept, besides the decisions. */
const KEPT_NOTES = 20;
const DECISIONS: Note["type"][] = ["corrected", "marked-sent", "discarded"];

/** One line of a row's history. */
export interface Note {
  /** Milliseconds since 1970, by the device's clock. */
  at: number;
  type:
    /** An attempt that the service confirmed. */
    | "sent"
    /** An attempt that will be repeated. */
    | "failed"
    /** An attempt that left the row stuck. */
    | "rejected"
    /** Queued again, because the service lacked it or had been restored from a backup. */
    | "repaired"
    /** The service confirmed the row after a person had discarded or marked it, and so holds it all the same. */
    | "confirmed-late"
    /** The rest are what a person did. */
    | "retried"
    | "resent"
    | "corrected"
    | "marked-sent"
    | "discarded";
  /** The code of a failed attempt. */
  code?: string;
  /** A failed attempt's message, or the reason that a person gave. */
  detail?: string;
  /** The text that a correction replaced. */
  oldBody?: string;
}

/** All of a row but its text, which is stored apart because it is large and seldom read. */
export interface RowRecord extends Readonly<Facts>, Readonly<WaitingRow> {
  readonly state: "waiting" | "parked" | "sent" | "marked" | "discarded";
  readonly triedAt: number;
  readonly sentAt: number | null;
  /** The service's clock when it confirmed the row, or null if the reply did not say. */
  readonly confirmedAt: number | null;
  /** Null unless the row is set aside. */
  readonly dueAt: number | null;
  readonly repairs: number;
  /** Counts the requests that have left with the row. */
  readonly requests: number;
  /** Why the last attempt failed, or "". */
  readonly code: string;
  readonly message: string;
  readonly history: readonly Note[];
}

/** Each row is in one group. "stuck" has the rows that are stuck by themselves, and "waiting" has a kind's other waiting rows. */
export type Group = `waiting/${Kind}` | "stuck" | "sent" | "marked" | "discarded";

/** What the tally counts: each group, each kind's unsent rows, and the group "stuck" by code. */
export type Counter = Group | `unsent/${Kind}` | `reason/${string}`;

export function groupOf(row: RowRecord): Group {
  if (row.state === "waiting") return row.dueAt !== null && row.attempts >= STUCK_AFTER ? "stuck" : `waiting/${row.kind}`;
  return row.state === "parked" ? "stuck" : row.state;
}

export function countersOf(row: RowRecord): Counter[] {
  const group = groupOf(row);
  const counters: Counter[] = [group];
  if (isUnsent(row)) counters.push(`unsent/${row.kind}`);
  if (group === "stuck") counters.push(`reason/${row.code}`);
  return counters;
}

/** Returns the moment from which an unsent row leaves the service's figures in doubt, or 0 if that is unknown. */
export function ageTime(row: RowRecord): number {
  return row.kind === "event" ? row.queuedAt : Math.min(row.occurredAt ?? 0, row.queuedAt);
}

export function isUnsent(row: RowRecord): boolean {
  return row.state === "waiting" || row.state === "parked";
}

export function isDue(row: RowRecord, now: number): boolean {
  return row.dueAt === null || row.dueAt <= now || row.triedAt > now;
}

/** Returns the row with one more line of history, and without the lines that are too old. */
export function withNote(row: RowRecord, note: Note): RowRecord {
  const all = [...row.history, note];
  return { ...row, history: all.filter(({ type }, i) => i >= all.length - KEPT_NOTES || DECISIONS.includes(type)) };
}

/** Returns the row as stuck until a person acts, for a cause that the device has found. */
export function parked(row: RowRecord, now: number, code: string, message: string): RowRecord {
  const note: Note = { at: now, type: "rejected", code, detail: message };
  return withNote({ ...row, state: "parked", sentAt: null, confirmedAt: null, code, message }, note);
}

/** Spells a whole number so that text sorts as numbers do: a letter for its length, and its digits. Below 0 it is 0. */
export function sortable(number: number): string {
  const digits = String(Math.max(0, number));
  return String.fromCharCode(96 + digits.length) + digits;
}

/** Returns the number that ends a key. For an index entry, that is its row's key. */
export function lastNumber(key: string): number {
  return Number(key.slice(key.lastIndexOf("/") + 2));
}

/** The starts of keys. Users' text is quoted, so that no id can reach into another's range. */
export const prefix = {
  row: "row/",
  body: "body/",
  /** Is followed by a run's id. The value is its last `seq`. */
  openRun: "open/",
  steps: "step/",
  /** Is followed by a step's id. The value is when the step started. */
  step: (runId: string): string => `${prefix.steps}${JSON.stringify(runId)}/`,
  /** Is followed by the run's id. */
  id: (kind: Kind, id: string): string => `id/${kind}/${JSON.stringify(foldId(kind, id))}/`,
  idInRun: (row: Facts): string => `${prefix.id(row.kind, row.id)}${JSON.stringify(row.runId)}/`,
  corrections: "corrected/",
  /** Is a whole key. Its value is a text that a person has corrected, and it outlasts the row. */
  corrected: (row: Facts): string => `${prefix.corrections}${prefix.idInRun(row)}${row.checksum}`,
  runs: "run/",
  /** Is followed by `seq`. */
  run: (runId: string): string => `${prefix.runs}${JSON.stringify(runId)}/`,
  /** For the group "sent", it is followed by `confirmedAt`. */
  group: (group: Group): string => `group/${group}/`,
  /** Has the waiting rows, and is followed by `halvings`. */
  queue: (kind: Kind): string => `queue/${kind}/`,
  /** Has the rows that are set aside, and is followed by `dueAt`. */
  aside: "aside/",
  /** Has the unsent rows, and is followed by the age time. */
  age: (kind: Kind): string => `age/${kind}/`,
};

/** The starts of the keys that `indexKeys` makes. */
export const INDEXES = ["age/", prefix.aside, "group/", "id/", "queue/", prefix.runs];

/** Returns a row's index entries. Each is a key with an empty value, and ends with the row's own key. */
export function indexKeys(row: RowRecord): string[] {
  const by = (number: number | null) => `${sortable(number ?? 0)}/`;
  const starts = [prefix.idInRun(row), prefix.group(groupOf(row)) + (row.state === "sent" ? by(row.confirmedAt) : "")];
  if (row.runId !== "") starts.push(prefix.run(row.runId) + by(row.seq));
  if (isUnsent(row)) starts.push(prefix.age(row.kind) + by(ageTime(row)));
  if (row.state === "waiting") starts.push(prefix.queue(row.kind) + by(row.halvings));
  if (row.state === "waiting" && row.dueAt !== null) starts.push(prefix.aside + by(row.dueAt));
  return starts.map((start) => start + sortable(row.key));
}
