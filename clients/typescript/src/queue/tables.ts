import { notFound, OutboxError } from "../errors.js";
import { parseObject } from "../row/json.js";
import type { Kind } from "../row/kinds.js";
import { newState, type State } from "../machine/state.js";
import { type Counter, countersOf, indexKeys, lastNumber, prefix, type RowRecord, sortable } from "./record.js";
import type { Transaction } from "../storage/storage.js";

export const FORMAT_VERSION = 2;
export const HEAD_KEY = "outbox";
const STATE_KEY = "uploader";

/** How many keys are read at a time. It bounds the memory that a long scan takes. */
export const PAGE_KEYS = 500;

/** What is stored about the outbox as a whole. */
interface Head {
  version: number;
  deviceId: string;
  /** Whose rows these are, or "" if that is not yet known. */
  owner: string;
  /** A hash of the address at which an upload last failed, or 0. */
  failedAddress: number;
  lastKey: number;
  /** The number of the last device report, delivered or not. */
  lastReport: number;
  /** The kinds that the outbox has held. */
  kinds: Kind[];
  /** Leaves out the counters that are at 0. */
  tally: Partial<Record<Counter, number>>;
}

/** The keys that start with `prefix`, and whose rest lies between two bounds. Both bounds are excluded. */
export interface Range {
  prefix: string;
  after?: string;
  before?: string;
}

/** The outbox's data within one transaction. It keeps the indexes and the tally in step with the rows. */
export class Tables {
  readonly head: Head;
  readonly state: State;
  /** True if the storage held no head. */
  readonly isNew: boolean;
  /** True once something has been written. */
  changed = false;
  /** The keys of the rows that were passed over, because their records are damaged or gone. */
  readonly unreadable = new Set<number>();

  readonly #transaction: Transaction;
  /** The head and the state as they were read, so that they are written only if they change. */
  readonly #loaded: [string | undefined, string];
  #unwritten = new Map<string, string | undefined>();

  static async load(transaction: Transaction): Promise<Tables> {
    const [head, state] = await transaction.get([HEAD_KEY, STATE_KEY]);
    return new Tables(transaction, head, state);
  }

  private constructor(transaction: Transaction, head: string | undefined, state = "") {
    this.#transaction = transaction;
    this.isNew = head === undefined;
    this.head = head === undefined ? newHead() : (JSON.parse(head) as Head);
    if (this.head.version > FORMAT_VERSION) {
      const versions = `the outbox is at version ${this.head.version}, and this library knows only ${FORMAT_VERSION}`;
      throw new OutboxError("newer-version", `${versions}; update the app`);
    }
    this.state = { ...newState(), ...parseObject(state) };
    this.#loaded = [head, JSON.stringify(this.state)];
  }

  /**
   * Gives the outbox this owner if it has none. "" changes nothing.
   *
   * @throws OutboxError if it has another.
   */
  claim(owner: string): void {
    this.head.owner ||= owner;
    if (owner !== "" && this.head.owner !== owner) throw new OutboxError("wrong-owner", "the outbox belongs to another account or branch");
  }

  count(counter: Counter): number {
    return this.head.tally[counter] ?? 0;
  }

  /** Returns the counts of one sort that are not 0, in order of name. */
  countsOf(sort: "unsent" | "reason"): Map<string, number> {
    const counters = Object.keys(this.head.tally).filter((counter) => counter.startsWith(`${sort}/`)) as Counter[];
    return new Map(counters.sort().map((counter) => [counter.slice(sort.length + 1), this.count(counter)]));
  }

