// An owner's whole job, in the console and on two example tills.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inBrowsers, patience } from "./support/browsers.js";
import { startProvider } from "./support/provider.js";
import { startService } from "./support/service.js";
import { startSite } from "./support/site.js";

inBrowsers(testAccess, ["chromium"]);

const sees = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();

async function ringUp(till, total) {
  await till.fill("#sale [name=total]", total);
  await till.click("#sale button");
  await sees(till, "#result", `Saved £${total}`);
}

function testAccess(browser) {
  test("an owner signs in through a provider, pairs two tills, blocks one, and gets each of its sales once", patience, async (t) => {
    const [provider, ...sites] = await Promise.all([startProvider(t), startSite(t), startSite(t)]);
    const service = await startService(t, sites.map((site) => site.origin).join(), provider.settings);
    provider.admit(service.address);
    async function open(url) {
      const page = await browser.newPage();
      t.after(() => page.close());
      await page.goto(url);
      return page;
    }
    const office = await open(`${service.address}/devices`);
    await office.click("#provider");
    await office.click("#as-ann");
    await sees(office, "h1", "Devices");

    async function pairTill(site, name) {
      await office.click("#add-device");
      await office.fill("[name=name]", name);
      await office.fill("[name=branch]", "north");
      await office.click("#make-code");
      const [code, sub] = [await office.textContent("#code"), await office.textContent("#sub")];
      await office.click("#done");
      const till = await open(site.origin);
      await till.fill("#sign-in [name=url]", service.url);
      await till.fill("#sign-in [name=code]", code.toLowerCase());
      await till.click("#sign-in button");
      await sees(till, "#who", "acme / north");
      return { till, sub };
    }
    const [front, bar] = [await pairTill(sites[0], "front"), await pairTill(sites[1], "bar")];
    const totals = async () => (await service.sales()).map((sale) => sale.total).sort();
    const untilHeld = async (count) => {
      while ((await totals()).length < count) await office.reload();
    };
    await ringUp(front.till, "1.00");
    await untilHeld(1);

    const card = office.locator(".device", { hasText: front.sub });
    await card.locator("summary").click();
    await card.locator(".sent").click();
    await office.click("tbody a");
    await sees(office, "#sender", front.sub);
    await office.click("#sender");
    await office.getByRole("link", { name: "Block…" }).click();
    await sees(office, "#stops", "No other device");
    await office.fill("#reason", "left on a train");
    await office.click("#block");
    await sees(office, ".block", "Blocked by ann");

    await ringUp(front.till, "2.00");
    await sees(front.till, "#troubles", "This device is blocked.");
    await ringUp(front.till, "3.00");
    await ringUp(bar.till, "40.00");
    await untilHeld(2);
    assert.deepEqual(await totals(), ["1.00", "40.00"]);

    await office.click(".lift");
    await sees(office, "h2", "Nothing is blocked");
    // Its own next probe may have come first, and taken the button away.
    await front.till.evaluate(() => document.querySelector("[name=retry]")?.click());
    await sees(front.till, "#badge", "Nothing waiting");
    assert.deepEqual(await totals(), ["1.00", "2.00", "3.00", "40.00"]);
  });
}
