// The tests of the example till, for any browser.
/* global outbox */

import assert from "node:assert/strict";
import { test } from "node:test";
import { newShop, openOutbox, openTab, patience, shows, storeWithoutReply } from "./browsers.js";
import { OWNER } from "./device.js";
import { honest, loseReply, loseRequest, startService } from "./service.js";
import { startSite } from "./site.js";

const GLOBEX = { account: "globex", branch: "" };

/** Fills in the fields of a form, and presses a button. Each must be on show. */
const press = (page, button, fields = {}) =>
  page.evaluate(
    ([selector, fields]) => {
      const onShow = (element) => (element.getClientRects().length > 0 ? element : undefined);
      const button = onShow(document.querySelector(selector));
      for (const [name, value] of Object.entries(fields)) onShow(button.form.elements[name])[value === true ? "checked" : "value"] = value;
      setTimeout(() => button.click());
    },
    [button, fields],
  );

const count = (page, selector) => page.evaluate((selector) => document.querySelectorAll(selector).length, selector);

async function signIn(page, service, claims = {}) {
  await page.evaluate(() => {
    document.querySelector("#account").open = true;
    document.querySelector("#who").textContent = ""; // It shows again after the reload.
  });
  await press(page, "#sign-in button", { url: service.url, code: service.token(claims) });
  await shows(page, "#who", claims.account ? /Signed in: globex$/ : /Signed in: acme \/ north$/);
}

async function ringUp(page, total) {
  await page.evaluate(() => void (document.querySelector("#badge").textContent = "")); // It shows again when the counts change.
  await press(page, "#sale button", { total });
  await shows(page, "#result", new RegExp(`Saved £${total.replace(",", ".")}`));
}

const totals = async (service, claims) => (await service.sales(claims)).map((sale) => sale.total).sort();

