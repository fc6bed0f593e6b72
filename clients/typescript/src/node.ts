import { setImmediate } from "node:timers/promises";
import { sqlStorage } from "./storage/sql.js";
import type { OutboxStorage } from "./storage/storage.js";

/** The part of better-sqlite3's `Database` that the outbox uses. */
export interface SqliteDatabase {
  prepare(sql: string): { reader: boolean; all(...parameters: unknown[]): unknown[]; run(...parameters: unknown[]): unknown };
}

/**
 * Keeps an outbox in a better-sqlite3 database, which may be the app's own. It adds the table `counterfoil_items`, and sets
 * `synchronous = FULL` on the connection. The app closes the database.
 */
export function sqliteStorage<Database extends SqliteDatabase>(database: Database): OutboxStorage<Database> {
  const statements = new Map<string, ReturnType<SqliteDatabase["prepare"]>>();
  return sqlStorage({
    native: database,
    query(sql, parameters) {
      const statement = statements.get(sql) ?? database.prepare(sql);
      statements.set(sql, statement);
      if (statement.reader) return statement.all(...parameters);
      statement.run(...parameters);
      return [];
    },
    // A transaction starts in a turn of the event loop of its own, and awaits nothing but this synchronous driver.
    // It therefore ends before any other code can run, and the app's statements on this connection never fall inside it.
    idle: () => setImmediate(),
  });
}
