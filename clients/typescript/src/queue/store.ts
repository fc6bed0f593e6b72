import { reindex } from "./damage.js";
import type { OutboxStorage } from "../storage/storage.js";
import { FORMAT_VERSION, Tables } from "./tables.js";
import { upgrade } from "./upgrade.js";

/**
 * The app's own writes, which commit with the outbox's or not at all. It is given an `IDBTransaction` over every store of the
 * database, or the SQLite connection. It must wait for nothing but that database.
 */
export type Alongside<Native> = (native: Native) => unknown;

/** Runs the outbox's transactions on a storage, and tells listeners of changes. */
export class Store<Native = unknown> {
  readonly #listeners = new Set<() => void>();

  constructor(
    readonly storage: OutboxStorage<Native>,
    readonly now: () => number,
    /** The owner that the outbox was opened for, or "". */
    private readonly owner: string,
  ) {}

  read<T>(work: (tables: Tables) => T | Promise<T>): Promise<T> {
    return this.storage.transact("read", async (transaction) => work(await Tables.load(transaction)));
  }

  /** Resolves after a durable commit. If anything throws, nothing has changed. */
  async write<T>(work: (tables: Tables) => T | Promise<T>, alongside?: Alongside<Native>): Promise<T> {
    const { result, changed } = await this.storage.transact(alongside ? "shared" : "write", async (transaction) => {
      // The app's writes come first, so that whatever goes wrong with them also stops the outbox's.
      await alongside?.(transaction.native);
      const tables = await Tables.load(transaction);
      // Every write claims it, because a browser may delete the database under an open outbox.
      tables.claim(this.owner);
      if (tables.head.version < FORMAT_VERSION) await upgrade(tables, this.now());
      const result = await work(tables);
      if (tables.unreadable.size > 0) await reindex(tables, this.now());
      await tables.finish();
      return { result, changed: tables.changed };
    });
    if (changed) for (const listener of this.#listeners) listener();
    return result;
  }

  /** Calls the listener after each change, by this object or by another tab, until the returned function is called. */
  watch(listener: () => void): () => void {
    this.#listeners.add(listener);
    const unwatch = this.storage.watch?.(listener);
    return () => {
      this.#listeners.delete(listener);
      unwatch?.();
    };
  }
}
