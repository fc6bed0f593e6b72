// JSON.parse rounds large numbers, so rows are kept as text and compared by their digits.

import { describeError, unreadable } from "../errors.js";

export type JsonObject = Record<string, unknown>;

/** Twice what the service takes, so that it judges the rows that are near its limit. */
const MAX_DEPTH = 200;

/** Matches half of a surrogate pair, as is left when text is cut within an emoji. UTF-8 cannot store it. */
export const HALF_CHARACTER = /\p{Cs}/gu;

/** The only member of an object that stands for a number in the result of parseExactly. */
const DIGITS = "\0digits";

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns the object that text holds, or undefined if it holds anything else. */
export function parseObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Returns a JSON object as text without white space. In text, every value stays spelled as it was.
 *
 * @throws OutboxError if the input is not one JSON object, or cannot be stored unchanged.
 */
export function compactObject(input: string | object): string {
  let text: string;
  let value: unknown;
  try {
    text = typeof input === "string" ? input.replace(/^\uFEFF/, "") : JSON.stringify(input, storable);
    value = JSON.parse(text);
  } catch (error) {
    unreadable(`it is not JSON: ${describeError(error)}`);
  }
  if (!isObject(value)) unreadable(Array.isArray(value) ? "it is a JSON array, and not a JSON object" : "it is not a JSON object");
  if (text.search(HALF_CHARACTER) >= 0) unreadable("it holds half of a character, which UTF-8 cannot store");
  let depth = 0;
  return mapTokens(text, (token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (depth > MAX_DEPTH) unreadable(`it is nested over ${MAX_DEPTH} levels deep`);
    return token.trim();
  });
}

/** Changes each number, bracket and stretch of white space in valid JSON. */
function mapTokens(text: string, change: (token: string) => string): string {
  const token = /"|-?\d[\d.eE+-]*|[[\]{}]|\s+/g;
  let changed = "";
  let done = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (match[0] === '"') {
      // A pattern for a whole string would overflow the stack on millions of escapes.
      let end = token.lastIndex;
      while (end < text.length && text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
      token.lastIndex = end + 1;
    } else {
      changed += text.slice(done, match.index) + change(match[0]);
      done = token.lastIndex;
    }
  }
  return changed + text.slice(done);
}

/** Refuses the values that JSON.stringify would turn into null or {} without a word. */
function storable(this: JsonObject, name: string, value: unknown): unknown {
  const original = this[name];
  const number = original instanceof Date ? original.getTime() : value;
  if (typeof number === "number" && !Number.isFinite(number)) throw new Error(`"${name}" is ${String(original)}`);
  if (value instanceof Map || value instanceof Set) throw new Error(`"${name}" is a Map or a Set`);
  return typeof value === "string" ? value.replace(HALF_CHARACTER, "\uFFFD") : value;
}

/** Parses a JSON object, and keeps the digits of its numbers. Read them with digitsOf. */
export function parseExactly(text: string): JsonObject {
  const wrapped = mapTokens(text, (token) => (/^[-\d]/.test(token) ? JSON.stringify({ [DIGITS]: token }) : token));
  return JSON.parse(wrapped) as JsonObject;
}

/** The reverse of parseExactly. */
export function stringifyExactly(value: JsonObject): string {
  return JSON.stringify(value).replace(/\{"\\u0000digits":"([-+.\deE]+)"\}/g, "$1");
}

/** Returns the spelling of a number from parseExactly, or undefined for any other value. */
export function digitsOf(value: unknown): string | undefined {
  const digits = isObject(value) ? value[DIGITS] : undefined;
  return typeof digits === "string" ? digits : undefined;
}

/** Spells a value from parseExactly so that the order of members and the spelling of numbers make no difference. */
export function canonical(value: unknown): string {
  const digits = digitsOf(value);
  if (digits !== undefined) return canonicalNumber(digits);
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(([name, member]) => `${JSON.stringify(name)}:${canonical(member)}`);
  return `{${members.sort().join()}}`;
}

export function canonicalNumber(spelling: string): string {
  const [, sign = "", whole = "", fraction = "", exponent = "0"] = /^(-?)(\d*)\.?(\d*)(?:e(.+))?/i.exec(spelling) ?? [];
  const digits = whole + fraction;
  const first = digits.search(/[1-9]/);
  if (first < 0) return "0";
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return `${sign}0.${digits.slice(first, end)}e${Number(exponent) + whole.length - first}`;
}
