import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setImmediate } from "node:timers/promises";
import Database from "better-sqlite3";
import { newLocalId, Outbox, ownerOf, sqlStorage } from "counterfoil-outbox";
import { sqliteStorage } from "counterfoil-outbox/node";
import { DAY, newDevice, OWNER, refusal, refused, sale, temporaryFolder, unreachable, when } from "./support/device.js";

describe("adding", () => {
  test("text goes as it was written, but for white space", async () => {
    const { outbox, uploader, requests } = await newDevice();
    await outbox.add("sale", '\uFEFF{ "local_id": 9007199254740995,\r\n "total": 12.50, "note": "ใบเสร็จ \\u00e9 \\" 1 " }');
    await uploader.step();
    assert.equal(requests[0].text, '{"sales":[{"local_id":9007199254740995,"total":12.50,"note":"ใบเสร็จ \\u00e9 \\" 1 "}]}');
    assert.equal((await outbox.find("sale", "9007199254740995")).length, 1);
  });

  test("an unreadable row is refused with its cause", async () => {
    const { outbox } = await newDevice();
    const circular = sale("a");
    circular.self = circular;
    for (const [row, cause] of [
      ['{"local_id":"a","total":NaN}', /not JSON/],
      ["[]", /not a JSON object/],
      [undefined, /not JSON/],
      [circular, /circular/],
      [{ total: 1 }, /no "local_id"/],
      [{ local_id: { number: 7 } }, /"local_id" is an object, and must be text or a number/],
      [{ local_id: [7] }, /"local_id" is a list/],
      [sale("a", { total: NaN }), /"total" is NaN/],
      [sale("a", { occurred_at: new Date("soon") }), /"occurred_at" is Invalid Date/],
      [sale("a", { lines: new Map() }), /"lines" is a Map/],
      [sale("a", { total: 1n }), /BigInt/],
      ['{"local_id":"a","note":"\uD83E"}', /half of a character/],
      ['{"local_id":"\\uD83E"}', /half of a character/],
      [sale("x".repeat(1025)), /over 1024 characters/],
      [sale("a", { note: "é".repeat(8 << 20) }), /limit is 16777216/],
      [`{"local_id":"a","deep":${"[".repeat(200)}${"]".repeat(200)}}`, /200 levels/],
    ]) {
      await assert.rejects(outbox.add("sale", row), refused("unreadable", cause));
    }
    for (const kind of ["Sale", "run", "a/b", "sale\n", "a".repeat(41), undefined])
      await assert.rejects(outbox.add(kind, sale("a")), refused("unreadable", /a kind is/));
    assert.deepEqual(await outbox.counts(), { pending: 0, stuck: 0, sent: 0 });
  });

  test("another spelling of a queued row is the same row, and other content is a conflict", async () => {
    const { outbox } = await newDevice();
    assert.equal(await outbox.add("sale", '{"local_id":"7","total":12.50,"big":9007199254740995}'), true);
    assert.equal(await outbox.add("sale", '{"big":9007199254740995,"total":1.25e1,"local_id":7}'), false);
    await assert.rejects(outbox.add("sale", '{"local_id":"7","total":12.50,"big":9007199254740996}'), refused("conflict"));
    assert.equal(await outbox.add("stock-movement", { local_id: "7" }), true);

    assert.equal(
      await outbox.add("event", { id: "AB", runId: 42, seq: "3.0", occurredAt: "2026-03-01T09:00:00+07:00", payload: null }),
      true,
    );
    assert.equal(await outbox.add("event", { id: "ab", runId: "42", seq: 3, occurredAt: "2026-03-01T02:00:00Z" }), false);
    assert.equal(await outbox.add("event", { id: "ab", runId: "other", seq: 3 }), true);
  });

  test("a row that is too large to upload is kept and parked, and the rest go", async () => {
    const { outbox, uploader, service, row } = await newDevice();
    await outbox.add("sale", sale("huge", { note: "\n".repeat(7 << 20) }));
    await outbox.add("sale", sale("a"));
    await uploader.step();
    assert.deepEqual([[...service.held], (await row("huge")).failure.code], [["a"], "too_large"]);
  });

  test("ids that look like one another's keys stay apart", async () => {
    const { outbox, runs } = await newDevice();
    const ids = ["a", "a/", 'a"/""/a1', "a~", "🧾", "\uFFFF", "\0", "__proto__"];
    for (const id of ids) assert.equal(await outbox.add("event", { id, runId: id, seq: 1 }), true);
    for (const id of ids) assert.deepEqual([(await outbox.find("event", id)).length, (await runs.trace(id))[0].id], [1, id]);
    assert.deepEqual(
      (await runs.list()).map((run) => run.runId),
      ids.toReversed(),
    );
  });

  test("addAll queues everything or nothing", async () => {
    const { outbox } = await newDevice();
    await assert.rejects(
      outbox.addAll([
        ["sale", sale("a")],
        ["sale", sale("b")],
        ["sale", sale("a", { total: 2 })],
      ]),
      refused("conflict"),
    );
    assert.equal(
      await outbox.addAll([
        ["sale", sale("a")],
        ["stock-movement", sale("a")],
        ["sale", sale("a")],
      ]),
      2,
    );
  });

  test("a full disk is the caller's error, and evicts nothing", async () => {
    const { outbox, database } = await newDevice();
    await outbox.add("sale", sale("a"));
    database.pragma("max_page_count = 10");
    await assert.rejects(outbox.add("sale", sale("b", { note: "x".repeat(100_000) })), { code: "SQLITE_FULL" });
    database.pragma("max_page_count = 1000");
    await outbox.add("sale", sale("c"));
    assert.deepEqual(
      (await outbox.rows("pending")).map((row) => row.id),
      ["a", "c"],
    );
  });

  test("local ids and owners are made as the protocol says", async () => {
    assert.match(newLocalId("till2"), /^till2-[A-Z2-7]{16}$/);
    assert.notEqual(newLocalId(), newLocalId());
    assert.equal(await ownerOf("acme", "north"), "94706f43a6914d61d5650215a6a68e6a");
    assert.notEqual(await ownerOf("a|b", ""), await ownerOf("a", "b|"));
  });
});

