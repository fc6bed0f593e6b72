// What a person can do about a row.

import { conflict, twinOf } from "./append.js";
import { parseEntry } from "../row/entry.js";
import { notAllowed } from "../errors.js";
import { label } from "../row/kinds.js";
import { isStuck, stateOf } from "./queries.js";
import { requeued } from "./queue.js";
import { isUnsent, type Note, prefix, type RowRecord, withNote } from "./record.js";
import type { Tables } from "./tables.js";

/** What `Runs.resend` did, and what it could not do. */
export interface Resent {
  /** Counts the rows that will go again. */
  queued: number;
  /** Counts the rows that were left as they are, because they are stuck or discarded. */
  skipped: number;
  /** The ranges of `seq`, below the last one known, that the outbox no longer has. Both ends are included. */
  missing: [first: number, last: number][];
}

export async function retry(tables: Tables, key: number, now: number): Promise<void> {
  const row = await unsentRow(tables, key);
  tables.save(row, requeued(row, { at: now, type: "retried" }));
}

export async function correct(tables: Tables, key: number, input: string | object, why: string, now: number): Promise<void> {
  const row = await decidableRow(tables, key, why);
  if (row.state !== "parked") notAllowed(`${label(row)} has not been rejected, so the service may hold it as it is`);
  const entry = parseEntry(row.kind, input);
  const twin = await twinOf(tables, entry);
  if (twin && twin.key !== key) conflict(entry);
  if (!twin && row.mayBeHeld) notAllowed(`the service may hold ${label(row)} from an earlier attempt, so a correction must keep its id`);
  const oldBody = await tables.body(row);
  const note: Note = { at: now, type: "corrected", detail: why, oldBody };
  tables.set(prefix.corrected(row), oldBody);
  tables.save(row, requeued({ ...row, ...entry.facts }, note), entry.text);
}

/** Takes a row out of the queue by a person's decision. */
export async function conclude(tables: Tables, key: number, state: "marked" | "discarded", why: string, now: number): Promise<void> {
  const row = await decidableRow(tables, key, why);
  const note: Note = { at: now, type: state === "marked" ? "marked-sent" : "discarded", detail: why };
  tables.save(row, withNote({ ...row, state, code: "", message: "" }, note));
}

export async function resendRun(tables: Tables, runId: string, now: number): Promise<Resent> {
  const resent: Resent = { queued: 0, skipped: 0, missing: [] };
  let lastSeq = 0;
  for await (const row of tables.scan({ prefix: prefix.run(runId) })) {
    const seq = row.seq ?? 0;
    if (seq > lastSeq + 1) resent.missing.push([lastSeq + 1, seq - 1]);
    lastSeq = seq;
    if (row.state === "sent" || row.state === "marked") {
      tables.save(row, requeued(row, { at: now, type: "resent" }));
      resent.queued++;
    } else if (row.state === "discarded" || isStuck(stateOf(tables.state, row))) {
      resent.skipped++;
    }
  }
  return resent;
}

async function decidableRow(tables: Tables, key: number, why: string): Promise<RowRecord> {
  if (!why || why.trim() === "") notAllowed("a decision needs a reason");
  return unsentRow(tables, key);
}

async function unsentRow(tables: Tables, key: number): Promise<RowRecord> {
  const row = await tables.row(key);
  if (!isUnsent(row)) notAllowed(`${label(row)} is already ${row.state}`);
  return row;
}
