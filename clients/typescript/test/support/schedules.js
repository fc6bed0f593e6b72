// Plays the schedules of docs/protocol-cases.json on any storage. It runs in a browser too.

import { FIRST_TO_SIGN_IN, Outbox, ownerOf, Uploader } from "counterfoil-outbox";
import { leave } from "#internal/machine/chores.js";
import { Pass } from "#internal/pass.js";
import { force } from "#internal/queue/queue.js";
import { answer, readRequest, unsentRows } from "./requests.js";

const START = Date.parse("2026-03-01T09:00:00Z");

/** In the schedules, an absent member is empty or 0. */
const withoutEmpty = (request) => Object.fromEntries(Object.entries(request).filter(([, value]) => value && value.length !== 0));

/** Returns, for each step, what the schedule wants and what happened, in one shape. */
export async function playSchedule(schedule, storage) {
  const want = schedule.steps.map(({ at, add = [], amend = [], exchanges, after }) => ({
    at,
    results: [...add, ...amend].map((row) => row.result ?? ""),
    requests: exchanges.map((exchange) => withoutEmpty(exchange.request)),
    after: { wait: 0, reasons: {}, mayBeHeld: [], ...after },
  }));
  const got = [];
  const deviceIds = [];
  for (const step of schedule.steps) got.push(await playStep(schedule, step, storage, deviceIds));
  return { got: JSON.parse(JSON.stringify(got)), want };
}

async function playStep(schedule, step, storage, deviceIds) {
  let now = START + step.at;
  const requests = [];
  async function fetch(url, init) {
    const { path, ids, body, headers } = await readRequest(url, init);
    const { took = 0, reply = { status: 0 } } = step.exchanges[requests.length] ?? {};
    const { marks, pending, stuck, number, deviceId, oldestUnsentAt, unsent, discarded } = body;
    if (deviceId && !deviceIds.includes(deviceId)) deviceIds.push(deviceId);
    const device = deviceIds.indexOf(deviceId) + 1;
    const owner = schedule.firstToSignIn && headers["Counterfoil-Owner"];
    requests.push(withoutEmpty({ path, owner, ids, marks, pending, stuck, number, device, oldestUnsentAt, unsent, discarded }));
    now += took;
    if (reply.timedOut) throw Object.assign(new Error("timed out"), { name: "TimeoutError" });
    if (reply.status === 0) throw new TypeError("fetch failed");
    return answer(reply.status, reply.body, { "Retry-After": String(reply.retryAfter ?? 0) });
  }

  const owner = schedule.firstToSignIn ? FIRST_TO_SIGN_IN : await ownerOf("acme", "north");
  const outbox = await Outbox.open(storage, { owner, now: () => now });
  const uploader = new Uploader(outbox, { url: "https://service.test", token: "token", reports: schedule.reports, fetch });
  uploader.link.rules.batchRows = schedule.batchRows;
  uploader.link.random = () => schedule.random;
  uploader.link.dateOf = (time) => new Date(time).toISOString().slice(0, 10);
  uploader.link.connection.repeatsRequests = false;
  const results = await edit(outbox, step);

  let wait = 0;
  if (step.call === "wake") uploader.wake();
  // The public sync is these two together.
  if (step.call === "sync") await new Pass(uploader.link).run(force);
  else if (step.call === "finish") await new Pass(uploader.link).run((tables) => leave(tables.state));
  else if (step.call) wait = (await uploader.step()).nextStepMs;

  const reasons = {};
  for (const { failure } of await outbox.rows("stuck", { limit: Infinity })) reasons[failure.code] = (reasons[failure.code] ?? 0) + 1;
  const mayBeHeld = (await unsentRows(outbox)).filter((row) => row.mayBeHeld).map((row) => row.id);
  return { at: step.at, results, requests, after: { wait, ...(await outbox.counts()), reasons, mayBeHeld } };
}

/** Does what a step does to the rows before its call, and returns the result of each addition and correction. */
async function edit(outbox, { add = [], amend = [], discard = [] }) {
  const textOf = ({ body, pad = 0 }) => body.replace("PAD", "x".repeat(pad));
  const keyOf = async (id) => [...(await unsentRows(outbox)), ...(await outbox.rows("sent"))].find((row) => row.id === id).key;
  const results = [];
  const note = async (call) =>
    results.push(
      await call.then(
        (result) => (result === false ? "same" : ""),
        (error) => error.reason ?? String(error),
      ),
    );
  for (const row of add) await note(outbox.add(row.kind, textOf(row)));
  for (const row of amend) await note(outbox.correct(await keyOf(row.id), textOf(row), "why"));
  for (const id of discard) await outbox.discard(await keyOf(id), "why");
  return results;
}
