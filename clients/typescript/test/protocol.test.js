import assert from "node:assert/strict";
import { test } from "node:test";
import Database from "better-sqlite3";
import { identityOf } from "counterfoil-outbox";
import { sqliteStorage } from "counterfoil-outbox/node";
import { canonical, parseExactly } from "#internal/row/json.js";
import { judge } from "#internal/machine/judge.js";
import { newDevice, published, START } from "./support/device.js";
import { playSchedule } from "./support/schedules.js";

assert(["cases", "schedules", "tokens", "recordings"].every((list) => published[list].length > 0));

for (const { name, request, reply, fates, answered } of published.cases) {
  test(`case: ${name}`, () => {
    const outcome = judge(request.ids, request.owner ?? "", { body: "", owner: "", ...reply });
    assert.deepEqual({ fates: request.ids.map((id) => outcome.fateOf(id).verdict), answered: outcome.answered }, { fates, answered });
  });
}

for (const schedule of published.schedules) {
  test(`schedule: ${schedule.name}`, async () => {
    const { got, want } = await playSchedule(schedule, sqliteStorage(new Database(":memory:")));
    assert.deepEqual(got, want);
  });
}

for (const { name, token, owner } of published.tokens) {
  test(`token: ${name}`, async () => {
    assert.equal(
      await identityOf(token).then(
        (identity) => identity?.owner ?? "ask",
        () => "",
      ),
      owner,
    );
  });
}

for (const { name, calls } of published.recordings) {
  test(`recording: ${name}`, async () => {
    const device = await newDevice();
    for (const { at, call, runId = "", nodeId, payload, error, recorded, result } of calls) {
      device.now = START + at;
      await device.restart();
      const rest = call === "nodeFailed" ? [error, payload] : [payload];
      const made = call === "startRun" ? device.runs.start("w", runId) : (await device.runs.resume(runId))[call]({ id: nodeId }, ...rest);
      if (result) {
        await assert.rejects(made, { reason: result });
        continue;
      }
      await made;
      const trace = await device.runs.trace(runId);
      const last = trace.at(-1);
      assert.deepEqual([last.seq, canonical(parseExactly(last.body).payload)], [trace.length, canonical(parseExactly(recorded))]);
    }
  });
}