describe("the app's own database", () => {
  async function withReceipts() {
    const device = await newDevice();
    device.database.exec("CREATE TABLE receipts (id TEXT PRIMARY KEY)");
    const insert = (id) => (database) => database.prepare("INSERT INTO receipts VALUES (?)").run(id);
    return { ...device, insert, receipts: () => device.database.prepare("SELECT id FROM receipts").pluck().all() };
  }

  test("a receipt and its row commit together or not at all", async () => {
    const { outbox, insert, receipts } = await withReceipts();
    await outbox.add("sale", sale("a"), insert("a"));
    await assert.rejects(outbox.add("sale", sale("b"), insert("a")), /UNIQUE/);
    await assert.rejects(outbox.add("sale", sale("a", { total: 2 }), insert("c")), refused("conflict"));
    assert.deepEqual([receipts(), (await outbox.counts()).pending], [["a"], 1]);
  });

  test("the app's other statements never fall inside a transaction of the outbox's", async () => {
    const { outbox, database } = await withReceipts();
    let done = false;
    const adding = outbox.add("sale", sale("a")).then(() => (done = true));
    for (let i = 0; !done; i++) {
      await (i % 100 === 99 ? setImmediate() : undefined);
      assert.equal(database.inTransaction, false);
    }
    await adding;
  });

  test("commits are durable even in WAL mode, and user_version stays the app's", async (t) => {
    const database = new Database(join(temporaryFolder(t), "app.db"));
    database.exec("PRAGMA journal_mode = WAL; PRAGMA user_version = 7");
    await Outbox.open(sqliteStorage(database), { owner: OWNER });
    assert.deepEqual(
      ["synchronous", "user_version"].map((name) => database.pragma(name, { simple: true })),
      [2, 7],
    );
  });

  test("a driver that answers later needs only one function", async () => {
    const database = new Database(":memory:");
    async function query(sql, parameters) {
      await setImmediate();
      const statement = database.prepare(sql);
      return statement.reader ? statement.all(parameters) : [statement.run(parameters)];
    }
    const outbox = await Outbox.open(sqlStorage({ native: database, query }), { owner: OWNER });
    const added = await Promise.all(["a", "b", "a"].map((id) => outbox.add("sale", sale(id))));
    assert.deepEqual(added, [true, true, false]);
  });
});

