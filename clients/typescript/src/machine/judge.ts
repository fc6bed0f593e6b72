// Decides what a reply means for each row of its request.

import { isObject, type JsonObject, parseObject } from "../row/json.js";

/** What came back. */
export interface Reply {
  /** 0 if nothing did. `error` then says why. */
  status: number;
  error?: string;
  timedOut?: boolean;
  body: string;
  /** The Counterfoil-Owner header, or "". */
  owner: string;
  /** The wait that the reply asked for, or 0. */
  retryAfter: number;
  took: number;
  /** True if the platform may have sent the request twice without saying so. The reply is then about the second alone. */
  mayBeRepeat?: boolean;
}

export interface Fate {
  verdict: "again" | "split" | "park" | "await-token" | "refused" | "sent";
  code: string;
  message: string;
}

/** What the service says about the marks that a request named. */
export interface Answer {
  /** Its history as it stands now. */
  mark: string;
  /** True if one of the marks is no longer part of its history. */
  lost: boolean;
  /** Its clock. */
  time: number;
}

/** The ranges of `seq`, both ends included, that the service lacks of a run. */
export interface Gap {
  runId: string;
  missing: [number, number][];
}

export interface Outcome {
  fateOf: (id: string) => Fate;
  /** True if the reply is an acknowledgment that names a row of the request. */
  acknowledged: boolean;
  /** True if the service itself acknowledged or refused the request. */
  answered: boolean;
  /** The rest come from an acknowledgment for the request's owner. */
  gaps: Gap[];
  answer: Answer | undefined;
}

const ACK_LISTS = ["received", "accepted", "duplicates", "rejected", "retry", "gaps"] as const;
type Acknowledgment = JsonObject & Record<(typeof ACK_LISTS)[number], unknown[]>;

/** A message is stored with each row, so a long one is cut. */
const MAX_MESSAGE_LENGTH = 1000;

const SENT = fate("sent", "", "");
const RETRY = fate("again", "retry", "the service met a passing fault and asked for this row again");
const NOT_NAMED = fate("again", "not_named", "the service's acknowledgment did not name this row");
const WRONG_OWNER = fate("await-token", "wrong_owner", "the service answered for another account or branch than this outbox's");

function fate(verdict: Fate["verdict"], code: string, message: string): Fate {
  return { verdict, code, message: message.slice(0, MAX_MESSAGE_LENGTH) };
}

/** Reports whether a fate is about the settings, and says nothing of any row. */
export function isRefusal({ verdict }: Fate): boolean {
  return verdict === "refused" || verdict === "await-token";
}

/** Judges the reply to a request with these ids. `owner` is the outbox's, or "". */
export function judge(ids: string[], owner: string, reply: Reply): Outcome {
  const body = reply.status === 0 ? undefined : parseObject(reply.body);
  // A captive portal answers 200 too, so only an acknowledgment that names one of our rows counts.
  if (isAcknowledgment(body)) {
    const fates = namedFates(ids, body);
    if (ids.some((id) => fates.has(id))) {
      if (isForAnother(owner, reply)) return sameForAll(WRONG_OWNER, true);
      return {
        fateOf: (id) => fates.get(id) ?? NOT_NAMED,
        acknowledged: true,
        answered: true,
        gaps: body.gaps.filter(isGap),
        answer: answerIn(body),
      };
    }
  }
  return sameForAll(judgeFailure(reply, ids.length), false);
}

/** Reads the reply to an ask. */
export function judgeAsk(owner: string, reply: Reply): Answer | undefined {
  return reply.status === 200 && !isForAnother(owner, reply) ? answerIn(parseObject(reply.body) ?? {}) : undefined;
}

/** Reads the reply to a device report. "taken" says that another copy of this outbox reports under its id. */
export function judgeReport(reply: Reply): "delivered" | "taken" | "failed" {
  if (reply.status === 204) return "delivered";
  return reply.status === 409 && judgeFailure(reply, 0).code === "taken" ? "taken" : "failed";
}

/** Returns a reply with nothing but its failure, so that it can stand for the reply to another request. */
export function failureOnly(reply: Reply): Reply {
  return { ...reply, status: reply.status === 204 ? 200 : reply.status, body: JSON.stringify({ error: parseObject(reply.body)?.error }) };
}

function isForAnother(owner: string, reply: Reply): boolean {
  return owner !== "" && reply.owner !== "" && reply.owner !== owner;
}

function sameForAll(shared: Fate, acknowledged: boolean): Outcome {
  return { fateOf: () => shared, acknowledged, answered: isRefusal(shared), gaps: [], answer: undefined };
}

function isAcknowledgment(body: JsonObject | undefined): body is Acknowledgment {
  return ACK_LISTS.every((name) => Array.isArray(body?.[name]));
}

function isGap(gap: unknown): gap is Gap {
  const isRange = (range: unknown) => Array.isArray(range) && range.length === 2 && range.every(Number.isSafeInteger);
  return isObject(gap) && typeof gap.runId === "string" && Array.isArray(gap.missing) && gap.missing.every(isRange);
}

function answerIn({ mark, history, time }: JsonObject): Answer | undefined {
  const isAnswer = textOf(mark) !== "" && (history === "held" || history === "lost") && Number.isSafeInteger(time);
  return isAnswer ? { mark: textOf(mark), lost: history === "lost", time: Number(time) } : undefined;
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** Later lists overrule earlier ones, so a row that is named twice is not sent. */
function namedFates(ids: string[], ack: Acknowledgment): Map<unknown, Fate> {
  const fates = new Map<unknown, Fate>();
  for (const id of ack.received) fates.set(id, SENT);
  for (const id of ack.retry) fates.set(id, RETRY);
  for (const { id, index, code, message } of ack.rejected.filter(isObject)) {
    const named = textOf(id) || (typeof index === "number" ? ids[index] : undefined);
    fates.set(named, fate("park", textOf(code), textOf(message)));
  }
  return fates;
}

/** Judges a reply that is no acknowledgment, to a request with so many rows. */
export function judgeFailure({ status, error, body }: Reply, rows: number): Fate {
  const stated = parseObject(body)?.error;
  const own = isObject(stated) ? stated : {};
  const code = textOf(own.code);
  const message = textOf(own.message);
  const isOwn = code !== "" && message !== "";
  if (status === 0) return fate("again", "no_reply", `no reply from the service: ${error ?? "unknown cause"}`);
  if (status === 413 && rows > 1) return fate("split", "", "");
  if (status === 413 && isOwn) return fate("park", code, message);
  if (status === 413) return fate("park", "too_large", "this row alone is too large for something on the way to the service (HTTP 413)");
  if (!isOwn) return judgeForeign(status);
  if (status < 400 || status >= 500 || status === 408 || status === 429) return fate("again", code, `${message} (HTTP ${status})`);
  return fate(status === 401 || code === "wrong_owner" ? "await-token" : "refused", code, message);
}

/** Explains a reply that did not come from the service. */
function judgeForeign(status: number): Fate {
  const portal = "the network may be showing a login page";
  if (status < 300 || status === 511) {
    return fate("again", "foreign_reply", `the reply (HTTP ${status}) was not the one that the service gives; ${portal}`);
  }
  if (status < 400) return fate("again", "foreign_reply", `the request was redirected; ${portal}, or the address is wrong`);
  if (status === 429) return fate("again", "busy", "a proxy or gateway is limiting requests (HTTP 429)");
  const code = status >= 500 ? "gateway_error" : "foreign_reply";
  return fate("again", code, `a proxy or gateway answered HTTP ${status} in place of the service`);
}
