import { applyUpdates, type Batch, loadBatch } from "./queue/batch.js";
import type { Connection } from "./http/connection.js";
import { type Device, nextReport } from "./queue/device-report.js";
import { checksum } from "./row/entry.js";
import { isDamage } from "./errors.js";
import { explain, type Failure } from "./failure.js";
import type { Action, Send, Standing } from "./machine/actions.js";
import { nextChore, reportAnew, settleAsk, settleReport, toReported } from "./machine/chores.js";
import { failureOnly, judge, judgeAsk, judgeReport, type Reply } from "./machine/judge.js";
import { pruneLimits } from "./machine/marks.js";
import { admit, next } from "./machine/next.js";
import { LONGEST_BACKOFF, type Rules } from "./machine/rules.js";
import { settle } from "./machine/settle.js";
import type { Machine } from "./machine/state.js";
import { identityIn } from "./http/owner.js";
import { standing, waitingKinds } from "./queue/queries.js";
import { arrivals, pruneSome, repairAll, repairGaps, view } from "./queue/queue.js";
import type { RowRecord } from "./queue/record.js";
import type { Store } from "./queue/store.js";
import type { Tables } from "./queue/tables.js";

/** What one pass of the uploader did. */
export interface Report {
  /** Counts the rows that the service confirmed. */
  sent: number;
  /** Counts the rows that were queued again because the service lacked them. */
  repaired: number;
  /** Why the pass ended with the queue held back, or null. */
  failure: Failure | null;
  /** How long until `Uploader.step` has more to do, unless a row is added first. It is at most a day. */
  nextStepMs: number;
}

/** What a pass works with. */
export interface Link {
  store: Store;
  rules: Rules;
  connection: Connection;
  device: Device;
  /** Draws a whole number below RANDOM_RANGE. */
  random: () => number;
  /** Gives the date of a moment in the device's zone. */
  dateOf: (time: number) => string;
  online: boolean;
}

/** Changes the timers, in the transaction that begins a pass. */
type Prepare = (tables: Tables, now: number) => Promise<void>;

/** One run of the uploader's loop: it asks the machine what to do, does it, and tells the machine what came of it. */
export class Pass {
  readonly #report: Report = { sent: 0, repaired: 0, failure: null, nextStepMs: LONGEST_BACKOFF };
  #hasNewId = false;

  constructor(
    private readonly link: Link,
    private readonly stop?: AbortSignal,
  ) {}

  async run(prepare: Prepare): Promise<Report> {
    try {
      return await this.#run(prepare);
    } catch (error) {
      if (isDamage(error)) await this.#reportDamage().catch(() => undefined); // The damage is the pass's error.
      throw error;
    }
  }

  async #run(prepare: Prepare): Promise<Report> {
    const { store, rules } = this.link;
    await store.write(async (tables) => {
      const now = store.now();
      await prepare(tables, now);
      admit(this.#machine(tables), now, await arrivals(tables, rules), tables.head.lastKey);
    });
    await this.#drain();
    while (await store.write((tables) => pruneSome(tables, pruneLimits(this.#machine(tables), store.now())))) {
      this.stop?.throwIfAborted();
    }
    return this.#report;
  }

  #machine(tables: Tables): Machine {
    return { rules: this.link.rules, state: tables.state };
  }

  #standing(tables: Tables): Promise<Standing> {
    return standing(tables, this.link.store.storage.isDamaged?.());
  }

  /** Ends a pass that has met damage: it sends the report that is due, though no row can go. */
  async #reportDamage(): Promise<void> {
    const { store, online } = this.link;
    const owner = await store.read(async (tables) => {
      const chore = nextChore(this.#machine(tables), store.now(), { ...(await this.#standing(tables)), kept: 0 }, false);
      return chore.verb === "report" && tables.head.owner;
    });
    if (owner && online) await this.#sendDeviceReport(owner);
  }

  /** Does what the machine says, until it says to wait or the device is offline. */
  async #drain(): Promise<void> {
    const { store, rules } = this.link;
    while (this.link.online) {
      this.stop?.throwIfAborted();
      const { action, batch, owner } = await store.write(async (tables) => {
        const now = store.now();
        const action = next(this.#machine(tables), now, await view(tables, rules, now, await this.#standing(tables)));
        const { owner } = tables.head;
        return { action, owner, batch: action.verb === "send" && owner !== "" ? await loadBatch(tables, action, now) : undefined };
      });
      if (action.verb === "wait") {
        this.#report.nextStepMs = action.wait;
        return;
      }
      if (owner === "") await this.#learnOwner(action);
      else if (action.verb === "ask") await this.#ask(action.marks, owner);
      else if (action.verb === "report") await this.#sendDeviceReport(owner);
      else if (batch) await this.#upload(batch, owner);
    }
    this.#report.failure ??= explain({ code: "no_reply", message: "the device is offline" });
  }

  /** Stores the owner before anything else leaves. If the service does not name one, the request that was due has failed. */
  async #learnOwner(due: Action): Promise<void> {
    const { store, connection } = this.link;
    const reply = await connection.whoami(this.stop);
    const identity = identityIn(reply);
    await store.write(async (tables) => {
      // Another process may have stored one meanwhile.
      tables.head.owner ||= identity?.owner ?? "";
      if (tables.head.owner !== "") return;
      if (due.verb === "ask") settleAsk(tables.state, store.now(), due.marks, undefined);
      if (due.verb === "report") settleReport(tables.state, store.now(), undefined);
      if (due.verb !== "send") return;
      const rows = await tables.rows(due.rows.map((row) => row.key));
      await this.#settleUpload(tables, { send: due, rows }, failureOnly(reply), false);
    });
  }