describe("the recorder", () => {
  test("numbers a run's events through failures and a restart", async () => {
    const device = await newDevice();
    const run = await device.runs.start("restock", "run-1");
    await Promise.all([run.nodeStarted({ id: "pay", type: "http" }), run.nodeFailed({ id: "pay" }, "cut 🧾".slice(0, -1))]);
    await assert.rejects(run.record("Note", "[]"), refused("unreadable"));
    await device.restart();
    assert.deepEqual(await device.runs.unfinished(), ["run-1"]);
    const resumed = await device.runs.resume("run-1");
    await resumed.record("Note", '{"big":9007199254740995}');
    await resumed.finish("failed");

    const trace = await device.runs.trace("run-1");
    assert.deepEqual(
      trace.map((row) => row.body.replace(/"id":"[0-9a-f-]{36}","runId":"run-1",|,"occurredAt":"2026[^"]*"/g, "")),
      [
        '{"seq":1,"type":"RunStarted","payload":{"workflowId":"restock"}}',
        '{"seq":2,"type":"NodeStarted","payload":{"nodeId":"pay","nodeType":"http"}}',
        '{"seq":3,"type":"NodeFailed","payload":{"nodeId":"pay","error":"cut \uFFFD","durationMs":0}}',
        '{"seq":4,"type":"Note","payload":{"big":9007199254740995}}',
        '{"seq":5,"type":"RunFinished","payload":{"status":"failed"}}',
      ],
    );
    assert.deepEqual(
      (await device.runs.trace("run-1", { offset: 3, limit: 1 })).map((row) => row.seq),
      [4],
    );
    await assert.rejects(resumed.record("Late"), refused("not-found"));
    await assert.rejects(device.runs.resume("run-1"), refused("not-found"));
    await assert.rejects(device.runs.start("again", "run-1"), refused("not-allowed"));
  });

  test("a step takes a payload, and its end has the time since its latest start", async () => {
    const device = await newDevice();
    let run = await device.runs.start("w", "run-1");
    const pay = { id: "pay" };
    await run.nodeStarted(pay, { nodeId: "theirs", try: 1 });
    device.now += 1000;
    await run.nodeStarted(pay);
    await assert.rejects(run.nodeFinished(pay, "[]"), refused("unreadable"));
    device.now += 250;
    await device.restart();
    run = await device.runs.resume("run-1");
    await run.nodeFinished(pay, '{"tokens":9007199254740995}');
    await run.nodeFailed(pay, "no start", { error: "theirs" });
    await run.nodeStarted(pay);
    await run.nodeFinished(pay, { durationMs: 7 });
    await run.nodeStarted(pay);
    device.now -= 1;
    await run.nodeFinished(pay);
    await run.nodeStarted(pay);
    await run.finish("cancelled");
    const payloads = (await device.runs.trace("run-1")).map((row) => /"payload":(.*)}$/.exec(row.body)[1]);
    assert.deepEqual(
      [1, 3, 4, 6, 8].map((i) => payloads[i]),
      [
        '{"nodeId":"pay","try":1}',
        '{"tokens":9007199254740995,"nodeId":"pay","durationMs":250}',
        '{"error":"no start","nodeId":"pay"}',
        '{"durationMs":7,"nodeId":"pay"}',
        '{"nodeId":"pay"}',
      ],
    );
    assert.deepEqual(device.database.prepare("SELECT key FROM counterfoil_items WHERE key LIKE 'step/%'").all(), []);
  });

  test("refuses a run id for which the service would reject every event", async () => {
    const { runs } = await newDevice();
    for (const runId of ["", "order #7", "é", "..", "a\n", "a".repeat(129)]) {
      await assert.rejects(runs.start("w", runId), refused("unreadable", /the run id/));
    }
    const usable = [".a_B:9-", "a".repeat(128)];
    for (const runId of usable) await runs.start("w", runId);
    assert.deepEqual(await runs.unfinished(), usable);
  });

  test("keeps its place after its rows are pruned, and a resend says what is gone", async () => {
    const device = await newDevice();
    const { outbox, runs, uploader } = device;
    const run = await runs.start("w", "run-1");
    await run.record("Early");
    await uploader.sync();
    device.now += 4 * DAY;
    await uploader.step();
    assert.deepEqual(await runs.trace("run-1"), []);
    await run.record("Late");
    await outbox.add("event", { id: "bad", runId: "run-1", seq: 5 });
    await uploader.sync();
    assert.deepEqual(await runs.list(), [{ runId: "run-1", key: 3, counts: { pending: 0, stuck: 1, sent: 1 } }]);
    assert.deepEqual(await runs.resend("run-1"), {
      queued: 1,
      skipped: 1,
      missing: [
        [1, 2],
        [4, 4],
      ],
    });
  });
});

