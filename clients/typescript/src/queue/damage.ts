// A row that storage has damaged is parked, so that it shows and the rest move.

import { newRecord } from "./append.js";
import { type Facts, parseEntry } from "../row/entry.js";
import { isKind, type Kind } from "../row/kinds.js";
import { INDEXES, lastNumber, parked, prefix, type RowRecord } from "./record.js";
import type { Tables } from "./tables.js";

/** What the indexes say of a row whose record is lost. */
interface Clues {
  kind?: Kind;
  id?: string;
  decided?: "marked" | "discarded";
}

export function parkedAsDamaged(row: RowRecord, now: number): RowRecord {
  return parked(row, now, "damaged_row", "this row was damaged on the device after it was queued");
}

/** Makes every index and the tally anew from the rows. A row whose record is lost gets a new one, and is parked. */
export async function reindex(tables: Tables, now: number): Promise<void> {
  const readable = new Set<number>();
  for await (const row of tables.scan({ prefix: prefix.row })) readable.add(row.key);

  const lost = new Map<number, Clues>();
  for (const start of [...INDEXES, prefix.row, prefix.body]) {
    for await (const page of tables.keyPages({ prefix: start })) {
      for (const entry of page) {
        const key = lastNumber(entry);
        if (key > 0 && !readable.has(key)) lost.set(key, { ...lost.get(key), ...cluesIn(entry) });
        if (INDEXES.includes(start)) tables.set(entry, undefined);
      }
    }
  }

  tables.head.tally = {};
  for await (const row of tables.scan({ prefix: prefix.row })) tables.save(undefined, row);
  for (const [key, clues] of lost) {
    const row = { ...newRecord(key, factsOf(key, clues, await tables.body({ key })), now), mayBeHeld: true };
    tables.save(undefined, clues.decided ? { ...row, state: clues.decided } : parkedAsDamaged(row, now));
  }
  tables.unreadable.clear();
}

function cluesIn(entry: string): Clues {
  const [index = "", name = ""] = entry.split("/");
  if (index === "group") return name === "marked" || name === "discarded" ? { decided: name } : {};
  if (!["age", "id", "queue"].includes(index) || !isKind(name)) return {};
  const id = /^id\/[^/]+\/"([^"\\]+)"/.exec(entry)?.[1];
  return id ? { kind: name, id } : { kind: name };
}

/** If the text is damaged too, the facts are a stand-in's, whose checksum keeps the text from being sent. */
function factsOf(key: number, { kind = "unknown", id = `row ${key}` }: Clues, body: string): Facts {
  try {
    return parseEntry(kind, body).facts;
  } catch {
    return parseEntry(kind, { id, local_id: id }).facts;
  }
}
