import assert from "node:assert/strict";
import { test } from "node:test";
import { DAY, HOUR, newDevice, sale, START, unreachable } from "./support/device.js";
import { answer } from "./support/requests.js";

async function newTill(options) {
  const device = await newDevice(options);
  let last = 0;
  device.ringUp = async (count) => {
    await device.outbox.addAll(Array.from({ length: count }, () => ["sale", sale(`s${++last}`)]));
    await device.uploader.sync();
  };
  return device;
}

test("one backup restored and then a newer one loses nothing", async () => {
  const { service, ringUp } = await newTill();
  const restoreFirst = service.backUp();
  await ringUp(5);
  const restoreSecond = service.backUp();
  restoreFirst();
  await ringUp(20);
  restoreSecond();
  await ringUp(1);
  assert.equal(service.held.size, 26);
});

test("another sender of the last row does not hide a restore", async () => {
  const { service, ringUp } = await newTill();
  const restore = service.backUp();
  await ringUp(50);
  restore().held.add("s50");
  await ringUp(1);
  assert.equal(service.held.size, 51);
});

test("restores never use up a row's repairs", async () => {
  const { service, ringUp, uploader } = await newTill();
  const restore = service.backUp();
  await ringUp(20);
  for (let i = 0; i < 5; i++) {
    restore();
    assert.deepEqual([(await uploader.sync()).repaired, service.held.size], [20, 20]);
  }
});

test("a backup between tries that got no reply hides no later row", async () => {
  const device = await newTill();
  const { service } = device;
  device.network = service.loseReply;
  await device.ringUp(3);
  const restore = service.backUp();
  await device.ringUp(3);
  device.network = service.answer;
  await device.uploader.sync();
  restore();
  await device.uploader.sync();
  assert.equal(service.held.size, 6);
});

test("a reply drops only the marks that its request named", async () => {
  const device = await newTill();
  const { service, uploader } = device;
  const restore = service.backUp();
  await device.outbox.add("sale", sale("a"));
  await device.restart();
  // Another process gets a row confirmed, and then a restore loses it before the slow request arrives.
  device.network = async (request) => {
    device.network = service.answer;
    await device.ringUp(1);
    restore();
    return service.answer(request);
  };
  await uploader.step();
  await uploader.sync();
  assert.deepEqual([...service.held].sort(), ["a", "s1"]);
});

for (const clock of ["device", "service"]) {
  test(`a ${clock}'s clock that is a week ahead prunes nothing early`, async () => {
    const device = await newTill();
    const { service } = device;
    service.now = () => START;
    const restore = service.backUp();
    await device.ringUp(50);
    if (clock === "device") device.now += 7 * DAY;
    else service.now = () => START + 7 * DAY;
    await device.uploader.sync();
    device.now = START + HOUR;
    service.now = () => START + HOUR;
    restore();
    await device.uploader.sync();
    assert.equal(service.held.size, 50);
  });
}

test("nothing is pruned while the service is silent", async () => {
  const device = await newTill();
  await device.ringUp(2);
  device.now += 30 * DAY;
  device.network = unreachable;
  await device.uploader.sync();
  assert.equal((await device.outbox.counts()).sent, 2);
});

test("rows that were confirmed with no mark are sent again, and not pruned before", async () => {
  const device = await newTill();
  await device.ringUp(1);
  device.network = ({ ids = [] }) => answer(200, { received: ids, accepted: ids, duplicates: [], rejected: [], retry: [], gaps: [] });
  await device.ringUp(1);
  device.now += 30 * DAY;
  device.network = device.service.answer;
  await device.uploader.sync();
  assert.deepEqual([...device.service.held], ["s1", "s2"]);
});

test("a row that has used up its repairs on a gap becomes stuck", async () => {
  const device = await newDevice();
  await device.outbox.add("event", { id: "a", runId: "r", seq: 1 });
  const gaps = [{ runId: "r", missing: [[1, 1]] }];
  device.network = async (request) => answer(200, { ...(await device.service.answer(request).json()), gaps });
  assert.equal((await device.uploader.sync()).repaired, 3);
  const { state, failure, mayBeHeld } = await device.row("a", "event");
  assert.deepEqual([state, failure.code, mayBeHeld], ["rejected", "lost_by_service", true]);
  device.network = device.service.answer;
  await device.outbox.retryAll();
  assert.equal((await device.uploader.sync()).sent, 1);
});

test("a device with a stuck row reports again after a restore", async () => {
  const { service, ringUp, outbox, uploader, requests } = await newTill({ reports: true });
  const restore = service.backUp();
  await outbox.add("sale", sale("bad"));
  await ringUp(1);
  restore();
  requests.length = 0;
  await uploader.sync();
  assert.deepEqual([requests.at(-1).path, requests.at(-1).body.stuck], ["/v1/devices:report", 1]);
});
