// What every browser must do. `outbox`, `uploader` and `lib` are globals of the page.
/* global lib, outbox, uploader */

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { FIRST_TO_SIGN_IN } from "counterfoil-outbox";
import { drained, inBrowsers, newShop, openOutbox, patience, shows, storeWithoutReply } from "./support/browsers.js";
import { OWNER, published, START } from "./support/device.js";
import { golden } from "./support/golden.js";
import { honest, loginPage } from "./support/service.js";
import { startSite } from "./support/site.js";
import { testTheTill } from "./support/till.js";

inBrowsers((browser) => {
  describe("uploading", () => testUploading(browser));
  describe("IndexedDB", () => testIndexedDb(browser));
  describe("the example till", () => testTheTill(browser));
});

function testUploading(browser) {
  const addSales = (page, label, count) =>
    page.evaluate(
      async ([label, count]) => {
        for (let i = 0; i < count; i++) await outbox.add("sale", { local_id: `${label}${i}`, occurred_at: new Date(), total: 1 });
      },
      [label, count],
    );

  test("two tabs append at once, and each row is uploaded once", patience, async (t) => {
    const { site, service } = await newShop(t);
    const tabs = [await openOutbox(t, browser, { site, service }), await openOutbox(t, browser, { site, service })];
    await Promise.all(tabs.map((page, i) => addSales(page, `tab${i}-`, 25)));
    for (const page of tabs) assert.deepEqual(await drained(page), { pending: 0, stuck: 0, sent: 50 });
    assert.deepEqual([service.uploads.flat().length, (await service.sales()).length], [50, 50]);
  });

  test("no kind of captive portal marks a row sent", patience, async (t) => {
    const { site, service } = await newShop(t);
    const allowAll = { "Access-Control-Allow-Origin": "*" };
    const answering = (status, headers) => (exchange) =>
      exchange.method === "POST" ? exchange.reply(new Response("<html>Sign in</html>", { status, headers })) : honest(exchange);
    service.network = loginPage;
    const page = await openOutbox(t, browser, { site, service });
    await addSales(page, "a", 3);
    for (const network of [loginPage, answering(200, allowAll), answering(307, { ...allowAll, Location: "/v1/sales:push?again" })]) {
      service.network = network;
      const report = await page.evaluate(() => uploader.sync());
      assert.match(report.failure.message, /login page/);
      assert.equal(report.failure.code, network === loginPage ? "no_reply" : "foreign_reply");
    }
    assert.equal((await page.evaluate(() => outbox.counts())).sent, 0);
    service.network = honest;
    await page.evaluate(() => uploader.wake());
    assert.equal((await drained(page)).sent, 3);
    assert.equal((await service.sales()).length, 3);
  });

  test("an expired token is refreshed, and the owner is learned", patience, async (t) => {
    const { site, service } = await newShop(t);
    const page = await openOutbox(t, browser, {
      site,
      service,
      owner: FIRST_TO_SIGN_IN,
      tokens: [service.token({ seconds: -60 }), service.token()],
    });
    await addSales(page, "a", 1);
    await drained(page);
    assert.deepEqual([service.uploads, (await service.sales()).length], [[["a0"]], 1]);
    const openAs = (account) =>
      page.evaluate(
        async (name) => void (await lib.Outbox.open(lib.indexedDbStorage("till"), { owner: await lib.ownerOf(name, "north") })),
        account,
      );
    await assert.rejects(openAs("globex"), /another account/);
    await openAs("acme");
  });

  test("events that wait for company go when the page's visibility changes", patience, async (t) => {
    const { site, service } = await newShop(t);
    const page = await openOutbox(t, browser, { site, service });
    const sentAfter = await page.evaluate(async () => {
      const sent = () => uploader.step().then(async () => (await outbox.counts()).sent);
      await sent();
      await new lib.Runs(outbox).start("restock", "run-1");
      const before = await sent();
      document.dispatchEvent(new Event("visibilitychange"));
      return [before, await sent()];
    });
    assert.deepEqual(sentAfter, [0, 1]);
    assert.equal((await service.list("/v1/runs/run-1/events", "events"))[0].type, "RunStarted");
  });

  test("a live tab takes over from one that was suspended in the middle of an upload", patience, async (t) => {
    const { site, service } = await newShop(t);
    const suspended = await openOutbox(t, browser, { site, service });
    const stored = storeWithoutReply(service);
    await addSales(suspended, "a", 1);
    await stored;
    await suspended.evaluate(() => {
      for (let timer = setTimeout(() => {}); timer > 0; timer--) clearTimeout(timer);
    });
    const live = await openOutbox(t, browser, { site });
    await addSales(live, "b", 1);
    const report = await live.evaluate(
      ([url, token]) => {
        const { setTimeout } = globalThis;
        globalThis.setTimeout = (call, wait, ...rest) => setTimeout(call, wait === 10_000 ? 0 : wait, ...rest); // The deadline is now.
        return new lib.Uploader(outbox, { url, token }).sync();
      },
      [service.url, service.token()],
    );
    assert.deepEqual([report.sent, (await service.sales()).length], [2, 2]);
  });

  test("a tab that waits for a slow reply keeps the lock", patience, async (t) => {
    const { site, service } = await newShop(t);
    const slow = await openOutbox(t, browser, { site, service });
    await slow.evaluate(() => {
      const { setInterval } = globalThis;
      globalThis.setInterval = (call, wait) => setInterval(call, wait / 100);
    });
    const stored = storeWithoutReply(service);
    await slow.evaluate(() => uploader.step()); // The pass that began before the change is over.
    await addSales(slow, "a", 1);
    await stored;
    const other = await openOutbox(t, browser, { site });
    await other.evaluate(
      ([url, token]) =>
        new Promise((resolve) => {
          const { setTimeout } = globalThis;
          let deadlines = 0;
          globalThis.setTimeout = (call, wait, ...rest) => {
            if (wait === 10_000 && ++deadlines === 3) resolve(); // Each heartbeat puts the deadline off.
            return setTimeout(call, wait, ...rest);
          };
          new lib.Uploader(outbox, { url, token }).sync();
        }),
      [service.url, service.token()],
    );
    assert.equal(service.uploads.length, 1);
  });

  test("startUploading works in a service worker", patience, async (t) => {
    const { site, service } = await newShop(t);
    const page = await openOutbox(t, browser, { site });
    await addSales(page, "a", 1);
    const outcome = await page.evaluate(
      async (settings) => {
        await navigator.serviceWorker.register("worker.js");
        const { port1, port2 } = new MessageChannel();
        (await navigator.serviceWorker.ready).active.postMessage(settings, [port2]);
        return new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(data)));
      },
      { url: service.url, token: service.token(), owner: OWNER },
    );
    assert.deepEqual([outcome, (await service.sales()).length], ["sent", 1]);
  });

  test("a browser with no CompressionStream uploads without gzip", patience, async (t) => {
    const { site, service } = await newShop(t);
    const page = await openOutbox(t, browser, { site, service });
    await page.evaluate(() => delete globalThis.CompressionStream);
    await addSales(page, "a", 1);
    await drained(page);
    assert.equal((await service.sales()).length, 1);
  });

  test("a row may be held after a refusal, which may be the answer to the browser's own repeat", patience, async (t) => {
    const { site, service } = await newShop(t);
    const expired = { authorization: `Bearer ${service.token({ seconds: -60 })}` };
    // The page sees what it would if the first reply were lost, and the token expired before the repeat.
    service.network = async (exchange) => {
      if (exchange.ids) await exchange.askService();
      await exchange.reply(await exchange.askService(expired));
    };
    const page = await openOutbox(t, browser, { site, service });
    await addSales(page, "a", 1);
    const [{ state, mayBeHeld }] = await page.evaluate(() => uploader.sync().then(() => outbox.find("sale", "a0")));
    assert.deepEqual([state, mayBeHeld, (await service.sales()).length], ["locked", true, 1]);
  });
}

