/** A smaller number is probably seconds. */
const LEAST_MILLISECONDS = 1e10;
const YEAR_10000 = Date.UTC(10_000, 0);

const TIME = /^(\d{4}-\d\d-\d\d)[T ]((?:[01]\d|2[0-3]):\d\d:\d\d)(?:\.(\d+))?(?:Z|([+-]\d\d):?(\d\d))$/i;

/** Reads an RFC 3339 time, also with a space for its T or no colon in its offset, or milliseconds. Null is any other value. */
export function readTime(value: unknown): number | null {
  if (typeof value === "number") return Number.isInteger(value) && value >= LEAST_MILLISECONDS && value < YEAR_10000 ? value : null;
  const match = typeof value === "string" ? TIME.exec(value) : null;
  if (!match) return null;
  const [, date = "", clock = "", fraction = "", hours = "+00", minutes = "00"] = match;
  // Browsers agree on this one spelling only, and some read 30 February as a day of March.
  const time = Date.parse(`${date}T${clock}.${fraction.padEnd(3, "0").slice(0, 3)}${hours}:${minutes}`);
  const isDate = new Date(date).getUTCDate() === Number(date.slice(-2));
  return isDate && time > 0 && time < YEAR_10000 ? time : null;
}

/** Returns the date of a moment in the device's zone, such as `2026-03-01`. */
export function localDate(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
