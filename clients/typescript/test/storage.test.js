import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import Database from "better-sqlite3";
import { FIRST_TO_SIGN_IN, Outbox, rescue } from "counterfoil-outbox";
import { sqliteStorage } from "counterfoil-outbox/node";
import { HOUR, newDevice, OWNER, refused, sale, SECOND, temporaryFolder, unreachable } from "./support/device.js";
import { describeOutbox, golden } from "./support/golden.js";

const itemsOf = (database) => Object.fromEntries(database.prepare("SELECT key, value FROM counterfoil_items").raw().all());
const goldenFile = (version) => new Database(readFileSync(new URL(`golden/v${version}.db`, import.meta.url)));

describe("stored data", () => {
  for (const version of [1, 2]) {
    test(`the golden file of version ${version} opens whole, and its rows are sent`, async () => {
      const database = goldenFile(version);
      assert.deepEqual(itemsOf(database), golden[version].items);
      const device = await newDevice({ database, owner: FIRST_TO_SIGN_IN, reports: true });
      device.now += 10 * SECOND;
      assert.deepEqual(await describeOutbox(device.outbox), golden[version].shows);
      await (await device.runs.resume("run-1")).finish("succeeded");
      device.network = (request) => new Response(device.service.answer(request).body); // The sample's owner is not the service's.
      await device.uploader.sync();
      assert.deepEqual(
        (await device.outbox.rows("stuck")).map((row) => row.id),
        ["bad"],
      );
      assert.deepEqual([(await device.outbox.counts()).pending, device.service.held.has("sent")], [0, true]);
      assert.equal(device.requests[0].headers["Counterfoil-Owner"], "acme");
      assert.equal(device.requests.at(-1).body.oldestUnsentAt, "2026-03-01T08:00:00.000Z");
    });
  }

  test("an upgrade that fails changes nothing, and one that works leaves nothing of version 1", async () => {
    const database = goldenFile(1);
    database.exec("CREATE TRIGGER full BEFORE INSERT ON counterfoil_items WHEN new.key = 'outbox' BEGIN SELECT raise(FAIL, 'full'); END");
    await assert.rejects(newDevice({ database, owner: FIRST_TO_SIGN_IN }), /full/);
    assert.deepEqual(itemsOf(database), golden[1].items);
    database.exec("DROP TRIGGER full");
    await newDevice({ database, owner: FIRST_TO_SIGN_IN });
    assert.doesNotMatch(JSON.stringify(itemsOf(database)), /witnesses|soldAt|group\/sale/);
  });

  test("data from a newer version is refused, and left as it is", async () => {
    const { database, outbox } = await newDevice();
    database.exec(`UPDATE counterfoil_items SET value = '{"version":3}' WHERE key = 'outbox'`);
    const before = database.serialize();
    await assert.rejects(Outbox.open(sqliteStorage(database), { owner: OWNER }), refused("newer-version"));
    await assert.rejects(outbox.add("sale", sale("a")), refused("newer-version"));
    assert.deepEqual(database.serialize(), before);
  });

  test("a damaged row is parked, and the rest go", async () => {
    const device = await newDevice();
    await device.outbox.addAll(["a", "b", "c"].map((id) => ["sale", sale(id)]));
    device.database.exec("UPDATE counterfoil_items SET value = replace(value, '1.00', '9.00') WHERE key = 'body/a1'");
    device.database.exec("DELETE FROM counterfoil_items WHERE key = 'body/a2'");
    await device.uploader.step();
    assert.deepEqual([...device.service.held], ["c"]);
    assert.deepEqual(
      (await device.outbox.rows("stuck")).map((row) => row.failure.code),
      ["damaged_row", "damaged_row"],
    );
  });

  test("a row whose record is unreadable is parked, and can be retried if its text is whole", async () => {
    const device = await newDevice();
    const { outbox, uploader } = device;
    await outbox.addAll([
      ["event", { id: "a", runId: "r", seq: 1 }],
      ["sale", sale("b")],
      ["sale", sale("c")],
    ]);
    device.database.exec("UPDATE counterfoil_items SET value = substr(value, 2) WHERE key IN ('row/a1', 'row/a2', 'body/a2')");
    await uploader.step();
    assert.deepEqual(
      (await outbox.rows("stuck")).map((row) => `${row.id} ${row.failure.code}`),
      ["a damaged_row", "b damaged_row"],
    );
    await outbox.retryAll();
    await uploader.step();
    assert.deepEqual([[...device.service.held], await outbox.counts()], [["c", "a"], { pending: 0, stuck: 1, sent: 2 }]);
  });

  test("a row whose record is gone is parked, and a discarded one stays discarded", async () => {
    const { outbox, uploader, database, service } = await newDevice();
    await outbox.addAll(["a", "b", "c"].map((id) => ["sale", sale(id)]));
    await outbox.discard(2, "a test");
    database.exec("DELETE FROM counterfoil_items WHERE key IN ('row/a1', 'row/a2')");
    await uploader.step();
    assert.deepEqual([await outbox.counts(), await outbox.retryAll()], [{ pending: 0, stuck: 1, sent: 1 }, 1]);
    await uploader.step();
    assert.deepEqual([[...service.held], (await outbox.rows("discarded"))[0].id], [["c", "a"], "b"]);
  });

  test("losing the uploader's state loses no row", async () => {
    const device = await newDevice();
    await device.outbox.add("sale", sale("a"));
    device.network = unreachable;
    await device.uploader.step();
    device.database.exec("UPDATE counterfoil_items SET value = '{oops' WHERE key = 'uploader'");
    device.network = device.service.answer;
    assert.equal((await device.uploader.step()).sent, 1);
  });
});

