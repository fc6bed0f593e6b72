import assert from "node:assert/strict";
import { test } from "node:test";
import Database from "better-sqlite3";
import { askIdentity, FIRST_TO_SIGN_IN, identityOf, Outbox, ownerOf } from "counterfoil-outbox";
import { sqliteStorage } from "counterfoil-outbox/node";
import { newDevice, OWNER, refusal, refused, sale, unreachable } from "./support/device.js";
import { answer } from "./support/requests.js";
import { sign } from "./support/service.js";

const GLOBEX = await ownerOf("globex");

test("an outbox opens only with an owner, and never for another", async () => {
  const storage = sqliteStorage(new Database(":memory:"));
  for (const options of [undefined, {}, { owner: "" }, { owner: "acme" }])
    await assert.rejects(Outbox.open(storage, options), /needs its owner/);
  await Outbox.open(storage, { owner: OWNER });
  await Outbox.open(storage, { owner: FIRST_TO_SIGN_IN });
  await assert.rejects(Outbox.open(storage, { owner: GLOBEX }), refused("wrong-owner"));
});

test("the first to sign in is stored before a row leaves, so a lost reply leaves it in one account", async () => {
  const device = await newDevice({ owner: FIRST_TO_SIGN_IN });
  await device.outbox.add("sale", sale("a"));
  device.network = (request) => (request.ids ? device.service.loseReply : device.service.answer)(request);
  await device.uploader.sync();
  await device.restart();
  await device.uploader.sync();
  assert.deepEqual(
    device.requests.map(({ path, headers }) => [path, headers["Counterfoil-Owner"]]),
    [
      ["/v1/whoami", undefined],
      ["/v1/sales:push", OWNER],
      ["/v1/sales:push", OWNER],
    ],
  );
});

test("no row leaves until the service has named an owner", async () => {
  const device = await newDevice({ owner: FIRST_TO_SIGN_IN, reports: true });
  await device.outbox.add("sale", sale("a"));
  const acknowledgment = (request) => device.service.answer({ ...request, path: "", rows: [sale("a")] });
  for (device.network of [
    unreachable,
    acknowledgment,
    () => answer(204),
    () => answer(200, { owner: "acme" }),
    refusal(401, "unauthorized"),
  ]) {
    assert.notEqual((await device.uploader.sync()).failure, null);
  }
  const { state, mayBeHeld } = await device.row("a");
  assert.deepEqual([state, mayBeHeld, new Set(device.requests.map(({ path }) => path))], ["locked", false, new Set(["/v1/whoami"])]);
});

test("an outbox whose data was cleared while it was open keeps its owner", async () => {
  const { outbox, database } = await newDevice();
  database.exec("DELETE FROM counterfoil_items");
  await outbox.add("sale", sale("a"));
  await assert.rejects(Outbox.open(sqliteStorage(database), { owner: GLOBEX }), refused("wrong-owner"));
});

test("the owner is read offline from the service's own token, and from no other", async () => {
  const acme = { account: "acme", branch: "north" };
  assert.deepEqual(await identityOf(` Bearer ${sign(acme)}\n`), { ...acme, owner: OWNER });
  const { owner } = await identityOf(sign('{"account":9007199254740995,"branch":"ร้าน???>>>"}'));
  assert.equal(owner, await ownerOf("9007199254740995", "ร้าน???>>>"));
  assert.equal(await identityOf(sign(acme, "key", "RS256")), null);
  await assert.rejects(identityOf("a.b.c"), /not a JWT/);
  await assert.rejects(identityOf(sign({ ...acme, branch: [] })), /must name an account/);
});

test("the service is asked whose an issuer's token is", async () => {
  const ask = (fetch) => askIdentity({ url: "https://service.test", token: "t", fetch });
  const identity = { account: "acme", branch: "north", owner: OWNER };
  assert.deepEqual(await ask(() => answer(200, identity)), identity);
  await assert.rejects(ask(unreachable), /no reply/);
  await assert.rejects(
    ask(() => answer(200, "<html>")),
    /login page/,
  );
});
