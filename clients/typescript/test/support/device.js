import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { Outbox, Runs, Uploader } from "counterfoil-outbox";
import { sqliteStorage } from "counterfoil-outbox/node";
import { answer, idOf, readRequest } from "./requests.js";

export const SECOND = 1000;
export const HOUR = 3600 * SECOND;
export const DAY = 24 * HOUR;
export const START = Date.parse("2026-03-01T09:00:00Z");

/** The owner of acme/north. */
export const OWNER = "94706f43a6914d61d5650215a6a68e6a";

export const published = JSON.parse(readFileSync(new URL("../../../../docs/protocol-cases.json", import.meta.url), "utf8"));

export const sale = (id, more) => ({ local_id: id, total: "1.00", ...more });
export const refused = (reason, message = /./) => ({ name: "OutboxError", reason, message });
export const unreachable = () => Promise.reject(new TypeError("fetch failed"));
export const refusal = (status, code) => () => answer(status, { error: { code, message: "why" } });

export function temporaryFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "counterfoil-"));
  t.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Resolves when a live value passes a test. */
export function when(live, test) {
  return new Promise((resolve) => {
    const check = () => {
      if (!test(live.getSnapshot())) return;
      unsubscribe();
      resolve(live.getSnapshot());
    };
    const unsubscribe = live.subscribe(check);
    check();
  });
}

/** A service that holds ids, and rejects those that start with "bad". */
export class FakeService {
  held = new Set();
  /** Every mark given out that is still part of the history. */
  marks = new Set();
  #lastMark = 0;

  constructor(now) {
    this.now = now;
  }

  /** Returns a function that restores the service as it is now. */
  backUp() {
    const [held, marks] = [[...this.held], [...this.marks]];
    return () => Object.assign(this, { held: new Set(held), marks: new Set(marks) });
  }

  answer = ({ path, body, rows }) => {
    if (path === "/v1/devices:report") return answer(204);
    if (path === "/v1/whoami") return answer(200, { account: "acme", branch: "north", owner: OWNER });
    const isHeld = (body.marks ?? []).every((mark) => this.marks.has(mark));
    const history = { mark: `m${++this.#lastMark}`, history: isHeld ? "held" : "lost", time: this.now() };
    this.marks.add(history.mark);
    if (!rows) return answer(200, { gaps: [], ...history });
    const ack = { received: [], accepted: [], duplicates: [], rejected: [], retry: [], gaps: [], ...history };
    rows.map(idOf).forEach((id, index) => {
      if (id.startsWith("bad")) return ack.rejected.push({ index, id, status: 422, code: "invalid_time", message: "why" });
      ack.received.push(id);
      (this.held.has(id) ? ack.duplicates : ack.accepted).push(id);
      this.held.add(id);
    });
    return answer(200, ack, { "Counterfoil-Owner": OWNER });
  };

  loseReply = (request) => {
    this.answer(request);
    return unreachable();
  };
}

/** An outbox and its uploader, with a clock and a network that the test controls. */
export async function newDevice({ database = new Database(":memory:"), owner = OWNER, ...options } = {}) {
  const service = new FakeService(() => device.now);
  const device = { database, service, now: START, network: service.answer, requests: [] };
  const fetch = async (url, init) => {
    const request = await readRequest(url, init);
    device.requests.push(request);
    return device.network(request);
  };
  device.restart = async () => {
    device.outbox = await Outbox.open(sqliteStorage(database), { owner, now: () => device.now });
    device.runs = new Runs(device.outbox);
    device.uploader = new Uploader(device.outbox, { url: "https://service.test", token: "token", reports: false, fetch, ...options });
  };
  device.row = async (id, kind = "sale") => (await device.outbox.find(kind, id))[0];
  await device.restart();
  return device;
}
