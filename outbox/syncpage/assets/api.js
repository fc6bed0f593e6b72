// What the Go handler answers. Every address is relative, so any prefix works.

/** @typedef {"pending" | "stuck" | "sent" | "discarded"} State */
/** @typedef {{pending: number, stuck: number, sent: number}} Counts */
/** @typedef {{problem: string, advice: string, message: string, retryAfter: boolean, since: string, until: string}} Hold */
/** @typedef {Counts & {damaged: false, canWake: boolean, hold?: Hold}} Status */
/** @typedef {Counts & {key: number, runId: string, lastSeq: number, marked: number, discarded: number}} Run */
/**
 * @typedef {object} Row
 * @property {number} key
 * @property {State} state
 * @property {string} detail
 * @property {number} attempts
 * @property {string} title
 * @property {string} gist
 * @property {string} problem
 * @property {string} advice
 * @property {string} error
 * @property {string} [occurredAt]
 * @property {boolean} waitsForPerson
 * @property {boolean} mayBeHeld
 */
/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {"text" | "number" | "time" | "boolean"} type
 * @property {string} value
 * @property {string} [time]
 * @property {boolean} isId
 * @property {boolean} atFault
 * @property {string} [suggestion]
 */
/** @typedef {{at: string, action: string, detail?: string, oldBody?: string}} Note */
/** @typedef {{row: Row, body: string, whole: boolean, history: Note[], fields?: Field[]}} Detail */
/**
 * @template T
 * @typedef {{items: T[], next?: number, more?: boolean}} Listing
 */
/** @typedef {"amend" | "mark-sent" | "discard"} Decision */
/** @typedef {{body?: string, fields?: Record<string, string>}} Correction */
/** @typedef {Correction & {do: Decision | "retry" | "retry-all" | "resend" | "wake" | "salvage" | "as-json", key?: number, run?: string, why?: string}} Action */
/** @typedef {{rows: number, report?: string, body?: string}} Done */

// Without a deadline, one hung request would leave old counts on show for ever.
const readTimeoutMs = 20_000;

/** The handler answered, and said no. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message @param {string} [field] The form's field that is at fault. */
  constructor(status, message, field) {
    super(message);
    this.status = status;
    this.field = field;
  }
}

/** @template T @param {string} address @param {RequestInit} init @returns {Promise<T>} */
async function ask(address, init) {
  const reply = await fetch(address, init);
  if (reply.status === 422) {
    const { message, field } = await reply.json();
    throw new Refusal(reply.status, message, field);
  }
  if (!reply.ok) throw new Refusal(reply.status, (await reply.text()).trim());
  return reply.json();
}

/** @template T @param {string} name @param {Record<string, string>} [query] @returns {Promise<T>} */
function read(name, query) {
  return ask(`${name}.json?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(readTimeoutMs) });
}

/** @type {() => Promise<Status | {damaged: true}>} */
export const status = () => read("status");
/** @type {(state: State, cursor: number) => Promise<Listing<Row>>} */
export const rows = (state, cursor) => read("rows", { state, cursor: `${cursor}` });
/** @type {(cursor: number) => Promise<Listing<Row>>} */
export const decided = (cursor) => read("decided", { cursor: `${cursor}` });
/** @type {(id: string) => Promise<Listing<Row>>} */
export const search = (id) => read("search", { id });
/** @type {(key: number) => Promise<Detail>} */
export const row = (key) => read("row", { key: `${key}` });
/** @type {(cursor: number) => Promise<Listing<Run>>} */
export const runs = (cursor) => read("runs", { cursor: `${cursor}` });
/** @type {(run: string) => Promise<Run>} */
export const run = (run) => read("run", { run });
/** @type {(run: string, cursor: number) => Promise<Listing<Row>>} */
export const trace = (run, cursor) => read("trace", { run, cursor: `${cursor}` });
/** @type {(action: Action) => Promise<Done>} */
export const act = (action) =>
  ask("act.json", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) });

/** @param {unknown} error */
export function describe(error) {
  return error instanceof Refusal ? error.message : "the app on this device is not answering";
}

/** Passes over the error for a row that has been pruned meanwhile. @param {unknown} error @returns {undefined} */
export function unlessPruned(error) {
  if (!(error instanceof Refusal && error.status === 404)) throw error;
}
