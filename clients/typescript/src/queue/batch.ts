// Stores what happens to the rows of an upload, before its request leaves and after its reply.

import { parkedAsDamaged } from "./damage.js";
import { checksum } from "../row/entry.js";
import { routeOf } from "../row/kinds.js";
import type { Send } from "../machine/actions.js";
import type { Update } from "../machine/settle.js";
import { isUnsent, parked, type RowRecord, withNote } from "./record.js";
import type { Tables } from "./tables.js";

/** A larger row would not fit in a request. */
const MAX_SENT_BYTES = 4 << 20;

/** An upload that is ready to leave. */
export interface Batch {
  send: Send;
  /** The rows as they were before the request left. */
  rows: RowRecord[];
  path: string;
  body: string;
}

/**
 * Builds an upload's body, and records that the service may hold its rows. Call it in the transaction that chose them.
 * If any is damaged or too large it parks those, which would spoil the whole request, and returns undefined.
 */
export async function loadBatch(tables: Tables, send: Send, now: number): Promise<Batch | undefined> {
  const rows = await tables.rows(send.rows.map((row) => row.key));
  const loaded = await tables.withBodies(rows);
  const damaged = loaded.filter(({ row, body }) => checksum(body) !== row.checksum);
  for (const { row } of damaged) tables.save(row, parkedAsDamaged(row, now));
  if (damaged.length > 0) return undefined;
  const huge = rows.find((row) => row.bytes > MAX_SENT_BYTES);
  if (huge) {
    tables.save(huge, parked(huge, now, "too_large", `this row has ${huge.bytes} bytes, which is too large to upload`));
    return undefined;
  }

  for (const row of rows) tables.save(row, { ...row, mayBeHeld: true, requests: row.requests + 1 });
  const { path, list } = routeOf(send.rows[0].kind);
  const marks = send.marks.length > 0 ? `,"marks":${JSON.stringify(send.marks)}` : "";
  // Each text is copied as it is, so that no number or escape is respelled.
  return { send, rows, path, body: `{"${list}":[${loaded.map(({ body }) => body).join()}]${marks}}` };
}

/** Stores the machine's updates, and returns how many rows they made sent. A row that was corrected meanwhile is left alone. */
export async function applyUpdates(tables: Tables, sentRows: RowRecord[], updates: Update[], now: number): Promise<number> {
  const byKey = (rows: RowRecord[]) => new Map(rows.map((row) => [row.key, row]));
  const before = byKey(sentRows);
  const current = byKey(await tables.rows([...before.keys()]));
  let sent = 0;
  for (const update of updates) {
    const was = before.get(update.row.key);
    const row = current.get(update.row.key);
    if (!was || row?.id !== was.id || row.checksum !== was.checksum) continue;
    const updated = update.fate.verdict === "sent" ? confirmed(row, update, now) : failed(row, was, update, now);
    if (!updated) continue;
    tables.save(row, updated);
    if (updated.state === "sent") sent++;
  }
  return sent;
}

/** Returns a row that the service holds. If a person has decided it meanwhile, that stands, and the confirmation is noted beside it. */
function confirmed(row: RowRecord, { confirmedAt }: Update, now: number): RowRecord | undefined {
  if (row.sentAt !== null) return undefined;
  const held = { ...row, triedAt: now, sentAt: now, confirmedAt, mayBeHeld: true };
  if (!isUnsent(row)) return withNote(held, { at: now, type: "confirmed-late" });
  return withNote({ ...held, state: "sent", attempts: row.attempts + 1, dueAt: null, code: "", message: "" }, { at: now, type: "sent" });
}

/** Returns a row after an attempt that did not confirm it, or undefined if a person or another process has dealt with it meanwhile. */
function failed(row: RowRecord, was: RowRecord, update: Update, now: number): RowRecord | undefined {
  if (row.state !== "waiting" || row.attempts !== was.attempts) return undefined;
  const { attempts, halvings, dueAt } = update;
  const { verdict, code, message } = update.fate;
  const state = verdict === "park" ? "parked" : "waiting";
  // Another process's request, which left after ours, may have stored the row.
  const overtaken = row.requests > was.requests + 1 && state === "waiting";
  const tried: RowRecord = {
    ...row,
    state,
    attempts,
    halvings,
    dueAt,
    code,
    message,
    triedAt: now,
    mayBeHeld: update.mayBeHeld || overtaken,
  };
  if (verdict === "split") return tried;
  return withNote(tried, { at: now, type: verdict === "again" ? "failed" : "rejected", code, detail: message });
}
