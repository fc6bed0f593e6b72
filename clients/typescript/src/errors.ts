/** Why the outbox refused a call. */
export type Refusal =
  /** The row is not a JSON object, has no id, or is over a limit. */
  | "unreadable"
  /** A row with the same id and other content is already queued. */
  | "conflict"
  /** The outbox holds no such row or unfinished run. */
  | "not-found"
  /** The state of the row or run does not allow it. */
  | "not-allowed"
  /** The outbox belongs to another account or branch. */
  | "wrong-owner"
  /** SQLite cannot read a part of the database. `rescue` copies the rest. */
  | "damaged"
  /** A newer version of this library wrote the data. */
  | "newer-version";

/**
 * The outbox refused a call, and changed nothing.
 *
 * A failure of the database itself is thrown as it is, such as a browser's `QuotaExceededError`.
 */
export class OutboxError extends Error {
  override readonly name = "OutboxError";

  constructor(
    readonly reason: Refusal,
    message: string,
  ) {
    super(message);
  }
}

export function isDamage(error: unknown): boolean {
  return error instanceof OutboxError && error.reason === "damaged";
}

export function unreadable(cause: string): never {
  throw new OutboxError("unreadable", `unreadable row: ${cause}`);
}

export function notFound(what: string): never {
  throw new OutboxError("not-found", `${what} is not in this outbox`);
}

export function notAllowed(cause: string): never {
  throw new OutboxError("not-allowed", `not allowed: ${cause}`);
}

/** Returns the message of whatever was thrown, with that of its cause. Node's fetch puts the useful words there. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error && error.cause.message ? `${error.message}: ${error.cause.message}` : error.message;
}
