import assert from "node:assert/strict";
import { test } from "node:test";
import { askIdentity, pair, storedToken } from "counterfoil-outbox";
import { honest, loginPage, loseReply, startService } from "./support/service.js";

const HOUR = 3_600_000;

async function newDevice(t) {
  const service = await startService(t);
  const headers = { Authorization: `Bearer ${service.token({ role: "owner" })}` };
  const { code } = await (await fetch(`${service.url}/v1/pairings`, { method: "POST", headers, body: '{"name":"till-2"}' })).json();
  const saved = [];
  return {
    service,
    code,
    saved,
    options: { url: service.url, store: { load: () => saved.at(-1), save: (token) => void saved.push(token) } },
  };
}

test("a pairing can be repeated until its reply arrives, by that device alone", async (t) => {
  const { service, code, saved, options } = await newDevice(t);
  await assert.rejects(storedToken(options)(), /not paired/);
  await assert.rejects(pair("AAAAA-AAAAA", options), /this code is wrong/);
  service.network = loseReply;
  await assert.rejects(pair(code, options), /no reply/);
  service.network = loginPage;
  await assert.rejects(pair(code, options), /something other than the service/);
  service.network = honest;
  await assert.rejects(pair(code, { ...options, deviceId: "another" }), /has been used/);
  assert.deepEqual(saved, []);

  const { sub, ...identity } = await pair(` ${code.toLowerCase()} `, options);
  assert.match(sub, /^till-2-/);
  assert.deepEqual(await askIdentity({ url: service.url, token: storedToken(options) }), identity);
});

test("a token is renewed after a week, and neither a failure nor a wrong clock causes a storm", async (t) => {
  const { service, code, saved, options } = await newDevice(t);
  await pair(code, options);
  let [now, requests] = [Date.now(), 0];
  const source = storedToken(options, () => now);
  async function after(hours, network) {
    now += hours * HOUR;
    service.network = (exchange) => (requests++, network(exchange));
    for (let i = 0; i < 3; i++) assert.equal(await source(), saved.at(-1));
    return [requests, saved.length];
  }
  assert.deepEqual(await after(6 * 24, honest), [0, 1]);
  assert.deepEqual(await after(25, loginPage), [1, 1]);
  assert.deepEqual(await after(6, honest), [2, 2]);
  assert.deepEqual(await after(1, honest), [2, 2]);
});
