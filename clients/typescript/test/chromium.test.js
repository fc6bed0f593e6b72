// What needs Chromium's own controls: its quota, its permissions, its offline switch, and a profile that outlasts a kill.
/* global lib, outbox */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { drained, inBrowsers, newShop, openOutbox, openTab, patience, storeWithoutReply } from "./support/browsers.js";
import { startChromium } from "./support/chromium.js";
import { temporaryFolder } from "./support/device.js";
import { newDice } from "./support/dice.js";
import { honest, loginPage, loseReply, loseRequest } from "./support/service.js";
import { startSite } from "./support/site.js";

inBrowsers(testStorageLimits, ["chromium"]);

function testStorageLimits(browser) {
  test("a full quota is the caller's error, and evicts nothing", patience, async (t) => {
    const site = await startSite(t);
    const page = await openTab(t, browser, `${site.origin}/blank`);
    const devtools = await browser.context.newCDPSession(page);
    await devtools.send("Storage.overrideQuotaForOrigin", { origin: site.origin, quotaSize: 1 << 20 });
    const { error, saved, kept } = await page.evaluate(async () => {
      const outbox = await lib.Outbox.open(lib.indexedDbStorage("till"), { owner: lib.FIRST_TO_SIGN_IN });
      const noise = () => crypto.getRandomValues(new Uint32Array(10_000)).join("");
      const saved = [];
      try {
        for (let i = 0; i < 100; i++) await outbox.add("sale", { local_id: `s${i}`, note: noise() }).then(() => saved.push(`s${i}`));
        return {};
      } catch ({ name }) {
        return { error: name, saved, kept: (await outbox.rows("pending")).map((row) => row.id) };
      }
    });
    assert.deepEqual([error, kept, saved.length > 0], ["QuotaExceededError", saved, true]);
  });

  test("the app is told when persistent storage is refused, and only then", patience, async (t) => {
    const site = await startSite(t);
    const page = await openOutbox(t, browser, { site });
    const isTold = () =>
      page.evaluate(async () => {
        let told = false;
        const uploader = new lib.Uploader(outbox, { url: location.origin, token: "unused", reports: false });
        const stop = lib.startUploading(uploader, { onPersistenceRefused: () => (told = true) });
        await navigator.storage.persist();
        await uploader.step();
        stop();
        return told;
      });
    assert.equal(await isTold(), true);
    const devtools = await browser.context.browser().newBrowserCDPSession();
    await devtools.send("Browser.grantPermissions", { origin: site.origin, permissions: ["durableStorage"] });
    assert.equal(await isTold(), false);
  });
}

/** With REAL_DATA set to the folder of the public data sets, these are its 1,778 receipts. */
function receiptsToRingUp(folder = process.env.REAL_DATA) {
  if (!folder) {
    const lines = Array.from({ length: 120 }, (_, i) => `{"local_id":"r${i}","occurred_at":"2026-03-01T09:00:00Z","total":"1.05"}`);
    return { lines, sales: 120, total: "126.00" };
  }
  const lines = gunzipSync(readFileSync(join(folder, "online-retail.sales.jsonl.gz")))
    .toString()
    .trim()
    .split("\n");
  return { lines, ...JSON.parse(readFileSync(join(folder, "expected.json"), "utf8"))["online-retail"] };
}

test("receipts rung up over a link that drops, with the browser killed twice, give the right total", { timeout: 1_200_000 }, async (t) => {
  const { lines, sales, total } = receiptsToRingUp();
  const { site, service } = await newShop(t);
  let browser;
  t.after(() => browser.kill());
  const profile = temporaryFolder(t);
  const dice = newDice(1);
  const badLink = (exchange) => dice.oneOf([honest, honest, loseReply, loseRequest, loginPage])(exchange);

  // After a kill the cashier goes on from the last receipt that was said to be saved, so a lost commit would show.
  let saved = 0;
  async function ringUpTo(page, last) {
    for (; saved < last; saved++) {
      await page.evaluate((line) => outbox.add("sale", line), lines[saved]);
      if (saved % 20 === 10) await browser.context.setOffline(true);
      if (saved % 20 === 15) await browser.context.setOffline(false);
    }
  }
  async function restart() {
    browser = await startChromium(profile);
    service.network = badLink;
    const page = await openOutbox(t, browser, { site, service });
    // Connectivity keeps returning, which also spares the test the minutes of a backoff.
    await page.evaluate(() => setInterval(() => dispatchEvent(new Event("online")), 250));
    return page;
  }

  // The first kill comes while a receipt is being saved.
  let page = await restart();
  await ringUpTo(page, Math.floor(lines.length / 3));
  await page.evaluate((line) => void outbox.add("sale", line), lines[saved]);
  await browser.kill();

  // The second comes when the service has stored a batch, and the page has not heard.
  page = await restart();
  await ringUpTo(page, Math.floor(lines.length / 40) * 20);
  service.network = honest;
  const stored = storeWithoutReply(service);
  await ringUpTo(page, saved + 1);
  await stored;
  await browser.kill();

  page = await restart();
  await ringUpTo(page, lines.length);
  await browser.context.setOffline(false);
  assert.deepEqual(await drained(page), { pending: 0, stuck: 0, sent: sales });
  const held = await service.sales();
  const pence = held.reduce((sum, sale) => sum + Math.round(sale.total * 100), 0);
  t.diagnostic(`${held.length} receipts add up to ${(pence / 100).toFixed(2)}, after ${service.uploads.length} uploads`);
  assert.deepEqual([held.length, (pence / 100).toFixed(2)], [sales, total]);
});
