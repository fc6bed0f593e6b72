// Real browsers, which call the real service from another origin. `outbox`, `uploader` and `lib` are globals of the page.
/* global lib, outbox, uploader */

import assert from "node:assert/strict";
import { after, before, describe } from "node:test";
import { startChromium } from "./chromium.js";
import { OWNER, temporaryFolder } from "./device.js";
import { startService } from "./service.js";
import { startSite } from "./site.js";
import { startFirefox, startWebKit } from "./webdriver.js";

export const patience = { timeout: 120_000 };

async function startNewChromium(t) {
  const browser = await startChromium(temporaryFolder(t));
  t.after(browser.kill);
  return browser;
}

const STARTERS = { chromium: startNewChromium, firefox: startFirefox, webkit: startWebKit };

/** Declares tests once for each browser. BROWSERS=firefox,webkit chooses some. */
export function inBrowsers(declare, names = process.env.BROWSERS?.split(",") ?? Object.keys(STARTERS)) {
  for (const name of names) {
    describe(name, () => {
      const browser = {};
      const cleanUps = [];
      before(async () => Object.assign(browser, await STARTERS[name]({ after: (cleanUp) => cleanUps.push(cleanUp) })));
      after(async () => {
        for (const cleanUp of cleanUps.toReversed()) await cleanUp();
      });
      declare(browser);
    });
  }
}

/** Opens a tab, and fails the test on an uncaught error in it. */
export async function openTab(t, browser, url) {
  const page = await browser.newPage();
  t.after(async () => {
    // The test may have closed the tab, or killed the browser.
    const errors = await page.evaluate(() => sessionStorage.errors).catch(() => undefined);
    await page.close().catch(() => {});
    assert.equal(errors, undefined);
  });
  await page.goto(url);
  return page;
}

/** Starts a site, and a service that lists its origin. */
export async function newShop(t) {
  const site = await startSite(t);
  return { site, service: await startService(t, site.origin) };
}

/** Opens an outbox in a blank page, and starts uploading if a service is given. */
export async function openOutbox(t, browser, { site, service, tokens = [service?.token()], name = "till", owner = OWNER }) {
  const page = await openTab(t, browser, `${site.origin}/blank`);
  await page.evaluate(
    async ({ url, tokens, name, owner }) => {
      globalThis.outbox = await lib.Outbox.open(lib.indexedDbStorage(name), { owner });
      if (!url) return;
      const token = (refused) => (refused ? (tokens = tokens.slice(-1)) : tokens)[0];
      globalThis.uploader = new lib.Uploader(outbox, { url, token, reports: false });
      lib.startUploading(uploader, { onPersistenceRefused() {}, onError: (error) => reportError(error) });
    },
    { url: service?.url, tokens, name, owner },
  );
  return page;
}

/** Resolves to the counts once no row is pending or stuck. */
export const drained = (page) =>
  page.evaluate(
    () =>
      new Promise((resolve) => {
        const check = () => outbox.counts().then((counts) => counts.pending + counts.stuck === 0 && resolve(counts));
        outbox.liveCounts.subscribe(check);
        check();
      }),
  );

/** Resolves once an element shows text that matches, in this page or in one that a reload brings. */
export async function shows(page, selector, pattern) {
  const look = ([selector, source]) =>
    new Promise((resolve) => {
      const check = () => {
        const element = document.querySelector(selector);
        if (element?.getClientRects().length && new RegExp(source).test(element.innerText)) resolve();
      };
      new MutationObserver(check).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
      check();
    });
  for (let reloads = 0; ; reloads++) {
    try {
      return await page.evaluate(look, [selector, pattern.source]);
    } catch (error) {
      if (reloads === 3) throw error;
    }
  }
}

/** Resolves when the service has stored a batch, whose reply then never comes. */
export function storeWithoutReply(service) {
  const { network } = service;
  return new Promise((resolve) => {
    service.network = (exchange) => {
      if (!exchange.ids) return network(exchange);
      service.network = network;
      resolve(exchange.askService());
    };
  });
}
