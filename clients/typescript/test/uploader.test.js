import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Uploader } from "counterfoil-outbox";
import { DAY, HOUR, newDevice, refusal, sale, SECOND, START, unreachable, when } from "./support/device.js";
import { answer } from "./support/requests.js";

async function withSale(options) {
  const device = await newDevice(options);
  await device.outbox.add("sale", sale("a"));
  return device;
}

const never = () => new Promise(() => {});

describe("tokens", () => {
  test("a 401 asks once for a fresh token", async () => {
    const device = await withSale({ token: (refused) => (refused ? " Bearer fresh\n" : "old") });
    device.network = (request) => (request.headers.Authorization === "Bearer fresh" ? device.service.answer(request) : refusal(401, "x")());
    assert.equal((await device.uploader.step()).sent, 1);
    assert.equal(device.requests.length, 2);
  });

  test("the same token is not sent twice, and its rows are locked", async () => {
    const device = await withSale();
    device.network = refusal(401, "unauthorized");
    await device.uploader.step();
    const { state, failure, mayBeHeld } = await device.row("a");
    assert.deepEqual([device.requests.length, state, mayBeHeld], [1, "locked", false]);
    assert.match(failure.advice, /Sign in again/);
  });

  test("a source that fails, hangs or gives a broken token is one failed attempt", async () => {
    for (const [token, message] of [
      [() => Promise.reject(new Error("signed out")), /get a token: signed out/],
      [never, /get a token: timed out/],
      ["secret\ntoken", /^(?!.*secret).*no header can carry/],
    ]) {
      const device = await withSale({ token, requestTimeoutMs: 1 });
      assert.match((await device.uploader.step()).failure.message, message);
      assert.deepEqual([device.requests, (await device.row("a")).state], [[], "pending"]);
    }
  });
});

describe("the connection", () => {
  test("an address or an option that cannot be used is refused at once", async () => {
    const { outbox } = await newDevice();
    const make = (options) => () => new Uploader(outbox, { url: "https://service.test", token: "t", ...options });
    for (const url of [undefined, "", "service.test", "ftp://service.test", "https://a:b@service.test", "https://service.test/?x"]) {
      assert.throws(make({ url }), /is not of the form/);
    }
    assert.throws(make({ url: "http://service.test" }), /plain HTTP/);
    assert.throws(make({ token: undefined }), /token/);
    assert.throws(make({ lingerMs: -1 }), /lingerMs is -1/);
    make({ url: "http://service.test", allowHttp: true })();
    make({ url: "http://[::1]:8080" })();
  });

  test("a pasted address keeps its path, and a body can go without gzip", async () => {
    const device = await withSale({ url: " https://service.test/prod/\n", gzip: false });
    await device.uploader.step();
    assert.deepEqual([device.requests[0].path, device.requests[0].headers["Content-Encoding"]], ["/prod/v1/sales:push", undefined]);
  });

  test("a runtime with no CompressionStream uploads without gzip", async (t) => {
    const device = await withSale();
    const { CompressionStream } = globalThis;
    t.after(() => Object.assign(globalThis, { CompressionStream }));
    delete globalThis.CompressionStream;
    assert.deepEqual([(await device.uploader.step()).sent, device.requests[0].headers["Content-Encoding"]], [1, undefined]);
  });

  test("the deadline covers a reply that never ends", async (t) => {
    t.mock.timers.enable({ apis: ["setTimeout"] });
    const device = await withSale();
    device.network = () => new Response(new ReadableStream({ pull: () => never(t.mock.timers.tick(30 * SECOND)) }, { highWaterMark: 0 }));
    assert.match((await device.uploader.step()).failure.message, /timed out/);
    assert(device.requests[0].signal.aborted);
  });

  test("an endless page is cut short", async () => {
    const device = await withSale();
    device.network = () => new Response(new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(1 << 20).fill(32)) }));
    assert.equal((await device.uploader.step()).failure.code, "foreign_reply");
  });

  test("a date in Retry-After is measured by the sender's clock", async () => {
    const device = await withSale();
    device.uploader.link.random = () => 0;
    device.network = () => answer(429, "", { Date: "Mon, 01 Jan 2001 00:00:00 GMT", "Retry-After": "Mon, 01 Jan 2001 00:02:00 GMT" });
    assert.equal((await device.uploader.step()).nextStepMs, 120 * SECOND);
    assert.equal((await device.outbox.hold()).until, START + 120 * SECOND);
  });
});

