import { unreadable } from "../errors.js";
import { canonical, canonicalNumber, compactObject, digitsOf, HALF_CHARACTER, type JsonObject, parseExactly } from "./json.js";
import { isKind, type Kind } from "./kinds.js";
import { readTime } from "./time.js";

/** Far over what the service takes, so that a large row is kept and parked, and not lost. */
const MAX_ROW_BYTES = 16 << 20;
const MAX_ID_LENGTH = 1024;
const MAX_SEQ = 100_000;

export const RUN_FINISHED = "RunFinished";

/** The little that the outbox reads from a row's text. Judging the rest is the service's job. */
export interface Facts {
  kind: Kind;
  id: string;
  /** Empty for a record. */
  runId: string;
  /** Null if the row has no usable one. */
  seq: number | null;
  /** True for the event that ends a run. */
  finishes: boolean;
  /** When a record says that it happened. It is null if that cannot be read, and for an event. */
  occurredAt: number | null;
  /** The length of the text in UTF-8. */
  bytes: number;
  checksum: number;
}

/** A row that is ready to be queued. */
export interface Entry {
  facts: Facts;
  text: string;
}

/** @throws OutboxError if the input is not a JSON object with an id, or is over a limit. */
export function parseEntry(kind: Kind, input: string | object): Entry {
  if (!isKind(kind))
    unreadable(`its kind is ${JSON.stringify(kind)}; a kind is up to 40 of a-z, 0-9 and -, starts with a letter, and is not "run"`);
  const text = compactObject(input);
  const bytes = new TextEncoder().encode(text).length;
  if (bytes > MAX_ROW_BYTES) unreadable(`it has ${bytes} bytes, and the limit is ${MAX_ROW_BYTES}`);

  const fields = JSON.parse(text) as JsonObject;
  const isEvent = kind === "event";
  const idField = idFieldOf(kind);
  const id = readId(text, fields, idField);
  if (id === "") unreadable(whyNoId(kind, idField, fields[idField]));
  const facts: Facts = {
    kind,
    id,
    runId: isEvent ? readId(text, fields, "runId") : "",
    seq: isEvent ? readSeq(fields.seq) : null,
    finishes: isEvent && fields.type === RUN_FINISHED,
    occurredAt: isEvent ? null : readTime(fields.occurred_at),
    bytes,
    checksum: checksum(text),
  };
  return { facts, text };
}

function whyNoId(kind: Kind, name: string, value: unknown): string {
  if (value === undefined || value === null) return `it has no "${name}", which a row of kind ${kind} needs`;
  if (value === "") return `its "${name}" is empty`;
  const found = Array.isArray(value) ? "a list" : typeof value === "boolean" ? String(value) : "an object";
  return `its "${name}" is ${found}, and must be text or a number`;
}

/** Returns a member's text, its digits if it is a number, or "". */
function readId(text: string, fields: JsonObject, name: string): string {
  const value = typeof fields[name] === "number" ? digitsOf(parseExactly(text)[name]) : fields[name];
  if (typeof value !== "string") return "";
  if (value.length > MAX_ID_LENGTH) unreadable(`"${name}" has over ${MAX_ID_LENGTH} characters`);
  // No acknowledgment could name such an id.
  if (value.search(HALF_CHARACTER) >= 0) unreadable(`"${name}" holds half of a character`);
  return value;
}

function readSeq(value: unknown): number | null {
  const seq = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return typeof seq === "number" && Number.isInteger(seq) && seq >= 0 && seq <= MAX_SEQ ? seq : null;
}

/** Returns the 32-bit FNV-1a hash of the text's UTF-16 code units. */
export function checksum(text: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}

/** Reports whether two texts with one id say the same thing. Both must be JSON objects. */
export function sameContent(kind: Kind, a: string, b: string): boolean {
  if (a === b) return true;
  const [ours, theirs] = [new Map(Object.entries(parseExactly(a))), new Map(Object.entries(parseExactly(b)))];
  const names = [...ours.keys(), ...theirs.keys()].filter((name) => name !== idFieldOf(kind));
  return names.every((name) => sameMember(name, ours.get(name) ?? null, theirs.get(name) ?? null));
}

/** Compares a top-level member. A time may be in any zone or in milliseconds, and a number may be written as text. */
function sameMember(name: string, a: unknown, b: unknown): boolean {
  const timeOf = (value: unknown) => readTime(typeof value === "string" ? value : Number(digitsOf(value)));
  if ((name === "occurred_at" || name === "occurredAt") && timeOf(a) !== null && timeOf(a) === timeOf(b)) return true;
  return canonical(a) === canonical(b) || spells(a, b) || spells(b, a);
}

function spells(text: unknown, number: unknown): boolean {
  return typeof text === "string" && /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(text) && canonicalNumber(text) === canonical(number);
}

function idFieldOf(kind: Kind): string {
  return kind === "event" ? "id" : "local_id";
}
