import assert from "node:assert/strict";
import { test } from "node:test";
import { newDevice, refusal, sale } from "./support/device.js";

test("any kind goes to the route for records, whatever its name", async () => {
  const { outbox, uploader, requests } = await newDevice();
  const kinds = ["constructor", "inspection", "sent", "stuck"];
  await outbox.addAll(kinds.map((kind) => [kind, { local_id: "a" }]));
  assert.deepEqual(await outbox.counts(), { pending: 4, stuck: 0, sent: 0 });
  await uploader.step();
  assert.deepEqual(
    requests.map(({ path, body }) => [path, body.records]),
    kinds.map((kind) => [`/v1/records:push?kind=${kind}`, [{ local_id: "a" }]]),
  );
});

test("an undeclared kind is stuck alone, and recovers by itself", async () => {
  const device = await newDevice();
  const { outbox, uploader, service } = device;
  device.network = (request) => (request.body.records ? refusal(404, "unknown_kind") : service.answer)(request);
  await outbox.addAll([
    ["inspection", sale("i1")],
    ["inspection", sale("i2")],
    ["sale", sale("a")],
  ]);
  const { sent, nextStepMs } = await uploader.step();
  assert.deepEqual([sent, await outbox.hold(), await outbox.counts()], [1, null, { pending: 0, stuck: 2, sent: 1 }]);
  assert.equal((await device.row("i2", "inspection")).failure.code, "unknown_kind");
  device.network = service.answer;
  assert.equal((await uploader.step()).sent, 0);
  device.now += nextStepMs;
  assert.equal((await uploader.step()).sent, 2);
});
