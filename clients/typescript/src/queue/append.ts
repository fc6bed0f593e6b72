import { checksum, type Entry, type Facts, sameContent } from "../row/entry.js";
import { OutboxError } from "../errors.js";
import { parseObject } from "../row/json.js";
import { label } from "../row/kinds.js";
import { prefix, type RowRecord } from "./record.js";
import type { Tables } from "./tables.js";

/** The members of a row that has nothing held against it. */
export const FRESH = {
  state: "waiting",
  attempts: 0,
  halvings: 0,
  dueAt: null,
  sentAt: null,
  confirmedAt: null,
  code: "",
  message: "",
} as const;

/**
 * Queues an entry. Returns false if the same row is there already, or was until a person corrected it.
 *
 * @throws OutboxError if its id is queued with other content.
 */
export async function append(tables: Tables, entry: Entry, now: number): Promise<boolean> {
  const { facts, text } = entry;
  if (await wasCorrected(tables, entry)) return false;
  const twin = await twinOf(tables, entry);
  if (twin) {
    const queued = await tables.body(twin);
    if (checksum(queued) !== twin.checksum || !sameContent(facts.kind, text, queued)) conflict(entry);
    return false;
  }
  tables.save(undefined, newRecord(++tables.head.lastKey, facts, now), text);
  return true;
}

async function wasCorrected(tables: Tables, { facts, text }: Entry): Promise<boolean> {
  for await (const keys of tables.keyPages({ prefix: prefix.corrections + prefix.idInRun(facts) })) {
    if (keys.includes(prefix.corrected(facts))) return true;
    const originals = await tables.get(keys);
    if (originals.some((original = "") => parseObject(original) && sameContent(facts.kind, text, original))) return true;
  }
  return false;
}

export function newRecord(key: number, facts: Facts, now: number): RowRecord {
  return { key, ...facts, queuedAt: now, ...FRESH, triedAt: 0, mayBeHeld: false, repairs: 0, requests: 0, history: [] };
}

/** Returns the row that has an entry's id, in the same run. */
export async function twinOf(tables: Tables, entry: Entry): Promise<RowRecord | undefined> {
  const [twin] = await tables.first(1, { prefix: prefix.idInRun(entry.facts) });
  return twin;
}

export function conflict(entry: Entry): never {
  throw new OutboxError("conflict", `${label(entry.facts)} is already queued with other content`);
}