describe("decisions", () => {
  async function withRejectedRow() {
    const device = await newDevice();
    await device.outbox.add("sale", sale("bad"));
    await device.uploader.step();
    return { ...device, stuck: await device.row("bad") };
  }

  test("a correction is sent, and the history keeps the old text", async () => {
    const { outbox, uploader, service, stuck } = await withRejectedRow();
    assert.deepEqual(
      [stuck.state, stuck.correctable, stuck.failure.problem],
      ["rejected", true, "The server cannot read the date and time."],
    );
    await assert.rejects(outbox.correct(stuck.key, sale("good"), " "), refused("not-allowed", /reason/));
    await outbox.add("sale", sale("taken"));
    await assert.rejects(outbox.correct(stuck.key, sale("taken"), "typo"), refused("conflict"));
    await outbox.correct(stuck.key, sale("good"), "typo");
    assert.equal(await outbox.add("sale", stuck.body), false, "the original is not queued anew");
    assert.equal(await outbox.add("sale", { total: 1, local_id: "bad" }), false, "nor is another spelling of it");
    await uploader.step();
    assert.deepEqual([...service.held], ["good", "taken"]);
    assert.deepEqual(await outbox.find("sale", "bad"), []);
    const history = await outbox.history(stuck.key);
    assert.deepEqual(
      history.map((note) => note.type),
      ["rejected", "corrected", "sent"],
    );
    assert.deepEqual([history[1].detail, history[1].oldBody], ["typo", stuck.body]);
  });

  test("a row that the service may hold keeps its id", async () => {
    const device = await newDevice();
    await device.outbox.add("sale", sale("a"));
    device.network = device.service.loseReply;
    await device.uploader.sync();
    await assert.rejects(device.outbox.correct(1, sale("a"), "why"), refused("not-allowed", /not been rejected/));
    device.network = refusal(413, "too_large");
    await device.uploader.sync();
    assert.equal((await device.row("a")).correctable, false);
    await assert.rejects(device.outbox.correct(1, sale("b"), "why"), refused("not-allowed", /must keep its id/));
    await device.outbox.correct(1, sale("a", { total: 2 }), "why");
  });

  test("a decided row is never sent, pruned or decided again", async () => {
    const device = await newDevice();
    const { outbox } = device;
    await outbox.addAll([
      ["sale", sale("a")],
      ["sale", sale("b")],
    ]);
    await outbox.markSent(1, "keyed in by hand");
    await outbox.discard(2, "a test sale");
    device.now += 10 * DAY;
    await device.uploader.sync();
    assert.deepEqual([device.requests, await outbox.counts()], [[], { pending: 0, stuck: 0, sent: 1 }]);
    assert.deepEqual([(await outbox.rows("marked"))[0].id, (await outbox.rows("discarded"))[0].id], ["a", "b"]);
    await assert.rejects(outbox.retry(2), refused("not-allowed", /already discarded/));
    await assert.rejects(outbox.discard(3, "why"), refused("not-found"));
  });

  test("a discard during the request stands, and the confirmation is noted", async () => {
    const device = await newDevice();
    await device.outbox.add("sale", sale("a"));
    device.network = (request) => device.outbox.discard(1, "too late").then(() => device.service.answer(request));
    assert.equal((await device.uploader.step()).sent, 0);
    const { state, sentAt } = await device.row("a");
    assert.deepEqual([state, sentAt, (await device.outbox.history(1)).at(-1).type], ["discarded", device.now, "confirmed-late"]);
  });

  test("the history keeps the last 20 lines and every decision", async () => {
    const { outbox, uploader, stuck } = await withRejectedRow();
    await outbox.correct(stuck.key, sale("bad2"), "first try");
    for (let i = 0; i < 15; i++) {
      await uploader.step();
      assert.equal(await outbox.retryAll(), 1);
    }
    const history = await outbox.history(stuck.key);
    assert.deepEqual([history.length, history[0].detail], [21, "first try"]);
  });

  test("the stuck list pages through rows that are stuck for different reasons", async () => {
    const device = await newDevice();
    const { outbox } = device;
    await outbox.addAll([
      ["sale", sale("sent")],
      ["sale", sale("bad")],
    ]);
    await device.uploader.step();
    await outbox.addAll([
      ["stock-movement", sale("m")],
      ["sale", sale("s")],
    ]);
    device.network = refusal(401, "unauthorized");
    await device.uploader.step();
    await outbox.add("sale", sale("new"));
    const list = async (state, page) => (await outbox.rows(state, page)).map((row) => `${row.id} ${row.state}`);
    assert.deepEqual(await list("stuck", { limit: 2 }), ["bad rejected", "m locked"]);
    assert.deepEqual(await list("stuck", { after: 3 }), ["s locked"]);
    assert.deepEqual([await list("pending"), await list("sent"), await list("stalled")], [["new pending"], ["sent sent"], []]);
    assert.deepEqual(await outbox.counts(), { pending: 1, stuck: 3, sent: 1 });
  });
});

