import { append } from "./queue/append.js";
import { parseEntry, RUN_FINISHED } from "./row/entry.js";
import { notAllowed, notFound, unreadable } from "./errors.js";
import { compactObject, type JsonObject, parseExactly, stringifyExactly } from "./row/json.js";
import { prefix } from "./queue/record.js";
import type { Alongside, Store } from "./queue/store.js";
import type { Tables } from "./queue/tables.js";

/** The run ids that the service takes. With any other, it would reject every event of the run. */
const RUN_ID = /^(?!\.+$)[\w.:-]{1,128}$/;

/** One step of a workflow. */
export interface WorkflowNode {
  /** Names the step within its workflow, such as `pay`. */
  id: string;
  /** What sort of step it is, such as `http`. */
  type?: string;
  /** What the step acts on, such as a host. The service's review rules read it. */
  target?: string;
}

/**
 * Writes the events of one run, and gives each its id, `seq` and time. Get one from `Runs.start` or `Runs.resume`.
 *
 * Its place is kept in the storage, so it outlives the page or process. A call that fails uses up no `seq`.
 */
export interface Recorder<Native = unknown> {
  readonly runId: string;
  /** The members of a step's payload go into its event, beside the step's own. It is an object, or the text of a JSON object. */
  nodeStarted(node: WorkflowNode, payload?: string | object): Promise<void>;
  /** This and `nodeFailed` add `durationMs`, the time since the step's latest start, unless the payload has its own. */
  nodeFinished(node: WorkflowNode, payload?: string | object): Promise<void>;
  nodeFailed(node: WorkflowNode, error: string, payload?: string | object): Promise<void>;
  /** Records the end of the run. Nothing can be recorded after it. */
  finish(status: "succeeded" | "failed" | "cancelled"): Promise<void>;
  /** Records an event of any type. The payload is an object, or the text of a JSON object. */
  record(type: string, payload?: string | object, alongside?: Alongside<Native>): Promise<void>;
}

export function newRecorder<Native>(store: Store<Native>, runId: string): Recorder<Native> {
  const record: Recorder<Native>["record"] = async (type, payload, alongside) => {
    const text = payload === undefined ? undefined : compactObject(payload);
    await store.write(async (tables) => {
      await appendEvent(tables, { runId, seq: (await lastSeq(tables, runId)) + 1, type }, text, store.now());
    }, alongside);
  };
  async function recordStep(type: string, node: WorkflowNode, payload: string | object = {}, error?: string): Promise<void> {
    const own = { nodeId: node.id, nodeType: node.type, target: node.target, error };
    const members: JsonObject = { ...parseExactly(compactObject(payload)), ...parseExactly(compactObject(own)) };
    const startKey = prefix.step(runId) + JSON.stringify(node.id);
    await store.write(async (tables) => {
      const now = store.now();
      const isStart = type === "NodeStarted";
      const duration = now - Number((await tables.get([startKey]))[0]);
      if (!isStart && duration >= 0 && !("durationMs" in members)) members.durationMs = duration;
      await appendEvent(tables, { runId, seq: (await lastSeq(tables, runId)) + 1, type }, stringifyExactly(members), now);
      tables.set(startKey, isStart ? String(now) : undefined);
    });
  }
  return {
    runId,
    record,
    nodeStarted: (node, payload) => recordStep("NodeStarted", node, payload),
    nodeFinished: (node, payload) => recordStep("NodeFinished", node, payload),
    nodeFailed: (node, error, payload) => recordStep("NodeFailed", node, payload, error),
    finish: (status) => record(RUN_FINISHED, { status }),
  };
}

export async function startRun(tables: Tables, runId: string, workflowId: string | undefined, now: number): Promise<void> {
  if (!RUN_ID.test(runId)) unreadable(`the run id ${JSON.stringify(runId)} must be 1 to 128 of A-Z a-z 0-9 . _ : - and not only dots`);
  const [open] = await tables.get([openRunKey(runId)]);
  const [event] = await tables.first(1, { prefix: prefix.run(runId) });
  if (open !== undefined || event) notAllowed(`run ${JSON.stringify(runId)} has been started before`);
  await appendEvent(tables, { runId, seq: 1, type: "RunStarted" }, compactObject({ workflowId }), now);
}

/** @throws OutboxError unless the run was started and has not finished. */
export async function lastSeq(tables: Tables, runId: string): Promise<number> {
  const [seq] = await tables.get([openRunKey(runId)]);
  return Number(seq ?? notFound(`an unfinished run ${JSON.stringify(runId)}`));
}

export async function openRuns(tables: Tables): Promise<string[]> {
  const runIds: string[] = [];
  for await (const keys of tables.keyPages({ prefix: prefix.openRun })) {
    runIds.push(...keys.map((key) => JSON.parse(key.slice(prefix.openRun.length)) as string));
  }
  return runIds;
}

function openRunKey(runId: string): string {
  return prefix.openRun + JSON.stringify(runId);
}

async function appendEvent(
  tables: Tables,
  event: { runId: string; seq: number; type: string },
  payload: string | undefined,
  now: number,
): Promise<void> {
  const bare = JSON.stringify({ id: crypto.randomUUID(), ...event, occurredAt: new Date(now) });
  // The payload is joined as text, so that its numbers keep their digits.
  const text = payload === undefined ? bare : `${bare.slice(0, -1)},"payload":${payload}}`;
  await append(tables, parseEntry("event", text), now);
  tables.set(openRunKey(event.runId), event.type === RUN_FINISHED ? undefined : String(event.seq));
  if (event.type !== RUN_FINISHED) return;
  for await (const keys of tables.keyPages({ prefix: prefix.step(event.runId) })) for (const key of keys) tables.set(key, undefined);
}
