import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { bundle } from "./support/site.js";
import { temporaryFolder } from "./support/device.js";
import { startService } from "./support/service.js";

const here = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

const FOR_A_TILL = "identityOf, newLocalId, Outbox, OutboxError, Uploader";
for (const { name, imports, limitKB } of [
  { name: "a till", imports: FOR_A_TILL, limitKB: 19 },
  { name: "a page that also records runs", imports: `${FOR_A_TILL}, Runs`, limitKB: 20.5 },
]) {
  test(`the library for ${name} is under ${limitKB} KB gzipped`, async (t) => {
    const source = `export { ${imports} } from "counterfoil-outbox"; export * from "counterfoil-outbox/browser";`;
    const bytes = gzipSync(await bundle(source, { minify: true })).length;
    t.diagnostic(`${bytes} bytes`);
    assert(bytes < limitKB * 1024, `it has ${bytes} bytes`);
  });
}

const APP = `
import Database from "better-sqlite3";
import { type Counts, FIRST_TO_SIGN_IN, Outbox, ownerOf, Uploader } from "counterfoil-outbox";
import { sqliteStorage } from "counterfoil-outbox/node";
import { indexedDbStorage, startUploading } from "counterfoil-outbox/browser";

const [url = "", token = ""] = process.argv.slice(2);
const outbox = await Outbox.open(sqliteStorage(new Database("app.db")), { owner: await ownerOf("acme", "north") });
await outbox.add("sale", { local_id: "a", occurred_at: new Date(), total: "1.50" }, (database) => database.exec("CREATE TABLE receipts (id)"));
await new Uploader(outbox, { url, token }).sync();
const counts: Counts = await outbox.counts();
console.log(JSON.stringify(counts));

export async function inPage(): Promise<() => void> {
  // @ts-expect-error An outbox needs its owner.
  await Outbox.open(indexedDbStorage("till"));
  const outbox = await Outbox.open(indexedDbStorage("till"), { owner: FIRST_TO_SIGN_IN });
  await outbox.add("receipt", {}, (transaction) => transaction.objectStore("receipts"));
  return startUploading(new Uploader(outbox, { url, token }), { onPersistenceRefused() {} });
}
`;

/** Checks that the README links to other pages, and that each relative link of a page leads to a file of the package. */
function assertLinksHold(folder) {
  const pages = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".md"));
  const targets = pages.flatMap((page) => {
    const prose = readFileSync(join(folder, page), "utf8").replace(/```[^]*?```|`[^`\n]*`/g, "");
    return [...prose.matchAll(/\]\(([^:#)]+)[#)]/g)].map(([, path]) => join(dirname(page), path));
  });
  assert.deepEqual(
    targets.filter((target) => !existsSync(join(folder, target))),
    [],
  );
  assert(targets.some((target) => target.startsWith("docs/")));
}

test("a strict project outside the checkout installs the packed file, and syncs", async (t) => {
  const service = await startService(t);
  const project = join(temporaryFolder(t), "my project");
  mkdirSync(project);
  const run = (command, ...args) =>
    promisify(execFile)(command, args, { cwd: project }).catch((error) => assert.fail(`${error.message}${error.stdout}`));

  await run("node", here("pack.js"), "v1.2.3-4-g0abc", ".");
  assert.deepEqual(readdirSync(project), ["counterfoil-outbox-1.2.3-4-g0abc.tgz"]);
  writeFileSync(join(project, "package.json"), '{"type":"module"}');
  writeFileSync(join(project, "app.ts"), APP);
  // The project's other dependencies are linked, which spares compiling SQLite again.
  const linked = ["better-sqlite3", "@types/better-sqlite3", "@types/node"].map((name) => here(`node_modules/${name}`));
  await run("npm", "install", "--ignore-scripts", "--prefer-offline", "--no-audit", "./counterfoil-outbox-1.2.3-4-g0abc.tgz", ...linked);
  assertLinksHold(join(project, "node_modules/counterfoil-outbox"));
  await run(here("node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "--target", "es2022", "app.ts");
  const { stdout } = await run("node", "app.js", service.url, service.token());
  assert.deepEqual([JSON.parse(stdout), (await service.sales()).length], [{ pending: 0, stuck: 0, sent: 1 }, 1]);
});
