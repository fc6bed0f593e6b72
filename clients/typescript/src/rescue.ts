// Copies what can still be read of a damaged SQLite database's outbox into a new one.

import { parkedAsDamaged, reindex } from "./queue/damage.js";
import { checksum } from "./row/entry.js";
import { isDamage, notAllowed } from "./errors.js";
import { parseObject } from "./row/json.js";
import type { OutboxOptions } from "./outbox.js";
import { checkOwner } from "./http/owner.js";
import { INDEXES, isUnsent, lastNumber, prefix, sortable } from "./queue/record.js";
import type { OutboxStorage, Transaction } from "./storage/storage.js";
import { HEAD_KEY, PAGE_KEYS, Tables } from "./queue/tables.js";
import { upgrade } from "./queue/upgrade.js";

/** How far past the highest known key rows are looked for, in case the record of the last key is lost. */
const KEYS_PAST_KNOWN = 1000;

/** What `rescue` found. */
export interface Rescued {
  /** Counts the rows in the new outbox, in any state. */
  rows: number;
  /** Counts those of them that are parked as `damaged_row`, because their text or their state was lost. */
  damaged: number;
}

/**
 * Copies every row that SQL can still read from a damaged outbox into an empty one, in another database. The damaged one is left
 * as it is. The kept rows are then sent again, which is harmless.
 */
export async function rescue(damaged: OutboxStorage, empty: OutboxStorage, options: OutboxOptions): Promise<Rescued> {
  const owner = checkOwner(options.owner);
  const now = Math.floor((options.now ?? Date.now)());
  return empty.transact("write", async (target) => {
    if ((await target.keys("", "~", 1)).length > 0) notAllowed("a rescue needs an empty database, and this one has an outbox");
    const highestKey = await copyReadable(damaged, target);
    if ((await target.keys("", "~", 1)).length === 0) notAllowed("nothing of an outbox can be read in the damaged database");

    const tables = await Tables.load(target);
    const { head } = tables;
    tables.claim(owner);
    head.lastKey = highestKey;
    // Without its head an outbox's version is unknown, and upgrading rows a second time loses nothing.
    if (head.version === 1 || tables.isNew) await upgrade(tables, now);
    else await reindex(tables, now);

    let rows = 0;
    for await (const row of tables.scan({ prefix: prefix.row })) {
      rows++;
      if (isUnsent(row) && checksum(await tables.body(row)) !== row.checksum) tables.save(row, parkedAsDamaged(row, now));
    }
    await tables.finish();
    return { rows, damaged: tables.count("reason/damaged_row") };
  });
}

/** Copies all but the uploader's state, and returns the highest key of a row. */
async function copyReadable(source: OutboxStorage, target: Transaction): Promise<number> {
  /** Returns undefined if the read meets damage. */
  const read = <T>(work: (transaction: Transaction) => Promise<T>) =>
    source.transact("read", work).catch((error: unknown) => {
      if (!isDamage(error)) throw error;
    });
  const valueOf = async (key: string) => (await read((transaction) => transaction.get([key])))?.[0];

  const headText = await valueOf(HEAD_KEY);
  const head = parseObject(headText ?? "");
  if (head) await target.write(new Map([[HEAD_KEY, headText]]));
  let highestKey = Number(head?.lastKey ?? 0);

  for (const start of [prefix.openRun, prefix.steps, prefix.corrections, ...INDEXES, prefix.row, prefix.body]) {
    const isByKey = start === prefix.row || start === prefix.body;
    let after = start;
    let limit = PAGE_KEYS;
    for (;;) {
      const keys = await read((transaction) => transaction.keys(after, `${start}~`, limit));
      if (keys?.length === 0) break;
      if (!keys && limit > 1) {
        limit = 1; // Go up to the damage one key at a time.
        continue;
      }
      // Past the damage, only a row's key can be guessed: it is the next number.
      const next = after === start ? 1 : lastNumber(after) + 1;
      if (!keys && !(isByKey && next <= highestKey + KEYS_PAST_KNOWN)) break;
      for (after of keys ?? [start + sortable(next)]) {
        const value = await valueOf(after);
        if (value === undefined) continue;
        await target.write(new Map([[after, value]]));
        if (isByKey || INDEXES.includes(start)) highestKey = Math.max(highestKey, lastNumber(after) || 0);
      }
    }
  }
  return highestKey;
}
