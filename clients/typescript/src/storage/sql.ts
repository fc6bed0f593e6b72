import { describeError, isDamage, OutboxError } from "../errors.js";
import type { OutboxStorage, Transaction } from "./storage.js";
import { takeTurns } from "../turns.js";

/** One connection to SQLite. */
export interface SqlConnection<Native> {
  /** What the app's own writes are handed. */
  native: Native;
  /** Runs one statement and returns its rows, each an object by column name. */
  query(sql: string, parameters: (string | number)[]): unknown[] | Promise<unknown[]>;
  /** Is awaited before each transaction begins. */
  idle?(): Promise<void>;
}

const SETUP = [
  "PRAGMA synchronous = FULL",
  "PRAGMA fullfsync = ON", // Without it, Apple's systems leave a commit in the drive's cache.
  "CREATE TABLE IF NOT EXISTS counterfoil_items (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
];

/** The table is checked at the start if the database is at most this large. In a larger one, damage shows when a read meets it. */
const MAX_CHECKED_BYTES = 32 << 20;

/** SQLite's words for SQLITE_CORRUPT and SQLITE_NOTADB. Drivers differ in how they give the code, and all pass these on. */
const DAMAGE = /disk image is malformed|malformed database schema|file is not a database/;

/**
 * Keeps an outbox in the table `counterfoil_items`, through any SQLite driver. Nothing else may use the connection while a
 * transaction is open, so give an asynchronous driver a connection of its own.
 */
export function sqlStorage<Native>(connection: SqlConnection<Native>): OutboxStorage<Native> {
  let isDamaged = false;
  async function query(sql: string, ...parameters: (string | number)[]): Promise<unknown[]> {
    try {
      return await connection.query(sql, parameters);
    } catch (error) {
      if (!DAMAGE.test(describeError(error))) throw error;
      isDamaged = true;
      throw new OutboxError("damaged", `the database is damaged (${describeError(error)}); rescue the outbox into a new one`);
    }
  }
  const select = async (sql: string, ...parameters: (string | number)[]) =>
    ((await query(sql, ...parameters)) as { text: string }[]).map((row) => row.text);

  async function setUp(): Promise<void> {
    for (const statement of SETUP) await query(statement);
    const [bytes] = await select("SELECT page_count * page_size AS text FROM pragma_page_count, pragma_page_size");
    if (Number(bytes) > MAX_CHECKED_BYTES) return;
    try {
      const [finding] = await select("SELECT quick_check AS text FROM pragma_quick_check('counterfoil_items') LIMIT 1");
      isDamaged = finding !== "ok";
    } catch (error) {
      if (!isDamage(error)) throw error;
    }
  }

  const transaction: Transaction<Native> = {
    native: connection.native,
    async get(keys) {
      const values: (string | undefined)[] = [];
      for (const key of keys) values.push((await select("SELECT value AS text FROM counterfoil_items WHERE key = ?", key))[0]);
      return values;
    },
    keys: (after, before, limit) =>
      select("SELECT key AS text FROM counterfoil_items WHERE key > ? AND key < ? ORDER BY key LIMIT ?", after, before, limit),
    async write(changes) {
      for (const [key, value] of changes) {
        if (value === undefined) await query("DELETE FROM counterfoil_items WHERE key = ?", key);
        else await query("INSERT OR REPLACE INTO counterfoil_items (key, value) VALUES (?, ?)", key, value);
      }
    },
  };

  const inTurn = takeTurns();
  let isSetUp = false;
  return {
    isDamaged: () => isDamaged,
    transact: (mode, work) =>
      inTurn(async () => {
        await connection.idle?.();
        if (!isSetUp) await setUp();
        isSetUp = true;
        // SQLite does not wait for the write lock in a transaction that has already read, so take it at once.
        await query(mode === "read" ? "BEGIN" : "BEGIN IMMEDIATE");
        try {
          const result = await work(transaction);
          await query("COMMIT");
          return result;
        } catch (error) {
          await query("ROLLBACK").catch(() => undefined); // After some errors, such as a full disk, SQLite has rolled back itself.
          throw error;
        }
      }),
  };
}