describe("a damaged page of SQLite", () => {
  const ids = Array.from({ length: 300 }, (_, i) => `s${i}`);

  /** Makes a file of 300 sales, and overwrites the leaf page of the outbox's table that has a key. */
  async function damagedAt(t, key, { sent = false } = {}) {
    const path = join(temporaryFolder(t), "outbox.db");
    const { outbox, uploader, database } = await newDevice({ database: new Database(path) });
    await outbox.addAll(ids.map((id) => ["sale", sale(id, { occurred_at: "2026-03-01T08:00:00Z" })]));
    if (sent) await uploader.step();
    database.exec("VACUUM").close();
    const file = readFileSync(path);
    const page = file.indexOf(key) & ~4095;
    assert.equal(file[page], 0x0a, "the key is on a leaf");
    writeFileSync(path, file.fill(0xff, page, page + 4096));
    return path;
  }

  for (const [part, key, isTextLost] of [
    ["an index", 'id/sale/"s150"', false],
    ["the rows' states", "row/c152", false],
    ["the rows' texts", "body/c150", true],
    ["the head", "outbox{", false],
  ]) {
    test(`among ${part} shows, and the readable rows are rescued`, async (t) => {
      const path = await damagedAt(t, key);
      const before = readFileSync(path);
      const opening = Outbox.open(sqliteStorage(new Database(path)), { owner: OWNER });
      if (part === "the head") await assert.rejects(opening, refused("damaged", /rescue/));
      else assert.deepEqual((await opening).liveCounts.getSnapshot(), { pending: 300, stuck: 1, sent: 0, damaged: true });

      const database = new Database(":memory:");
      const { rows, damaged } = await rescue(sqliteStorage(new Database(path)), sqliteStorage(database), { owner: OWNER });
      assert.deepEqual(readFileSync(path), before);
      const { outbox, uploader, service } = await newDevice({ database });
      assert.deepEqual([rows, await outbox.counts()], [300, { pending: 300 - damaged, stuck: damaged, sent: 0 }]);
      assert.equal(damaged > 0, part.startsWith("the rows"));

      await outbox.retryAll();
      await uploader.sync();
      const stuck = (await outbox.rows("stuck")).map((row) => row.id);
      assert.deepEqual([[...service.held, ...stuck].sort(), stuck.length], [ids.toSorted(), isTextLost ? damaged : 0]);
      assert.equal(await outbox.add("sale", sale("s0", { occurred_at: "2026-03-01T08:00:00Z" })), false);
      await outbox.add("sale", sale("new"));
      assert.equal((await outbox.find("sale", "new"))[0].key, 301);
    });
  }

  for (const { effect, pending } of [
    { effect: "holds only sent rows", pending: 0 },
    { effect: "stops the uploads", pending: 300 },
  ]) {
    test(`that ${effect} is reported to the office once, as a stuck row of unknown age`, async (t) => {
      const database = new Database(await damagedAt(t, "body/c150", { sent: pending === 0 }));
      const device = await newDevice({ database, reports: true });
      for (const hours of [0, 1]) {
        device.now += hours * HOUR;
        await (pending > 0 ? assert.rejects(device.uploader.step(), refused("damaged")) : device.uploader.step());
      }
      const reports = device.requests.filter(({ path }) => path === "/v1/devices:report");
      assert.deepEqual(
        reports.map(({ body }) => [body.pending, body.stuck, body.oldestUnsentAt, body.reasons]),
        [[pending, 1, undefined, [{ code: "damaged_file", count: 1 }]]],
      );
    });
  }

  test("a rescue keeps to the owner, and overwrites no outbox", async (t) => {
    const damaged = sqliteStorage(new Database(await damagedAt(t, "body/c150")));
    const empty = () => sqliteStorage(new Database(":memory:"));
    await assert.rejects(rescue(damaged, empty(), { owner: "0".repeat(32) }), refused("wrong-owner"));
    await assert.rejects(rescue(damaged, sqliteStorage(goldenFile(2)), { owner: OWNER }), refused("not-allowed", /empty/));
    await assert.rejects(rescue(empty(), empty(), { owner: OWNER }), refused("not-allowed", /nothing/));
  });
});
