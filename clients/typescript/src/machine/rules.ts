// This folder is the state machine of docs/protocol.md. It has no clock, storage or network.
// Times and waits are whole milliseconds by the device's clock.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** The numbers drawn for jitter are from 0 to just below this. */
export const RANDOM_RANGE = 1000;
export const MAX_BATCH_BYTES = 2 << 20;
export const LONGEST_BACKOFF = 5 * MINUTE;
/** After so many failures a row, or a whole lane, shows as stuck. */
export const STUCK_AFTER = 5;
/** A row is queued again for a gap at most so many times. */
export const MAX_REPAIRS = 3;

const BACKOFF_STEPS = [SECOND, 5 * SECOND, 30 * SECOND, 2 * MINUTE];
const MAX_RETRY_AFTER = 15 * MINUTE;

/** The limits that can be adjusted. */
export interface Rules {
  batchRows: number;
  linger: number;
  keepSent: number;
  requestTimeout: number;
  reports: boolean;
}

export const DEFAULT_RULES: Rules = {
  batchRows: 200,
  linger: 24 * SECOND,
  keepSent: 72 * HOUR,
  requestTimeout: 30 * SECOND,
  reports: true,
};

/** Returns how long an event may wait. A run's first makes the run known, and the later ones only add to it. */
export function lingerOf({ linger }: Rules, seq: number): number {
  return seq <= 1 ? linger : Math.max(linger, Math.min(7 * linger, 168 * SECOND));
}

/** Returns what is left of a wait. It is 0 once the clock has gone back past its start, since catching up could take years. */
export function left(start: number, wait: number, now: number): number {
  return now < start ? 0 : Math.max(0, start + wait - now);
}

/** Returns the wait after so many failures, give or take 20%. */
export function backoff(failures: number, random: number): number {
  const step = BACKOFF_STEPS[Math.max(failures, 1) - 1] ?? LONGEST_BACKOFF;
  return Math.floor((step * (80_000 + 40 * random)) / 100_000);
}

/** Returns the wait for a reply's Retry-After. Jitter only adds to it, because a request that came early would be refused again. */
export function pauseFor(retryAfter: number, random: number): number {
  const asked = Math.min(Math.max(retryAfter, 0), MAX_RETRY_AFTER);
  return Math.min(asked + Math.floor((asked * 20 * random) / 100_000), MAX_RETRY_AFTER);
}

/** Returns how many rows a batch may hold after so many halvings. */
export function rowsAfter(rules: Rules, halvings: number): number {
  return Math.max(1, rules.batchRows >> halvings);
}

/** Returns the fewest halvings with which a batch has at most half of so many rows. */
export function halve(rules: Rules, rows: number): number {
  let halvings = 1;
  while (rowsAfter(rules, halvings) > (rows + 1) >> 1) halvings++;
  return halvings;
}
