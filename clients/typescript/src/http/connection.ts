import { describeError } from "../errors.js";
import type { Reply } from "../machine/judge.js";
import { SECOND } from "../machine/rules.js";

const OWNER_HEADER = "Counterfoil-Owner";

/** Lambda's own limit. A portal's endless page stops here. */
const MAX_REPLY_LENGTH = 6 << 20;

const LOOPBACK = /^(localhost|\[::1\]|127(\.\d+){3})$/;

/** A browser or a phone repeats a request by itself if a connection that it had kept open is dropped. Node does not. */
const REPEATS_REQUESTS =
  "location" in globalThis || (globalThis as { process?: { release?: { name?: string } } }).process?.release?.name !== "node";

/**
 * Returns the bearer token. An error counts as one failed attempt, and loses nothing.
 *
 * @param refused is a token that the service has just answered with 401. Return a fresh one if you can, and the same one if not.
 */
export type TokenSource = (refused?: string) => string | Promise<string>;

export interface ConnectionOptions {
  /** The service's address, without `/v1`. */
  url: string;
  token: string | TokenSource;
  /** Permits plain HTTP to a host other than this device. */
  allowHttp?: boolean;
  /** False sends bodies as they are. So does a runtime without `CompressionStream`. */
  gzip?: boolean;
  /** Takes the place of the global `fetch`, for a proxy or a test. */
  fetch?: typeof fetch;
}

/** Calls the service. A network that fails gives a reply with status 0. */
export class Connection {
  readonly address: string;
  repeatsRequests = REPEATS_REQUESTS;

  /** @throws TypeError if the address or the token cannot be used. */
  constructor(
    private readonly options: ConnectionOptions,
    private readonly timeout: number,
    private readonly now: () => number,
  ) {
    this.address = checkAddress(options.url, options.allowHttp ?? false);
    if (!["string", "function"].includes(typeof options.token)) throw new TypeError("the token must be text, or a function that gives it");
  }

  async post(path: string, owner: string, text: string, stop?: AbortSignal): Promise<Reply> {
    // API Gateway passes this type on unharmed.
    const headers: Record<string, string> = { "Content-Type": "application/octet-stream", [OWNER_HEADER]: owner };
    const packed = this.options.gzip === false ? undefined : await compress(text);
    if (packed) headers["Content-Encoding"] = "gzip";
    return this.#call(path, { method: "POST", body: packed ?? text }, headers, stop);
  }

  /** Posts a little JSON that carries no rows. */
  postPlain(path: string, text: string, stop?: AbortSignal): Promise<Reply> {
    return this.#call(path, { method: "POST", body: text }, {}, stop);
  }

  /** Asks whose token this is. */
  whoami(stop?: AbortSignal): Promise<Reply> {
    return this.#call("/v1/whoami", { method: "GET" }, {}, stop);
  }

  /** Sends a request, and once more if a 401 brings a fresh token. */
  async #call(path: string, request: RequestInit, headers: Record<string, string>, stop: AbortSignal | undefined): Promise<Reply> {
    const source = this.options.token;
    const getToken = (refused?: string) =>
      withDeadline(this.timeout, stop, async () => (typeof source === "string" ? source : source(refused)));
    const send = (token: string) =>
      this.#send(path, { ...request, headers: token ? { ...headers, Authorization: authorization(token) } : headers }, stop);
    try {
      const token = await getToken();
      const reply = await send(token);
      if (reply.status !== 401) return reply;
      const fresh = await getToken(token);
      return fresh === token ? reply : await send(fresh);
    } catch (error) {
      stop?.throwIfAborted();
      return noReply(`get a token: ${describeError(error)}`);
    }
  }

  async #send(path: string, request: RequestInit, stop: AbortSignal | undefined): Promise<Reply> {
    const send = this.options.fetch ?? fetch;
    const start = this.now();
    try {
      return await withDeadline(this.timeout, stop, async (signal) => {
        // A portal's redirect must not be handed the rows.
        const response = await send(this.address + path, { ...request, redirect: "manual", signal });
        return {
          status: response.type === "opaqueredirect" ? 302 : response.status, // A browser hides a redirect's own status.
          body: await readText(response),
          owner: response.headers.get(OWNER_HEADER) ?? "",
          retryAfter: retryAfter(response.headers, this.now()),
          took: this.now() - start,
          mayBeRepeat: this.repeatsRequests,
        };
      });
    } catch (error) {
      stop?.throwIfAborted();
      if (error instanceof Error && error.name === "TimeoutError") return { ...noReply("timed out"), timedOut: true };
      return noReply(describeError(error) + originHint(this.address));
    }
  }
}