  async #upload(batch: Batch, owner: string): Promise<void> {
    const reply = await this.link.connection.post(batch.path, owner, batch.body, this.stop);
    await this.link.store.write((tables) => this.#settleUpload(tables, batch, reply, true));
  }

  async #settleUpload(tables: Tables, { send, rows }: { send: Send; rows: RowRecord[] }, reply: Reply, hasLeft: boolean): Promise<void> {
    const { head } = tables;
    const { store, connection, random, dateOf, online } = this.link;
    const report = this.#report;
    const now = store.now();
    const ids = send.rows.map((row) => row.id);
    const outcome = judge(ids, head.owner, reply);
    // If connectivity went meanwhile, that is not held against the rows.
    if (!outcome.answered && !online) return;

    const waiting = await waitingKinds(tables);
    const settlement = settle(this.#machine(tables), { sent: send, reply, outcome, now, random: random(), dateOf, hasLeft, waiting });
    if (settlement.restored) report.repaired += await repairAll(tables, now);
    report.sent += await applyUpdates(tables, rows, settlement.updates, now);
    const gaps = outcome.gaps.filter((gap) => rows.some((row) => row.runId === gap.runId));
    report.repaired += await repairGaps(tables, gaps, now);
    if (settlement.passed) report.failure = null;
    if (settlement.heldBy) {
      report.failure = explain(settlement.heldBy);
      head.failedAddress = checksum(connection.address);
    }
  }

  async #ask(marks: string[], owner: string): Promise<void> {
    const { store, connection } = this.link;
    const reply = await connection.post("/v1/runs:check", owner, JSON.stringify({ runs: [], marks }), this.stop);
    await store.write(async (tables) => {
      const restored = settleAsk(tables.state, store.now(), marks, judgeAsk(owner, reply));
      if (restored) this.#report.repaired += await repairAll(tables, store.now());
    });
  }

  async #sendDeviceReport(owner: string): Promise<void> {
    const { store, connection, device } = this.link;
    // The report's number is committed before it leaves.
    const { report, said } = await store.write(async (tables) => {
      const now = store.now();
      const stands = await this.#standing(tables);
      return { report: await nextReport(tables, stands, device, now), said: toReported(stands, now) };
    });
    const result = judgeReport(await connection.post("/v1/devices:report", owner, JSON.stringify(report), this.stop));
    await store.write(({ head, state }) => {
      // An earlier number was only overtaken by another process that shares this outbox.
      if (result === "taken" && report.number === head.lastReport && !this.#hasNewId) {
        this.#hasNewId = true;
        head.deviceId = crypto.randomUUID();
        reportAnew(state, store.now());
      } else {
        settleReport(state, store.now(), result === "delivered" ? said : undefined);
      }
    });
  }
}