export function testTheTill(browser) {
  async function openTill(t, { site, service }, claims) {
    const page = await openTab(t, browser, site.origin);
    await signIn(page, service, claims);
    return page;
  }

  /** Queues sales in the till's outbox from another tab. */
  async function queue(t, { site }, sales) {
    const page = await openOutbox(t, browser, { site, name: `till-${OWNER}` });
    await page.evaluate((sales) => outbox.addAll(sales.map((sale) => ["sale", sale])), sales);
  }

  test("it opens offline at any spelling of its address, and its sales arrive once", patience, async (t) => {
    const { site, service } = await newShop(t);
    const page = await openTill(t, { site, service });
    const manifest = await page.evaluate(async () => {
      await navigator.serviceWorker.ready;
      return (await fetch(document.querySelector("[rel=manifest]").href)).json();
    });
    site.up = false;
    service.network = loseRequest;
    for (const [i, path] of ["index.html", "?from=home#top", manifest.start_url].entries()) {
      await page.goto(new URL(path, site.origin).href);
      await shows(page, "#who", /acme/);
      await ringUp(page, `${i + 1},10`);
    }
    await shows(page, "#troubles", /could not be reached/);
    service.network = honest;
    await press(page, "[name=retry]");
    await shows(page, "#badge", /Nothing waiting/);
    assert.deepEqual(await totals(service), ["1.10", "2.10", "3.10"]);
  });

  test("two shops take turns, before and after a first acknowledgment, and each gets its own sales", patience, async (t) => {
    const { site, service } = await newShop(t);
    const page = await openTill(t, { site, service });
    const ringUpUnheard = async (total, fault) => {
      service.network = (exchange) => (exchange.ids ? fault : honest)(exchange);
      await ringUp(page, total);
      await shows(page, "#troubles", /could not be reached/);
    };
    async function changeTo(claims, waiting) {
      await signIn(page, service, claims);
      await shows(page, "#other-shops", waiting);
      service.network = honest;
    }

    await ringUpUnheard("1.00", loseReply);
    await changeTo(GLOBEX, /1 unsent sale waits here for acme \/ north/);
    await ringUp(page, "20.00");
    await shows(page, "#badge", /Nothing waiting/);
    await ringUpUnheard("30.00", loseRequest);
    await changeTo({}, /1 unsent sale waits here for globex/);
    await ringUp(page, "4.00");
    await shows(page, "#badge", /Nothing waiting/);
    assert.deepEqual([await totals(service), await totals(service, GLOBEX)], [["1.00", "4.00"], ["20.00"]]);
    await signIn(page, service, GLOBEX);
    await shows(page, "#badge", /Nothing waiting/);
    assert.deepEqual(
      [await totals(service), await totals(service, GLOBEX)],
      [
        ["1.00", "4.00"],
        ["20.00", "30.00"],
      ],
    );
  });

  test("every tab follows a sign-in and a sign-out, and the address is kept", patience, async (t) => {
    const { site, service } = await newShop(t);
    const early = await openTab(t, browser, site.origin);
    await assert.rejects(ringUp(early, "1.00"), "no sale is taken before a sign-in");
    await press(early, "#sign-in button", { url: service.url, code: "mis.typed" });
    await shows(early, "#sign-in-error", /token/);
    const late = await openTill(t, { site, service });
    await shows(early, "#who", /acme/);
    await late.close();
    await ringUp(early, "1.00");
    await shows(early, "#badge", /Nothing waiting/);
    assert.deepEqual(await totals(service), ["1.00"]);
    await early.evaluate(() => void (document.querySelector("#account").open = true));
    await press(early, "#sign-out");
    await shows(early, "#who", /Sign in to ring up/);
    // That text is in the page before its script has run.
    await early.evaluate(() => document.readyState === "complete" || new Promise((resolve) => addEventListener("load", () => resolve())));
    assert.equal(await early.evaluate(() => document.querySelector("[name=url]").value), service.url);
  });

  test("a tab that is closed in the middle of an upload leaves it to another", patience, async (t) => {
    const { site, service } = await newShop(t);
    const first = await openTill(t, { site, service });
    const stored = storeWithoutReply(service);
    await ringUp(first, "1.00");
    await stored;
    const second = await openTab(t, browser, site.origin);
    await shows(second, "#who", /acme/);
    await ringUp(second, "2.00");
    await shows(first, "#badge", /2 waiting/);
    assert.equal(service.uploads.length, 1);
    await first.close();
    await shows(second, "#badge", /Nothing waiting/);
    assert.deepEqual(await totals(service), ["1.00", "2.00"]);
  });

  test("an origin that is not listed is named as a possible cause", patience, async (t) => {
    const [site, service] = [await startSite(t), await startService(t, "https://another.test")];
    const page = await openTill(t, { site, service });
    await ringUp(page, "1.00");
    await shows(page, "#troubles", new RegExp(`may not list ${site.origin} in COUNTERFOIL_ALLOWED_ORIGINS`));
    await shows(page, "#badge", /1 waiting/);
  });

  test("40 sales that wait for a sign-in have one message, and no decisions", patience, async (t) => {
    const shop = await newShop(t);
    const sales = Array.from({ length: 40 }, (_, i) => ({ local_id: `s${i}`, occurred_at: new Date(), total: "1.00" }));
    await queue(t, shop, sales);
    const page = await openTill(t, shop, { seconds: -60 });
    await shows(page, "#badge", /0 waiting, 40 stuck/);
    await shows(page, "#troubles", /Sign in again/);
    assert.deepEqual([await count(page, "#troubles section"), await count(page, "[name=discard]")], [1, 0]);
    await signIn(page, shop.service);
    await shows(page, "#badge", /Nothing waiting/);
  });

  test("a rejected sale shows its amount and time as text, and takes each of the three decisions", patience, async (t) => {
    const shop = await newShop(t);
    const sales = ["1.00", "2.00", "<img src=x>"].map((total, i) => ({ local_id: `s${i}`, occurred_at: "yesterday", total }));
    await queue(t, shop, sales);
    const page = await openTill(t, shop);
    await shows(page, "#troubles", /cannot read the date and time[^]*£1.00, saved .*\d:\d\d[^]*£<img src=x>/);
    async function decide(decision, fields, stuck) {
      await press(page, `li [name=${decision}]`);
      await shows(page, "#decision", /Why/);
      await press(page, "[name=confirm]", fields);
      await shows(page, "body", stuck);
    }
    await decide("correct", { total: "1,50", time: "2026-03-01T09:30:05", why: "the clock" }, /^(?![^]*£1.00)/);
    await decide("markSent", { why: "keyed in by hand" }, /^(?![^]*£2.00)/);
    await decide("discard", { why: "a test" }, /Nothing waiting/);
    const [{ total, occurred_at }, ...others] = await shop.service.sales();
    assert.deepEqual([total, new Date(occurred_at).getUTCSeconds(), others], ["1.50", 5, []]);
  });
}