  /** Hands every change to the transaction. Call it last. */
  async finish(): Promise<void> {
    const head = JSON.stringify(this.head);
    const state = JSON.stringify(this.state);
    if (head !== this.#loaded[0]) this.set(HEAD_KEY, head);
    if (state !== this.#loaded[1]) this.set(STATE_KEY, state);
    await this.#flush();
  }

  async get(keys: string[]): Promise<(string | undefined)[]> {
    await this.#flush();
    return this.#transaction.get(keys);
  }

  /** Sets a key's value, or deletes it. */
  set(key: string, value: string | undefined): void {
    this.#unwritten.set(key, value);
    this.changed = true;
  }

  async #flush(): Promise<void> {
    if (this.#unwritten.size === 0) return;
    const changes = this.#unwritten;
    this.#unwritten = new Map();
    await this.#transaction.write(changes);
  }

  /** Yields a range's keys in order, a page at a time. The first page may be smaller, for a caller that needs few. */
  async *keyPages(range: Range, firstPage = PAGE_KEYS): AsyncGenerator<string[]> {
    let after = range.prefix + (range.after ?? "");
    const before = range.prefix + (range.before ?? "~"); // A prefix is followed by a letter or a quotation mark.
    for (let limit = Math.min(firstPage, PAGE_KEYS); after < before; limit = PAGE_KEYS) {
      await this.#flush();
      const keys = await this.#transaction.keys(after, before, limit);
      if (keys.length > 0) yield keys;
      after = keys[limit - 1] ?? before;
    }
  }

  /** Yields the rows of a range of index entries. The caller may save each row that it is given. */
  async *scan(range: Range, firstPage?: number): AsyncGenerator<RowRecord> {
    for await (const entries of this.keyPages(range, firstPage)) {
      const keys = entries.map(lastNumber);
      const rows = await this.rows(keys);
      // An index entry with no record is damage too.
      if (rows.length < keys.length) for (const key of keys) if (!rows.some((row) => row.key === key)) this.unreadable.add(key);
      yield* rows;
    }
  }

  /** Returns the first rows of a range that pass a test. */
  async first(limit: number, range: Range, test: (row: RowRecord) => boolean = () => true): Promise<RowRecord[]> {
    const found: RowRecord[] = [];
    if (limit < 1) return found;
    for await (const row of this.scan(range, limit)) {
      if (test(row)) found.push(row);
      if (found.length >= limit) break;
    }
    return found;
  }

  /** Returns those of the rows that exist and can be read. */
  async rows(keys: number[]): Promise<RowRecord[]> {
    const texts = await this.get(keys.map((key) => prefix.row + sortable(key)));
    const rows: RowRecord[] = [];
    for (const [i, key] of keys.entries()) {
      const text = texts[i];
      if (text === undefined) continue;
      const row = parseObject(text) as RowRecord | undefined;
      if (row?.key === key) rows.push(row);
      else this.unreadable.add(key);
    }
    return rows;
  }

  /** @throws OutboxError if there is no such row. */
  async row(key: number): Promise<RowRecord> {
    const [row] = await this.rows([key]);
    return row ?? notFound(`row ${key}`);
  }

  /** Pairs each row with its text, which is "" if it has been lost. */
  async withBodies<R extends { key: number }>(rows: R[]): Promise<{ row: R; body: string }[]> {
    const bodies = await this.get(rows.map((row) => prefix.body + sortable(row.key)));
    return rows.map((row, i) => ({ row, body: bodies[i] ?? "" }));
  }

  async body(row: { key: number }): Promise<string> {
    const [body = ""] = await this.get([prefix.body + sortable(row.key)]);
    return body;
  }

  /** Stores a row, and its text if that is given. `old` is the row as it is stored now, or undefined for a new one. */
  save(old: RowRecord | undefined, row: RowRecord, body?: string): void {
    if (!this.head.kinds.includes(row.kind)) this.head.kinds.push(row.kind);
    this.#reindex(old, row);
    this.set(prefix.row + sortable(row.key), JSON.stringify(row));
    if (body !== undefined) this.set(prefix.body + sortable(row.key), body);
  }

  remove(row: RowRecord): void {
    this.#reindex(row, undefined);
    this.set(prefix.row + sortable(row.key), undefined);
    this.set(prefix.body + sortable(row.key), undefined);
  }

  #reindex(old: RowRecord | undefined, row: RowRecord | undefined): void {
    const oldKeys = old ? indexKeys(old) : [];
    const newKeys = row ? indexKeys(row) : [];
    for (const key of oldKeys) if (!newKeys.includes(key)) this.set(key, undefined);
    for (const key of newKeys) if (!oldKeys.includes(key)) this.set(key, "");
    for (const counter of row ? countersOf(row) : []) this.#add(counter, 1);
    for (const counter of old ? countersOf(old) : []) this.#add(counter, -1);
  }

  #add(counter: Counter, change: number): void {
    const count = this.count(counter) + change;
    if (count === 0) Reflect.deleteProperty(this.head.tally, counter);
    else this.head.tally[counter] = count;
  }
}

function newHead(): Head {
  return {
    version: FORMAT_VERSION,
    deviceId: crypto.randomUUID(),
    owner: "",
    failedAddress: 0,
    lastKey: 0,
    lastReport: 0,
    kinds: [],
    tally: {},
  };
}
