import * as decisions from "./queue/decisions.js";
import type { Resent } from "./queue/decisions.js";
import type { Outbox } from "./outbox.js";
import * as queries from "./queue/queries.js";
import { PAGE_ROWS, type Row, type Run } from "./queue/queries.js";
import { requeueing } from "./queue/queue.js";
import { lastNumber, prefix } from "./queue/record.js";
import { lastSeq, newRecorder, openRuns, type Recorder, startRun } from "./recorder.js";
import type { Store } from "./queue/store.js";

/** Records, shows and resends the workflow runs of an outbox. It is apart from `Outbox` so that a till's bundle can leave it out. */
export class Runs<Native = unknown> {
  readonly #store: Store<Native>;

  constructor(outbox: Outbox<Native>) {
    this.#store = outbox.store;
  }

  /**
   * Records the start of a run, and returns the recorder for its other events.
   *
   * @param runId is up to 128 of `A-Z a-z 0-9 . _ : -`, and has not been used before.
   */
  async start(workflowId?: string, runId: string = crypto.randomUUID()): Promise<Recorder<Native>> {
    await this.#store.write((tables) => startRun(tables, runId, workflowId, this.#store.now()));
    return newRecorder(this.#store, runId);
  }

  /** Carries on with one of the `unfinished` runs, after a reload or a restart. */
  async resume(runId: string): Promise<Recorder<Native>> {
    await this.#store.read((tables) => lastSeq(tables, runId));
    return newRecorder(this.#store, runId);
  }

  /** Lists the ids of the runs that were started and not finished. */
  unfinished(): Promise<string[]> {
    return this.#store.read(openRuns);
  }

  /** Lists a page of the runs that have rows here, the last to start first. For the next page, pass the last key as `before`. */
  list({ before = Infinity, limit = PAGE_ROWS }: { before?: number; limit?: number } = {}): Promise<Run[]> {
    return this.#store.read((tables) => queries.runs(tables, before, limit));
  }

  /** Lists a page of a run's events in `seq` order, leaving out the first `offset` of them. */
  trace(runId: string, { offset = 0, limit = PAGE_ROWS }: { offset?: number; limit?: number } = {}): Promise<Row[]> {
    return this.#store.read(async (tables) => {
      const keys: number[] = [];
      for await (const page of tables.keyPages({ prefix: prefix.run(runId) })) {
        keys.push(...page.map(lastNumber));
        if (keys.length >= offset + limit) break;
      }
      return queries.present(tables, await tables.rows(keys.slice(offset, offset + limit)));
    });
  }

  /** Queues again every row of a run that counts as sent, and says what the outbox cannot send. */
  resend(runId: string): Promise<Resent> {
    return requeueing(this.#store, (tables, now) => decisions.resendRun(tables, runId, now));
  }
}
