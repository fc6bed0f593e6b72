// What the example sender does beyond the scenarios that every client passes.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { OWNER, temporaryFolder } from "./support/device.js";
import { listen, sign } from "./support/service.js";

const SEND = fileURLToPath(new URL("../example/send.js", import.meta.url));
const SALE = '{"local_id":"a"}';

function send(folder, input, env = {}) {
  const files = input ? ["input"] : [];
  if (input) writeFileSync(join(folder, "input"), input);
  return new Promise((resolve) => {
    execFile(process.execPath, [SEND, "--db", "till.db", "--kind", "sale", ...files], { cwd: folder, env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

test("a JSON array is named as the cause", async (t) => {
  const { status, stderr } = await send(temporaryFolder(t), `\uFEFF[\r\n${SALE}\r\n]`);
  assert.match(`${status} ${stderr}`, /^1 .*JSON array.*JSON Lines.*nothing was queued/);
});

test("with no token, rows are queued for the first to sign in", async (t) => {
  const { status, stdout } = await send(temporaryFolder(t), SALE);
  assert.deepEqual([status, JSON.parse(stdout)], [3, { pending: 1, stuck: 0, sent: 0 }]);
});

test("a pass gives a file with no owner its token's, even with no service", async (t) => {
  const folder = temporaryFolder(t);
  const url = await listen(t, (request, response) => response.destroy());
  const sendAs = (account, input) => send(folder, input, { COUNTERFOIL_URL: url, COUNTERFOIL_TOKEN: sign({ account }) });
  await send(folder, SALE);
  assert.deepEqual([(await sendAs("acme")).status, (await sendAs("globex")).status], [3, 3]);
  assert.match((await sendAs("globex", SALE)).stderr, /another account/);
});

test("an issuer's token queues nothing until the service has said whose it is", async (t) => {
  const folder = temporaryFolder(t);
  const identity = {};
  const url = await listen(t, (request, response) => (identity.owner ? response.end(JSON.stringify(identity)) : response.destroy()));
  const sendWith = (token) => send(folder, SALE, { COUNTERFOIL_URL: url, COUNTERFOIL_TOKEN: token });
  const issuers = sign({ account: "globex" }, "key", "RS256");
  const { status, stderr } = await sendWith(issuers);
  assert.match(`${status} ${stderr}`, /^1 .*whose token.*nothing was queued/);
  assert.equal(existsSync(join(folder, "till.db")), false);
  identity.owner = OWNER;
  assert.equal((await sendWith(issuers)).status, 3);
  assert.match((await sendWith(sign({ account: "globex" }))).stderr, /another account/);
});
