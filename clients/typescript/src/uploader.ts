import { Connection, type ConnectionOptions } from "./http/connection.js";
import { checksum } from "./row/entry.js";
import { leave } from "./machine/chores.js";
import { DAY, DEFAULT_RULES, HOUR, LONGEST_BACKOFF, MINUTE, RANDOM_RANGE, type Rules, SECOND } from "./machine/rules.js";
import type { Outbox } from "./outbox.js";
import { type Link, Pass, type Report } from "./pass.js";
import { force, wake } from "./queue/queue.js";
import type { Tables } from "./queue/tables.js";
import { localDate } from "./row/time.js";
import { takeTurns } from "./turns.js";

/** How long the loop rests after the database has failed. */
const WAIT_AFTER_ERROR = 10 * SECOND;

export interface UploaderOptions extends ConnectionOptions {
  /** What people call the device in its reports, such as `till-2`. */
  deviceName?: string;
  /** The app's name and version in its reports, such as `pos/3.1.0`. */
  app?: string;
  /** False stops telling the service how many rows are pending or stuck. A report never holds a row's content. */
  reports?: boolean;
  /** How long a run's first event waits for others to share its request: 24 seconds. Later ones wait seven times as long. Zero sends each at once, which costs far more on AWS. */
  lingerMs?: number;
  /** How long a confirmed row is kept, in case the service is restored from a backup: 72 hours. */
  keepSentMs?: number;
  /** The deadline for one request, its reply included: 30 seconds. */
  requestTimeoutMs?: number;
}

export interface RunOptions {
  /** Ends the loop. A request that is on its way is dropped, which loses nothing. */
  signal?: AbortSignal;
  /** Is given each failure of the database, such as a full disk. The loop goes on after ten seconds. The default logs it. */
  onError?: (error: unknown) => void;
}

/**
 * Sends an outbox's rows to the service. It starts nothing by itself: call `run`, or `step` from a scheduler. In a page, hand it to
 * `startUploading`. Its passes take turns, and closing the tab or killing the process during one loses nothing.
 *
 * A pass fails only if the database does, or its signal is aborted. Trouble with the network is in its `Report`.
 */
export class Uploader {
  /** @internal */
  readonly link: Link;
  readonly #inTurn = takeTurns();
  /** Each running loop has a function here that makes it look again. */
  readonly #loops = new Set<() => void>();
  #woken = false;
  #hasRun = false;

  /** @throws TypeError or RangeError if the address or an option cannot be used. */
  constructor(outbox: Outbox, options: UploaderOptions) {
    const { store } = outbox;
    const rules = toRules(options);
    const connection = new Connection(options, rules.requestTimeout, store.now);
    const random = () => Math.floor(Math.random() * RANDOM_RANGE);
    this.link = { store, rules, connection, device: options, random, dateOf: localDate, online: true };
  }

  /** Does what is due: it uploads, looks for a restore, reports and prunes. Call it again after `nextStepMs`. */
  step(signal?: AbortSignal): Promise<Report> {
    return this.#pass(false, signal);
  }

  /** Makes one pass now, whatever the timers say, as for a "Sync now" button. It ends at the first failure that holds the queue. */
  sync(signal?: AbortSignal): Promise<Report> {
    return this.#pass(true, signal);
  }

  /** Uploads until the signal is aborted. It wakes on a new row, on `wake` and on its timer. */
  async run({ signal, onError = console.error }: RunOptions = {}): Promise<void> {
    let nudge = new AbortController();
    const lookAgain = () => {
      nudge.abort();
    };
    const unwatch = this.link.store.watch(lookAgain);
    this.#loops.add(lookAgain);
    try {
      while (!signal?.aborted) {
        nudge = new AbortController();
        try {
          const { nextStepMs } = await this.step(signal);
          // The cap makes it notice a clock that has jumped, and rows that another process has added.
          await sleep(Math.min(nextStepMs, LONGEST_BACKOFF), signal, nudge.signal);
        } catch (error) {
          if (!signal?.aborted) onError(error);
          await sleep(WAIT_AFTER_ERROR, signal);
        }
      }
    } finally {
      this.#loops.delete(lookAgain);
      unwatch();
    }
  }

  /** Makes the next step send what waits, whatever the backoff says. Only a `Retry-After` still counts. Call it after a sign-in. */
  wake(): void {
    this.#woken = true;
    for (const lookAgain of this.#loops) lookAgain();
  }

  /** Passes on what the system knows of connectivity. While it is false nothing is attempted or counted, and true also wakes. */
  setOnline(online: boolean): void {
    this.link.online = online;
    if (online) this.wake();
  }

  #pass(forced: boolean, signal: AbortSignal | undefined): Promise<Report> {
    const { storage } = this.link.store;
    const run = async () => {
      const report = await new Pass(this.link, signal).run((tables, now) => this.#prepare(tables, now, forced));
      return this.#woken ? { ...report, nextStepMs: 0 } : report;
    };
    return this.#inTurn(() => storage.exclusive?.(run, signal) ?? run());
  }

  /** Ends the waits that a command, a wake or a new address has made pointless. */
  async #prepare(tables: Tables, now: number, forced: boolean): Promise<void> {
    const woken = this.#woken;
    // Only the first pass looks at the address. Two tabs with different ones would otherwise wake each other for ever.
    const moved = !this.#hasRun && tables.state.hold && ![0, checksum(this.link.connection.address)].includes(tables.head.failedAddress);
    this.#woken = false;
    this.#hasRun = true;
    if (forced || moved) await force(tables, now);
    else if (woken) await wake(tables, now);
    if (forced) leave(tables.state);
  }
}

function toRules(options: UploaderOptions): Rules {
  const read = (name: "lingerMs" | "keepSentMs" | "requestTimeoutMs", usual: number, least: number, most: number) => {
    const value = options[name] ?? usual;
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    throw new RangeError(`${name} is ${value}, and must be a whole number from ${least} to ${most}`);
  };
  return {
    batchRows: DEFAULT_RULES.batchRows,
    linger: read("lingerMs", DEFAULT_RULES.linger, 0, DAY),
    keepSent: read("keepSentMs", DEFAULT_RULES.keepSent, MINUTE, Number.MAX_SAFE_INTEGER),
    requestTimeout: read("requestTimeoutMs", DEFAULT_RULES.requestTimeout, 1, HOUR),
    reports: options.reports ?? DEFAULT_RULES.reports,
  };
}

/** Resolves after so long, or as soon as one of the signals is aborted. */
function sleep(wait: number, ...signals: (AbortSignal | undefined)[]): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      for (const signal of signals) signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, wait);
    for (const signal of signals) signal?.addEventListener("abort", end);
    if (signals.some((signal) => signal?.aborted)) end();
  });
}