describe("subscriptions", () => {
  test("a snapshot is the same object until its value changes", async () => {
    const device = await newDevice();
    const { outbox } = device;
    const { subscribe, getSnapshot } = outbox.liveCounts;
    const seen = [];
    const unsubscribe = subscribe(() => seen.push(getSnapshot()));
    await outbox.add("sale", sale("a"));
    const counts = await when(outbox.liveCounts, ({ pending }) => pending === 1);
    device.network = unreachable;
    await device.uploader.step();
    assert.equal((await when(outbox.liveHold, Boolean)).failure.code, "no_reply");
    assert.equal(getSnapshot(), counts);
    unsubscribe();
    await outbox.add("sale", sale("b"));
    await outbox.counts();
    assert.deepEqual(seen, [{ pending: 1, stuck: 0, sent: 0 }]);
  });

  test("another process's rows show within five seconds", async (t) => {
    t.mock.timers.enable({ apis: ["setInterval"] });
    const path = join(temporaryFolder(t), "outbox.db");
    const [ours, theirs] = [await newDevice({ database: new Database(path) }), await newDevice({ database: new Database(path) })];
    const shown = when(ours.outbox.liveCounts, ({ pending }) => pending === 1);
    await ours.outbox.counts();
    await theirs.outbox.add("sale", sale("a"));
    t.mock.timers.tick(5000);
    await shown;
  });
});
