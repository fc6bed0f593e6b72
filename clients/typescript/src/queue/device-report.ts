import type { Kind } from "../row/kinds.js";
import type { Standing } from "../machine/actions.js";
import { DAMAGED_FILE } from "./queries.js";
import { prefix } from "./record.js";
import type { Tables } from "./tables.js";

// The service refuses a report that is over any of these.
const MAX_TEXT_LENGTH = 128;
const MAX_CODE_LENGTH = 64;
const MAX_REASONS = 20;
const MAX_KINDS = 128;

/** So many of the latest discards are listed one by one. */
const LISTED_DISCARDS = 50;

/** What people call a device and its app. */
export interface Device {
  deviceName?: string;
  app?: string;
}

interface Discards {
  kind: Kind;
  count: number;
  from: Date;
  to: Date;
}

/** The body of `POST /v1/devices:report`. */
export interface DeviceReport {
  deviceId: string;
  /** With the nonce, this lets the service tell two copies of one outbox apart. */
  number: number;
  nonce: string;
  name: string | undefined;
  app: string | undefined;
  clock: Date;
  pending: number;
  stuck: number;
  oldestUnsentAt: Date | undefined;
  reasons: { code: string; count: number }[];
  kinds: Kind[];
  unsent: { kind: Kind; count: number; oldestAt: Date | undefined }[];
  discarded: Discards[];
}

/** Numbers the next report, which describes how the outbox stands. It holds no row's content. */
export async function nextReport(tables: Tables, standing: Standing, device: Device, now: number): Promise<DeviceReport> {
  const { head } = tables;
  const known = (time: number) => (time > 0 && time < Infinity ? new Date(time) : undefined);
  const commonest = [...standing.reasons].sort((a, b) => b[1] - a[1]).slice(0, MAX_REASONS);
  const unsent = [...standing.oldest].map(([kind, time]) => ({ kind, count: tables.count(`unsent/${kind}`), oldestAt: known(time) }));
  return {
    deviceId: head.deviceId,
    number: ++head.lastReport,
    nonce: crypto.randomUUID(),
    name: cut(device.deviceName, MAX_TEXT_LENGTH),
    app: cut(device.app, MAX_TEXT_LENGTH),
    clock: new Date(now),
    pending: standing.pending,
    stuck: standing.stuck,
    oldestUnsentAt: standing.reasons.has(DAMAGED_FILE) ? undefined : known(Math.min(...standing.oldest.values())),
    reasons: commonest.map(([code, count]) => ({ code: cut(code, MAX_CODE_LENGTH) ?? "unknown", count })),
    kinds: head.kinds.slice(0, MAX_KINDS),
    unsent: unsent.slice(0, MAX_KINDS),
    discarded: await discards(tables),
  };
}

/** Lists the latest discarded records one by one, and then sums up the older ones of each kind. */
async function discards(tables: Tables): Promise<Discards[]> {
  const all: Discards[] = [];
  for await (const { kind, occurredAt, queuedAt } of tables.scan({ prefix: prefix.group("discarded") })) {
    const date = new Date(occurredAt ?? queuedAt);
    if (kind !== "event") all.push({ kind, count: 1, from: date, to: date });
  }
  all.sort((a, b) => a.from.getTime() - b.from.getTime()).reverse();
  const older = new Map<Kind, Discards>();
  for (const one of all.slice(LISTED_DISCARDS)) {
    const later = older.get(one.kind);
    older.set(one.kind, later ? { ...later, count: later.count + 1, from: one.from } : one);
  }
  return [...all.slice(0, LISTED_DISCARDS), ...[...older.values()].sort((a, b) => (a.kind < b.kind ? -1 : 1)).slice(0, MAX_KINDS)];
}

/** Cuts text to so many whole characters. It returns undefined for blank text. */
function cut(text: string | undefined, length: number): string | undefined {
  return (
    Array.from(text?.trim() ?? "")
      .slice(0, length)
      .join("") || undefined
  );
}