function noReply(error: string): Reply {
  return { status: 0, error, body: "", owner: "", retryAfter: 0, took: 0 };
}

/** A browser shows a page no difference between a refused preflight, a portal's page and a dead network, so name all three. */
function originHint(address: string): string {
  if (typeof location === "undefined" || location.origin === new URL(address).origin) return "";
  const unlisted = `the service may not list ${location.origin} in COUNTERFOIL_ALLOWED_ORIGINS`;
  return `; the network may be down or showing a login page, or ${unlisted}`;
}

function authorization(token: string): string {
  const bare = token.trim().replace(/^bearer\s+/i, ""); // A token that was copied from a header comes with that word.
  // fetch would refuse it too, but with the token in its message, which is stored and shown.
  if (/[^ -~]/.test(bare)) throw new Error("the token has a character that no header can carry");
  return `Bearer ${bare}`;
}

/** Returns undefined if the runtime cannot compress, as Safari cannot before 16.4. The service takes plain bodies too. */
async function compress(text: string): Promise<ArrayBuffer | undefined> {
  try {
    return await new Response(new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"))).arrayBuffer();
  } catch {
    return undefined;
  }
}

async function readText(response: Response): Promise<string> {
  if (!response.body) return response.text();
  const reader = response.body.getReader();
  const decoder = new TextDecoder();
  let text = "";
  while (text.length < MAX_REPLY_LENGTH) {
    const { done, value } = await reader.read();
    if (done) return text;
    text += decoder.decode(value, { stream: true });
  }
  await reader.cancel();
  return text;
}

/** A date is measured against the sender's clock where that is known, since ours may be wrong. */
function retryAfter(headers: Headers, now: number): number {
  const value = headers.get("Retry-After") ?? "";
  if (/^\d+$/.test(value)) return Number(value) * SECOND;
  return Date.parse(value) - (Date.parse(headers.get("Date") ?? "") || now) || 0;
}

/** Runs work, and fails with a TimeoutError after so long, or when `stop` is aborted, even if the work ignores its signal. */
async function withDeadline<T>(timeout: number, stop: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  stop?.throwIfAborted();
  const controller = new AbortController();
  const giveUp = () => {
    controller.abort();
  };
  const givenUp = new Promise<never>((_resolve, reject) => {
    controller.signal.addEventListener("abort", () => {
      reject(Object.assign(new Error("timed out"), { name: "TimeoutError" }));
    });
  });
  const timer = setTimeout(giveUp, timeout);
  stop?.addEventListener("abort", giveUp);
  try {
    return await Promise.race([givenUp, work(controller.signal)]);
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener("abort", giveUp);
  }
}

function checkAddress(address: string, allowHttp: boolean): string {
  if (!/^\s*https?:\/\/[^/?#@\s]+(\/[^?#\s]*)?\s*$/i.test(address)) {
    throw new TypeError(`the service's address ${JSON.stringify(address)} is not of the form https://host[/path]`);
  }
  const url = new URL(address.trim());
  if (url.protocol === "http:" && !allowHttp && !LOOPBACK.test(url.hostname)) {
    throw new TypeError(`plain HTTP to ${url.hostname} would show the token to the network; use https, or set allowHttp`);
  }
  return url.href.replace(/\/$/, "");
}