function testIndexedDb(browser) {
  test("the published schedules hold", patience, async (t) => {
    const page = await openOutbox(t, browser, { site: await startSite(t) });
    for (const schedule of published.schedules) {
      const { got, want } = await page.evaluate((schedule) => lib.playSchedule(schedule, lib.indexedDbStorage(schedule.name)), schedule);
      assert.deepEqual(got, want, schedule.name);
    }
  });

  for (const version of [1, 2]) {
    test(`the golden items of version ${version} open whole`, patience, async (t) => {
      const page = await openOutbox(t, browser, { site: await startSite(t) });
      const shown = await page.evaluate(
        async ([version, now]) => {
          const database = await lib.openDB("golden", 1, { upgrade: (database) => database.createObjectStore("counterfoil") });
          await Promise.all(Object.entries(lib.golden[version].items).map(([key, value]) => database.put("counterfoil", value, key)));
          return lib.describeOutbox(await lib.Outbox.open(lib.indexedDbStorage("golden"), { owner: lib.FIRST_TO_SIGN_IN, now: () => now }));
        },
        [version, START + 10_000],
      );
      assert.deepEqual(shown, golden[version].shows);
    });
  }

  test("a receipt and its row commit together or not at all", patience, async (t) => {
    const page = await openOutbox(t, browser, { site: await startSite(t) });
    const result = await page.evaluate(async () => {
      const database = await lib.openDB("app", 1, {
        upgrade: (made) => ["receipts", "counterfoil"].map((name) => made.createObjectStore(name)),
      });
      const outbox = await lib.Outbox.open(lib.indexedDbStorage(lib.unwrap(database)), { owner: lib.FIRST_TO_SIGN_IN });
      const add = (sale, receipt) =>
        outbox.add("sale", sale, (joined) => joined.objectStore("receipts").add(1, receipt)).catch((e) => e.name);
      const outcomes = [await add({ local_id: "a" }, "a"), await add({ local_id: "b" }, "a"), await add({ local_id: "a", total: 2 }, "c")];
      return [outcomes, await database.getAllKeys("receipts"), (await outbox.counts()).pending];
    });
    assert.deepEqual(result, [[true, "ConstraintError", "OutboxError"], ["a"], 1]);
  });

  test("a receipt is not saved without its row when the app awaits something else, or sets its own handlers", patience, async (t) => {
    const page = await openOutbox(t, browser, { site: await startSite(t) });
    const result = await page.evaluate(async () => {
      const database = await lib.openDB("app", 1, {
        upgrade: (made) => ["receipts", "counterfoil"].map((name) => made.createObjectStore(name)),
      });
      const outbox = await lib.Outbox.open(lib.indexedDbStorage(lib.unwrap(database)), { owner: lib.FIRST_TO_SIGN_IN });
      const add = (id, andThen) =>
        outbox.add("sale", { local_id: id }, (joined) => joined.objectStore("receipts").add(1, id) && andThen(joined)).catch((e) => e.name);
      const outcomes = [await add("a", () => fetch("/blank")), await add("b", (joined) => (joined.oncomplete = joined.onabort = () => {}))];
      return [outcomes, await database.getAllKeys("receipts"), (await outbox.rows("pending")).map((row) => row.id)];
    });
    assert.deepEqual(result, [["TransactionInactiveError", true], ["b"], ["b"]]);
  });

  test("appends go on after the browser has closed the database", patience, async (t) => {
    const page = await openOutbox(t, browser, { site: await startSite(t) });
    const added = await page.evaluate(async () => {
      await new Promise((resolve) => (indexedDB.deleteDatabase("till").onsuccess = resolve));
      return outbox.add("sale", { local_id: "a" });
    });
    assert.equal(added, true);
  });

  test("a handle that dies with no close event is opened again, and the sale is saved", patience, async (t) => {
    const page = await openOutbox(t, browser, { site: await startSite(t) });
    const pending = await page.evaluate(async () => {
      const apps = await lib.openDB("app", 3, { upgrade: (made) => made.createObjectStore("counterfoil") });
      const inApps = await lib.Outbox.open(lib.indexedDbStorage(lib.unwrap(apps)), { owner: lib.FIRST_TO_SIGN_IN });
      const counts = [];
      for (const box of [outbox, inApps]) {
        let handle;
        await box.add("sale", { local_id: "a" }, (transaction) => (handle = transaction.db));
        handle.close();
        await Promise.all([box.add("sale", { local_id: "b" }), box.addAll([["sale", { local_id: "c" }]].values())]);
        counts.push((await box.counts()).pending);
      }
      return counts;
    });
    assert.deepEqual(pending, [3, 3]);
  });

  test("React takes the counts as they are, and sees another tab's rows", patience, async (t) => {
    const site = await startSite(t);
    const [page, other] = [await openOutbox(t, browser, { site }), await openOutbox(t, browser, { site })];
    await page.evaluate(() => {
      globalThis.setInterval = () => 0; // Only the other tab's message can bring the news.
      const Badge = () => `${lib.useSyncExternalStore(outbox.liveCounts.subscribe, outbox.liveCounts.getSnapshot).pending} waiting`;
      lib.createRoot(document.body).render(lib.createElement(Badge));
    });
    await shows(page, "body", /0 waiting/);
    await other.evaluate(() => outbox.add("sale", { local_id: "a" }));
    await shows(page, "body", /1 waiting/);
  });
}
