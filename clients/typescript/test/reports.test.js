import assert from "node:assert/strict";
import { test } from "node:test";
import { localDate, readTime } from "#internal/row/time.js";
import { DAY, HOUR, newDevice, refusal, sale, START } from "./support/device.js";

const REPORT = "/v1/devices:report";
const dated = (id, time) => sale(id, { occurred_at: new Date(time) });

/** `reportsOfStep` makes a pass an hour later, and returns its reports. */
async function newTill(options) {
  const device = await newDevice({ reports: true, ...options });
  device.uploader.link.dateOf = (time) => String(Math.floor(time / DAY));
  device.reportsOfStep = async () => {
    device.requests.length = 0;
    device.now += HOUR;
    await device.uploader.step();
    return device.requests.filter(({ path }) => path === REPORT).map(({ body }) => body);
  };
  return device;
}

test("a report says what is stuck and since when, and holds no row's content", async () => {
  const { outbox, reportsOfStep } = await newTill({ deviceName: "🧾".repeat(200), app: "pos/3.1.0" });
  await outbox.add("sale", sale("bad", { occurred_at: "2026-02-27 18:00:00+0700" }));
  const [{ deviceId, nonce, ...report }] = await reportsOfStep();
  assert.match(`${deviceId} ${nonce}`, /^[0-9a-f-]{36} [0-9a-f-]{36}$/);
  assert.deepEqual(report, {
    number: 1,
    name: "🧾".repeat(128),
    app: "pos/3.1.0",
    clock: "2026-03-01T10:00:00.000Z",
    pending: 0,
    stuck: 1,
    oldestUnsentAt: "2026-02-27T11:00:00.000Z",
    reasons: [{ code: "invalid_time", count: 1 }],
    kinds: ["sale"],
    unsent: [{ kind: "sale", count: 1, oldestAt: "2026-02-27T11:00:00.000Z" }],
    discarded: [],
  });

  await outbox.add("stock-movement", sale("bad", { occurred_at: "yesterday" }));
  const [next] = await reportsOfStep();
  assert.deepEqual([next.number, next.oldestUnsentAt, next.unsent[1]], [2, undefined, { kind: "stock-movement", count: 1 }]);
});

test("a time is read only if it is certain", () => {
  for (const time of ["2026-03-01T09:00:00Z", "2026-03-01t16:00:00.0004+0700", "2026-03-01 08:30:00-00:30", START])
    assert.equal(readTime(time), START);
  for (const time of [
    "2026-03-01T09:00:00",
    "2026-02-30T09:00:00Z",
    "2026-03-01T24:00:00Z",
    "03/01/2026",
    START / 1000,
    START + 0.5,
    1e15,
    String(START),
  ]) {
    assert.equal(readTime(time), null, time);
  }
});

test("a report goes when one stuck receipt is mended and an older one sticks", async () => {
  const { outbox, reportsOfStep } = await newTill();
  await outbox.add("sale", dated("bad1", START));
  await reportsOfStep();
  await outbox.correct(1, dated("good", START), "typo");
  await outbox.add("sale", dated("bad2", START - 2 * DAY));
  assert.equal((await reportsOfStep())[0].oldestUnsentAt, "2026-02-27T09:00:00.000Z");
});

test("a sale that goes at once needs no report, unless it is the day's first", async () => {
  const device = await newTill();
  const reportsOfSale = async (id) => (await device.outbox.add("sale", dated(id, device.now))) && (await device.reportsOfStep()).length;
  assert.deepEqual([await reportsOfSale("a"), await reportsOfSale("b")], [1, 0]);
  device.now += 13 * HOUR;
  assert.deepEqual([await reportsOfSale("c"), await reportsOfSale("d")], [1, 0]);
});

test("the day is the device's own", () => {
  process.env.TZ = "Asia/Bangkok";
  assert.deepEqual([localDate(START + 8 * HOUR - 1), localDate(START + 8 * HOUR)], ["2026-03-01", "2026-03-02"]);
});

test("the latest 50 discards are listed, and the older ones are summed up", async () => {
  const { outbox, reportsOfStep } = await newTill();
  await reportsOfStep();
  await outbox.addAll(Array.from({ length: 53 }, (_, i) => ["sale", dated(`s${i}`, START - i * HOUR)]));
  await outbox.add("event", { id: "e" });
  for (let key = 1; key <= 54; key++) await outbox.discard(key, "a test");
  const [{ discarded }] = await reportsOfStep();
  const at = (hours) => new Date(START - hours * HOUR).toISOString();
  assert.deepEqual(
    [discarded.length, discarded[0], discarded[50]],
    [51, { kind: "sale", count: 1, from: at(0), to: at(0) }, { kind: "sale", count: 3, from: at(52), to: at(50) }],
  );
});

test("a copy of an outbox takes a new id, at most once in a pass", async () => {
  const device = await newTill();
  device.network = refusal(409, "taken");
  const reports = await device.reportsOfStep();
  assert.deepEqual([reports.length, new Set(reports.map((report) => report.deviceId)).size], [2, 2]);
});
