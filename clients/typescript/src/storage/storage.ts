/**
 * Where an outbox keeps its data: text values under text keys, in order, with transactions.
 * An adapter holds no rules. `Native` is what it hands to the app's own writes.
 */
export interface OutboxStorage<Native = unknown> {
  /**
   * Runs work as if no other transaction ran, in any tab or process. It resolves after a durable commit, and rolls back if work fails.
   * Work awaits nothing but the transaction. The mode "shared" is a write that the app's own writes will join.
   */
  transact<T>(mode: Mode, work: (transaction: Transaction<Native>) => Promise<T>): Promise<T>;
  /** Runs an upload pass while no other tab runs one. Without it passes may overlap, which wastes requests and harms nothing. */
  exclusive?<T>(pass: () => Promise<T>, signal?: AbortSignal): Promise<T>;
  /** Reports whether a part of the database is known to be unreadable. */
  isDamaged?(): boolean;
  /** Calls the listener after another tab has changed something, until the returned function is called. */
  watch?(listener: () => void): () => void;
}

export type Mode = "read" | "write" | "shared";

export interface Transaction<Native = unknown> {
  readonly native: Native;
  /** Returns the value of each key, or undefined if it has none. */
  get(keys: string[]): Promise<(string | undefined)[]>;
  /** Returns the first keys between two bounds, in order. Both bounds are excluded, and the first is the lower. */
  keys(after: string, before: string, limit: number): Promise<string[]>;
  /** Sets each key to its value, or deletes it if that is undefined. */
  write(changes: ReadonlyMap<string, string | undefined>): Promise<void>;
}
