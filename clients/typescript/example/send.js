#!/usr/bin/env node
// The smallest use of the outbox on Node: queue a file's rows, and make one pass.

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import Database from "better-sqlite3";
import { askIdentity, FIRST_TO_SIGN_IN, identityOf, isKind, Outbox, OutboxError, Uploader } from "counterfoil-outbox";
import { sqliteStorage } from "counterfoil-outbox/node";

const USAGE = `usage: send-typescript --db FILE [--kind KIND] [--retry-for 10m] [INPUT]

Queues the JSON Lines of INPUT, and makes one pass with COUNTERFOIL_URL and COUNTERFOIL_TOKEN.
KIND is event, which is the default, sale, stock-movement, or a kind that the service declares.
With no token it only queues. The exit status is 3 if a row stays pending or stuck.`;

const EXIT_FAILED = 1;
const EXIT_USAGE = 2;
const EXIT_ROWS_LEFT = 3;

/** @type {Record<string, number>} */
const UNITS = { s: 1000, m: 60_000, h: 3_600_000 };

/** @param {ReturnType<typeof readSettings>} settings */
async function send({ db, kind, input, retryFor, url, token }) {
  const owner = await ownerFor(url, token, input !== undefined);
  const database = new Database(db);
  database.pragma("journal_mode = WAL");
  const storage = sqliteStorage(database);
  const outbox = await Outbox.open(storage, { owner }).catch((error) => {
    // A pass alone may open another owner's file. The service takes none of its rows, which then show as locked.
    if (input === undefined && error.reason === "wrong-owner") return Outbox.open(storage, { owner: FIRST_TO_SIGN_IN });
    throw error;
  });
  const uploader = token ? new Uploader(outbox, { url, token }) : undefined;
  if (input !== undefined) await queue(outbox, kind, input);

  if (uploader) await upload(outbox, uploader, retryFor);
  else warn("COUNTERFOIL_TOKEN is not set, so nothing was uploaded");
  for (const row of await outbox.rows("stuck", { limit: 5 })) {
    warn(`${row.kind} ${row.id} is stuck: ${row.failure?.message} (${row.failure?.code})`);
  }
  const counts = await outbox.counts();
  if (counts.damaged) warn(`${db} is damaged; rescue its rows into a new file`);
  database.close();
  console.log(JSON.stringify(counts));
  return counts.pending + counts.stuck > 0 ? EXIT_ROWS_LEFT : 0;
}

/**
 * Returns whose rows a token's holder adds. Only the service can tell that of an issuer's token.
 * @param {string} url
 * @param {string} token
 * @param {boolean} isAdding is false for a pass alone, which asks the service by itself if it must.
 */
async function ownerFor(url, token, isAdding) {
  if (!token || !isAdding) return (await identityOf(token).catch(() => null))?.owner ?? FIRST_TO_SIGN_IN;
  try {
    return ((await identityOf(token)) ?? (await askIdentity({ url, token }))).owner;
  } catch (error) {
    throw new Error(`${messageOf(error)}; nothing was queued`, { cause: error });
  }
}

/**
 * @param {Outbox} outbox
 * @param {Uploader} uploader
 * @param {number} retryFor
 */
async function upload(outbox, uploader, retryFor) {
  const deadline = performance.now() + retryFor;
  let report = await uploader.sync();
  while (performance.now() < deadline && (await isWorthRetrying(outbox))) {
    if (report.sent === 0) await sleep(1000);
    report = await uploader.sync();
  }
  if (report.failure) warn(`the pass ended early: ${report.failure.message}`);
}

/** @param {Outbox} outbox */
async function isWorthRetrying(outbox) {
  return (await outbox.counts()).pending > 0 || (await outbox.rows("stalled", { limit: 1 })).length > 0;
}

/**
 * @param {Outbox} outbox
 * @param {import("counterfoil-outbox").Kind} kind
 * @param {string} path
 */
async function queue(outbox, kind, path) {
  let lineNumber = 0;
  function* rows() {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    if (/^\s*\[/.test(text)) throw new Error("it is a JSON array, and must be JSON Lines: one object on each line");
    for (const line of text.split(/\r\n?|\n/)) {
      lineNumber++;
      if (line.trim() !== "") yield /** @type {const} */ ([kind, line]);
    }
  }
  try {
    await outbox.addAll(rows());
  } catch (error) {
    const place = error instanceof OutboxError ? `${path}:${lineNumber}` : path;
    throw new Error(`${place}: ${messageOf(error)}; nothing was queued`, { cause: error });
  }
}

function readSettings() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { db: { type: "string" }, kind: { type: "string", default: "event" }, "retry-for": { type: "string", default: "0s" } },
  });
  const { COUNTERFOIL_URL: url = "", COUNTERFOIL_TOKEN: token = "" } = process.env;
  const { kind } = values;
  const duration = /^(\d+)([smh])$/.exec(values["retry-for"]);
  if (!values.db) throw new Error("--db is needed");
  if (!isKind(kind)) throw new Error(`--kind ${kind}: a kind is up to 40 of a-z, 0-9 and -, starts with a letter, and is not "run"`);
  if (!duration) throw new Error("--retry-for takes a time such as 90s or 10m");
  if (positionals.length > 1) throw new Error("give at most one input");
  if (token && !url) throw new Error("COUNTERFOIL_URL is not set");
  return { db: values.db, kind, input: positionals.at(0), retryFor: Number(duration[1]) * UNITS[duration[2]], url, token };
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Shows control characters as marks, so that a row's text cannot steer the terminal.
 * @param {string} message
 */
function warn(message) {
  console.error(`send-typescript: ${message.replace(/\p{Cc}/gu, "\uFFFD")}`);
}

let settings;
try {
  settings = readSettings();
  process.exitCode = await send(settings);
} catch (error) {
  warn(messageOf(error));
  if (!settings) console.error(USAGE);
  process.exitCode = settings ? EXIT_FAILED : EXIT_USAGE;
}
