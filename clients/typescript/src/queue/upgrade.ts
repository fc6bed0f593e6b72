// Brings an outbox from version 1 of the stored format to version 2.

import { reindex } from "./damage.js";
import { parseObject } from "../row/json.js";
import { readTime } from "../row/time.js";
import { prefix, type RowRecord, sortable } from "./record.js";
import { FORMAT_VERSION, type Tables } from "./tables.js";

/** Version 1 stored the index of the next lane, and not the name of the last. */
const KIND_BEFORE_TURN = ["", "event", "sale"];

export async function upgrade(tables: Tables, now: number): Promise<void> {
  const { head, state } = tables;
  Object.assign(head, { version: FORMAT_VERSION, lastReport: 0 });
  // With no marks, the first request has the kept rows sent again, since nothing says that the service still holds them.
  Object.assign(state, { witnesses: undefined, turn: KIND_BEFORE_TURN[Number(state.turn)] ?? "", askSoon: true, reported: null });
  for (const lane of Object.values(state.lanes)) lane.pause = null;

  for await (const row of tables.scan({ prefix: prefix.row })) {
    const occurredAt = row.kind === "event" ? null : readTime(parseObject(await tables.body(row))?.occurred_at);
    const upgraded: RowRecord = { ...row, occurredAt, confirmedAt: null };
    tables.set(prefix.row + sortable(row.key), JSON.stringify({ ...upgraded, soldAt: undefined }));
  }
  await reindex(tables, now);
}
