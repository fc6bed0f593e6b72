// How the uploader reads the queue, and puts rows back into it.

import { FRESH } from "./append.js";
import type { Standing, View } from "../machine/actions.js";
import type { Gap } from "../machine/judge.js";
import type { PruneLimits } from "../machine/marks.js";
import { isProbing } from "../machine/next.js";
import { MAX_REPAIRS, type Rules } from "../machine/rules.js";
import { laneOf } from "../machine/state.js";
import { unsentKinds } from "./queries.js";
import { isDue, type Note, parked, prefix, type RowRecord, sortable, withNote } from "./record.js";
import type { Store } from "./store.js";
import { PAGE_KEYS, type Range, type Tables } from "./tables.js";

/** Returns the first batch of waiting rows that are not yet admitted. */
export function arrivals(tables: Tables, rules: Rules): Promise<RowRecord[]> {
  return tables.first(rules.batchRows, { prefix: prefix.row, after: sortable(tables.state.admitted) }, (row) => row.state === "waiting");
}

/** The rows that are set aside until after now. */
function setAside(now: number): Range {
  return { prefix: prefix.aside, after: sortable(now + 1) };
}

/** Reads the part of the queue that the machine looks at. */
export async function view(tables: Tables, rules: Rules, now: number, standing: Standing): Promise<View> {
  const { state } = tables;
  const isReady = (row: RowRecord) => isDue(row, now) && row.key <= state.admitted;
  const windows: View["windows"] = new Map();
  const probes: View["probes"] = new Map();
  for (const kind of unsentKinds(tables)) {
    const whole = { prefix: `${prefix.queue(kind)}${sortable(0)}/`, before: sortable(state.admitted + 1) };
    const halved = { prefix: prefix.queue(kind), after: sortable(1) };
    const first = await tables.first(rules.batchRows, whole, isReady);
    windows.set(kind, [...first, ...(await tables.first(rules.batchRows - first.length, halved, isReady))]);
    if (isProbing(state, kind)) {
      const { afterKey, afterRun } = laneOf(state, kind);
      const isProbe = (row: RowRecord) => isReady(row) && (row.runId === "" || row.runId !== afterRun);
      const [probe] = await tables.first(1, { ...whole, after: sortable(afterKey) }, isProbe);
      probes.set(kind, probe);
    }
  }
  const [soonest] = await tables.first(1, setAside(now), (row) => !isDue(row, now));
  const nextDue = (soonest?.dueAt ?? Infinity) - now;
  return { ...standing, kept: tables.count("sent"), arrivals: await arrivals(tables, rules), windows, probes, nextDue };
}

/** Admits every row, and ends every wait but a Retry-After. */
export async function wake(tables: Tables, now: number): Promise<void> {
  const { state } = tables;
  state.admitted = tables.head.lastKey;
  if (state.hold) state.hold.woken = true;
  for (const lane of Object.values(state.lanes)) lane.pause = null;
  for await (const row of tables.scan(setAside(now))) tables.save(row, { ...row, dueAt: now });
}

/** Makes a write by which a person queues rows again. They go without waiting for the queue's hold. */
export function requeueing<T>(store: Store, work: (tables: Tables, now: number) => Promise<T>): Promise<T> {
  return store.write(async (tables) => {
    const now = store.now();
    const result = await work(tables, now);
    await wake(tables, now);
    return result;
  });
}

/** Ends every wait, for a person's command. */
export async function force(tables: Tables, now: number): Promise<void> {
  await wake(tables, now);
  if (tables.state.hold) tables.state.hold.retryAfter = 0;
}

/** Returns a row as waiting, with nothing held against it. */
export function requeued(row: RowRecord, note: Note, repairs = 0): RowRecord {
  return withNote({ ...row, ...FRESH, repairs }, note);
}

/** Queues again the rows of a range, and returns how many there were. */
export async function requeue(tables: Tables, range: Range, note: Note): Promise<number> {
  let count = 0;
  for await (const row of tables.scan(range)) {
    tables.save(row, requeued(row, note));
    count++;
  }
  return count;
}

/** Queues again every confirmed row, because the service has been restored from a backup. */
export function repairAll(tables: Tables, now: number): Promise<number> {
  return requeue(tables, { prefix: prefix.group("sent") }, { at: now, type: "repaired" });
}

/** Queues again the confirmed rows in the gaps, and returns how many there were. One that has used up its repairs is parked. */
export async function repairGaps(tables: Tables, gaps: Gap[], now: number): Promise<number> {
  let count = 0;
  for (const { runId, missing } of gaps) {
    for (const [first, last] of missing) {
      for await (const row of tables.scan({ prefix: prefix.run(runId), after: sortable(first), before: sortable(last + 1) })) {
        if (row.state !== "sent") continue; // Nothing that is stuck, or that a person decided, is revived.
        if (row.repairs < MAX_REPAIRS) {
          tables.save(row, requeued(row, { at: now, type: "repaired" }, row.repairs + 1));
          count++;
        } else {
          tables.save(row, parked(row, now, "lost_by_service", `the service still lacks this row after ${MAX_REPAIRS} repairs`));
        }
      }
    }
  }
  return count;
}

/** Deletes a page of the rows that are old enough, so that appends never wait long. Returns true if there may be more. */
export async function pruneSome(tables: Tables, limits: PruneLimits): Promise<boolean> {
  // The rows with no `confirmedAt` are indexed under 0, and are never pruned.
  const confirmed = { prefix: prefix.group("sent"), after: sortable(1), before: sortable(limits.confirmedAt + 1) };
  const rows = await tables.first(PAGE_KEYS, confirmed, ({ sentAt }) => sentAt !== null && sentAt <= limits.sentAt);
  for (const row of rows) tables.remove(row);
  return rows.length === PAGE_KEYS;
}
