import { append } from "./queue/append.js";
import * as decisions from "./queue/decisions.js";
import { parseEntry } from "./row/entry.js";
import { isDamage } from "./errors.js";
import type { Kind } from "./row/kinds.js";
import { type Live, live } from "./live.js";
import { checkOwner } from "./http/owner.js";
import * as queries from "./queue/queries.js";
import { type Counts, type Hold, PAGE_ROWS, type Row, type RowState } from "./queue/queries.js";
import { requeue, requeueing } from "./queue/queue.js";
import { type Note, prefix } from "./queue/record.js";
import type { OutboxStorage } from "./storage/storage.js";
import { type Alongside, Store } from "./queue/store.js";
import type { Tables } from "./queue/tables.js";

export interface OutboxOptions {
  /**
   * Whose rows these are: the account and branch of whoever is signed in, from `ownerOf`, `identityOf` or `askIdentity`.
   * It may also be `FIRST_TO_SIGN_IN`.
   */
  owner: string;
  /** Takes the place of `Date.now`, for a test. */
  now?: () => number;
}

/**
 * A device's durable queue of run events and records. A row leaves it in two ways only: the service names it in an
 * acknowledgment, or a person decides. An `Uploader` drains it, and `Runs` records workflow runs in it.
 *
 * Any number of tabs or processes may use one storage. A write resolves after a durable commit, and one that fails has changed
 * nothing. A refusal is an `OutboxError`. A failure of the database, such as a full quota, is the database's own error.
 */
export class Outbox<Native = unknown> {
  /** @internal */
  readonly store: Store<Native>;

  private constructor(
    store: Store<Native>,
    /** Follows `counts`. */
    readonly liveCounts: Live<Counts>,
    /** Follows the first page of the stuck rows. */
    readonly liveStuckRows: Live<Row[]>,
    /** Follows `hold`. */
    readonly liveHold: Live<Hold | null>,
  ) {
    this.store = store;
  }

  /**
   * Opens the outbox in a storage, and makes it if it is not there. It needs no closing.
   *
   * @throws OutboxError if it belongs to another owner. Where users share a device, give each owner a database.
   */
  static async open<Native>(storage: OutboxStorage<Native>, options: OutboxOptions): Promise<Outbox<Native>> {
    const { owner, now = () => Date.now() }: Partial<OutboxOptions> = { ...options };
    const store = new Store(storage, () => Math.floor(now()), checkOwner(owner));
    await store.write(() => undefined); // Any write makes, claims and upgrades the outbox.
    const watch = (listener: () => void) => store.watch(listener);
    return new Outbox(
      store,
      await live(() => badge(store), watch),
      await live(() => readOr(store, [], (tables) => queries.rowsIn(tables, "stuck", 0, PAGE_ROWS)), watch),
      await live(() => readOr(store, null, (tables) => queries.hold(tables, store.now())), watch),
    );
  }

  /**
   * Queues an object, or the text of a JSON object. Text is uploaded as written, so use it for numbers that JavaScript would round.
   * A row needs only its id: `id` for an event, and `local_id` otherwise. Judging the rest is the service's job.
   *
   * @returns false if the same row is queued already.
   * @throws OutboxError if the row is unreadable, or its id is queued with other content.
   */
  async add(kind: Kind, row: string | object, alongside?: Alongside<Native>): Promise<boolean> {
    const entry = parseEntry(kind, row);
    return this.store.write((tables) => append(tables, entry, this.store.now()), alongside);
  }

  /**
   * Queues all the rows in one transaction, or none. They are read one at a time, within the transaction, so a generator may give
   * more than fit in memory. Other writers wait meanwhile.
   *
   * @returns how many rows were new.
   */
  addAll(rows: Iterable<readonly [kind: Kind, row: string | object]>, alongside?: Alongside<Native>): Promise<number> {
    return this.store.write(async (tables) => {
      let added = 0;
      for (const [kind, row] of rows) {
        if (await append(tables, parseEntry(kind, row), this.store.now())) added++;
      }
      return added;
    }, alongside);
  }

  /** Returns the numbers for a badge. */
  counts(): Promise<Counts> {
    return badge(this.store);
  }

  /** Lists a page of the rows in one state, or in any stuck state, oldest first. For the next page, pass the last key as `after`. */
  rows(state: RowState | "stuck", { after = 0, limit = PAGE_ROWS }: { after?: number; limit?: number } = {}): Promise<Row[]> {
    return this.store.read((tables) => queries.rowsIn(tables, state, after, limit));
  }

  /** Returns the rows of a kind that have an id. A record's id has at most one, and an event's one in each run. */
  find(kind: Kind, id: string): Promise<Row[]> {
    return this.store.read(async (tables) => queries.present(tables, await tables.first(Infinity, { prefix: prefix.id(kind, id) })));
  }

  /** Returns a row's latest attempts and all decisions about it, oldest first. */
  history(key: number): Promise<readonly Note[]> {
    return this.store.read(async (tables) => (await tables.row(key)).history);
  }

  /** Returns why the whole queue is being kept back. It is null if the last upload worked, or if no row is waiting. */
  hold(): Promise<Hold | null> {
    return this.store.read((tables) => queries.hold(tables, this.store.now()));
  }

  /** Queues an unsent row again, with its attempts at zero. One that is stuck with its whole kind shows so until an upload passes. */
  retry(key: number): Promise<void> {
    return requeueing(this.store, (tables, now) => decisions.retry(tables, key, now));
  }

  /** Does `retry` for every stuck row, and says how many there were. */
  retryAll(): Promise<number> {
    return requeueing(this.store, async (tables, now) => {
      const { stuck } = await queries.counts(tables);
      await requeue(tables, { prefix: prefix.group("stuck") }, { at: now, type: "retried" });
      return stuck;
    });
  }

  /**
   * Replaces a rejected row with a corrected one, and queues it. The history keeps the old text and the reason.
   *
   * The row may get a new id only if it is `correctable`. Otherwise the service may hold it already, and would count both.
   */
  correct(key: number, row: string | object, why: string): Promise<void> {
    return requeueing(this.store, (tables, now) => decisions.correct(tables, key, row, why, now));
  }

  /** Records a person's decision that the service has an unsent row. The row then counts as sent. */
  markSent(key: number, why: string): Promise<void> {
    return this.store.write((tables) => decisions.conclude(tables, key, "marked", why, this.store.now()));
  }

  /** Records a person's decision to give up an unsent row. The service may hold it all the same: see `Row.mayBeHeld`. */
  discard(key: number, why: string): Promise<void> {
    return this.store.write((tables) => decisions.conclude(tables, key, "discarded", why, this.store.now()));
  }

  /** Queues again every confirmed row that is still kept, of every kind, and says how many there were. */
  resendAll(): Promise<number> {
    return requeueing(this.store, (tables, now) => requeue(tables, { prefix: prefix.group("sent") }, { at: now, type: "resent" }));
  }
}

/** Reads a value for a screen, or gives a stand-in if that part of the database is damaged. The counts show the damage. */
async function readOr<T>(store: Store, standIn: T, read: (tables: Tables) => Promise<T>): Promise<T> {
  try {
    return await store.read(read);
  } catch (error) {
    if (isDamage(error)) return standIn;
    throw error;
  }
}

async function badge(store: Store): Promise<Counts> {
  const counts = await readOr(store, { pending: 0, stuck: 0, sent: 0 }, queries.counts);
  return store.storage.isDamaged?.() ? { ...counts, stuck: Math.max(counts.stuck, 1), damaged: true } : counts;
}
