// Seeded schedules of faults, checked against a plain model: sets of ids. SEEDS=1000 runs more of them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FIRST_TO_SIGN_IN } from "counterfoil-outbox";
import { DAY, newDevice, refusal, SECOND, START, unreachable } from "./support/device.js";
import { newDice } from "./support/dice.js";
import { answer, unsentRows } from "./support/requests.js";

for (let seed = 1; seed <= Number(process.env.SEEDS ?? 10); seed++) {
  test(`no fault loses a row, and the queue drains once they stop (seed ${seed})`, () => trial(newDice(seed)));
}

async function trial(dice) {
  const device = await newDevice({ reports: true, owner: FIRST_TO_SIGN_IN });
  const { service } = device;
  service.now = () => START; // Only the device's clock jumps, so no row may be pruned.
  const added = [];
  const discarded = new Set();
  let kill;

  const faults = [
    unreachable,
    service.loseReply,
    (request) => service.loseReply(request).finally(() => kill.abort()),
    () => Promise.reject(new DOMException("timed out", "TimeoutError")),
    async (request) => answer(200, (await service.answer(request).text()).slice(0, 30)),
    () => answer(200, "<html>Sign in</html>"),
    () => answer(429, "", { "Retry-After": "60" }),
    (request) => (request.ids?.length > 1 ? answer(413) : service.answer(request)),
    ({ ids = [] }) => answer(503, { received: [], accepted: [], duplicates: [], rejected: [], retry: ids, gaps: [] }),
    refusal(401, "unauthorized"),
    refusal(404, "not_found"),
    refusal(404, "unknown_kind"),
    refusal(409, "taken"),
  ];

  async function restart() {
    await device.restart();
    device.uploader.link.rules.batchRows = 4;
    device.uploader.link.random = () => dice.below(1000);
  }

  async function add() {
    for (let rows = dice.below(5); rows >= 0; rows--) {
      const id = (dice.below(8) === 0 ? "bad" : "row") + added.length;
      const kind = dice.oneOf(["event", "sale", "stock-movement", "stuck", "constructor"]);
      await device.outbox.add(kind, kind === "event" ? { id, runId: `r${dice.below(3)}`, seq: added.length } : { local_id: id });
      added.push(id);
    }
  }

  const pass = (call) => async () => {
    kill = new AbortController();
    try {
      const { nextStepMs } = await device.uploader[call](kill.signal);
      device.now += Math.min(nextStepMs, 300 * SECOND);
    } catch (error) {
      if (error !== kill.signal.reason) throw error;
      await restart();
    }
  };

  async function decide() {
    const row = dice.oneOf(await unsentRows(device.outbox));
    if (!row) return;
    if (dice.below(2) === 0) return device.outbox.retry(row.key);
    await device.outbox.discard(row.key, "a test");
    discarded.add(row.id);
  }

  const jumpClock = () => (device.now += (dice.below(2000) - 1000) * dice.oneOf([SECOND, DAY / 10]));

  async function checkSafety() {
    const unsent = await unsentRows(device.outbox);
    const kept = await device.outbox.rows("sent", { limit: Infinity });
    const safe = new Set([...discarded, ...service.held, ...[...unsent, ...kept].map((row) => row.id)]);
    assert.deepEqual(
      added.filter((id) => !safe.has(id)),
      [],
      "lost rows",
    );
    assert.deepEqual(
      unsent.filter((row) => !row.mayBeHeld && service.held.has(row.id)),
      [],
      "held, but said not to be",
    );
    const { pending, stuck } = await device.outbox.counts();
    assert.deepEqual([pending, pending + stuck], [unsent.filter((row) => row.state === "pending").length, unsent.length], "the badge");
  }

  await restart();
  device.network = (request) => (dice.below(2) === 0 ? service.answer : dice.oneOf(faults))(request);
  const backups = [service.backUp()];
  const backUpOrRestore = () => (dice.below(2) === 0 ? backups.push(service.backUp()) : dice.oneOf(backups)());
  for (let turn = 1; turn <= 60; turn++) {
    await dice.oneOf([
      add,
      add,
      add,
      pass("step"),
      pass("step"),
      pass("step"),
      pass("sync"),
      jumpClock,
      restart,
      decide,
      backUpOrRestore,
    ])();
    await checkSafety();
  }

  device.network = service.answer;
  for (let i = 0; i < 12; i++) {
    const { nextStepMs } = await device.uploader.step();
    device.now += nextStepMs;
  }
  const undecided = added.filter((id) => !discarded.has(id));
  const bad = undecided.filter((id) => id.startsWith("bad"));
  assert.deepEqual(
    undecided.filter((id) => !service.held.has(id)),
    bad,
    "the rows that the service lacks",
  );
  assert.deepEqual(
    (await unsentRows(device.outbox)).map((row) => row.id),
    bad,
    "the rows that are left",
  );
}