describe("passes", () => {
  test("nothing is attempted or counted while offline", async () => {
    const device = await withSale();
    device.network = () => unreachable(device.uploader.setOnline(false));
    await device.uploader.step();
    assert.match((await device.uploader.sync()).failure.message, /offline/);
    assert.deepEqual([device.requests.length, (await device.row("a")).attempts], [1, 0]);
    device.network = device.service.answer;
    device.uploader.setOnline(true);
    assert.equal((await device.uploader.step()).sent, 1);
  });

  test("a new address ends the old one's hold, once", async () => {
    const device = await withSale();
    device.network = () => answer(429, "", { "Retry-After": "600" });
    await device.uploader.step();
    let tries = 0;
    const moved = new Uploader(device.outbox, { url: "https://new.test", token: "t", reports: false, fetch: () => unreachable(tries++) });
    for (const uploader of [moved, device.uploader, moved]) await uploader.step();
    assert.deepEqual([tries, device.requests.length], [1, 1]);
  });

  test("an aborted pass loses nothing", async () => {
    const device = await withSale();
    const stop = new AbortController();
    device.network = () => never(stop.abort());
    await assert.rejects(device.uploader.step(stop.signal), { name: "AbortError" });
    const { state, mayBeHeld } = await device.row("a");
    assert.deepEqual([state, mayBeHeld], ["pending", true]);
    device.network = device.service.answer;
    assert.equal((await device.uploader.step()).sent, 1);
  });

  test("a refusal does not hide that another process's request may have stored the row", async () => {
    const device = await withSale();
    const first = device.uploader;
    await device.restart();
    device.network = async () => {
      const kill = new AbortController();
      device.network = (request) => never(device.service.answer(request), kill.abort());
      await assert.rejects(device.uploader.sync(kill.signal));
      return refusal(403, "forbidden")();
    };
    await first.step();
    assert.equal((await device.row("a")).mayBeHeld, true);
  });

  test("the loop sends new rows, outlives a failing database, and ends when told", async (t) => {
    t.mock.timers.enable({ apis: ["setTimeout"] });
    const device = await withSale();
    const stop = new AbortController();
    let onError;
    const failed = new Promise((resolve) => (onError = resolve));
    device.database.pragma("query_only = ON");
    const running = device.uploader.run({ signal: stop.signal, onError });
    assert.equal((await failed).code, "SQLITE_READONLY");
    device.database.pragma("query_only = OFF");
    t.mock.timers.tick(10 * SECOND);
    await when(device.outbox.liveCounts, ({ sent }) => sent === 1);
    await device.outbox.add("sale", sale("b"));
    await when(device.outbox.liveCounts, ({ sent }) => sent === 2);
    stop.abort();
    await running;
  });

  test("a pass with nothing to do writes nothing, so that tabs cannot wake each other for ever", async () => {
    const device = await withSale({ reports: true });
    await device.runs.start("waits for company");
    for (device.network of [unreachable, device.service.answer]) {
      await device.uploader.sync();
      const before = device.database.prepare("SELECT total_changes()").pluck().get();
      await device.uploader.step();
      assert.equal(device.database.prepare("SELECT total_changes()").pluck().get(), before);
    }
  });

  test("a long queue is drained, resent and pruned whole", async () => {
    const device = await newDevice();
    await device.outbox.addAll(Array.from({ length: 1100 }, (_, i) => ["event", { id: `e${i}`, runId: `r${i % 3}`, seq: i }]));
    assert.equal((await device.uploader.step()).sent, 1100);
    assert.equal(await device.outbox.resendAll(), 1100);
    assert.equal((await device.uploader.step()).sent, 1100);
    device.now += 72 * HOUR - 1;
    await device.uploader.step();
    assert.equal((await device.outbox.counts()).sent, 1100);
    device.now += DAY;
    await device.uploader.step();
    assert.deepEqual(device.database.prepare("SELECT key FROM counterfoil_items").pluck().all(), ["outbox", "uploader"]);
  });
});
