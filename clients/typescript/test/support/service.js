// The real service, behind a proxy whose behaviour a test sets.

import { spawn } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { temporaryFolder } from "./device.js";

const COUNTERFOIL = fileURLToPath(new URL("../../../../bin/counterfoil", import.meta.url));

/** Serves on a free loopback port until the test ends, and returns the origin. */
export async function listen(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Returns the first group of the first line of a stream that matches. */
export async function firstMatch(stream, pattern) {
  const seen = [];
  for await (const line of createInterface({ input: stream })) {
    const match = pattern.exec(line);
    if (match) return stream.resume() && match[1];
    seen.push(line);
  }
  throw new Error(`no line matches ${pattern}:\n${seen.join("\n")}`);
}

export const honest = async (exchange) => exchange.reply(await exchange.askService());
export const loseRequest = (exchange) => exchange.drop();
export const loseReply = (exchange) => exchange.askService().then(exchange.drop);
export const loginPage = (exchange) => exchange.reply(new Response("<html>Please sign in</html>"));

/** Makes a JWT. The claims may be JSON text. */
export function sign(claims, secret = "unchecked", alg = "HS256") {
  const encode = (part) => Buffer.from(typeof part === "string" ? part : JSON.stringify(part)).toString("base64url");
  const text = `${encode({ alg })}.${encode(claims)}`;
  return `${text}.${createHmac("sha256", secret).update(text).digest("base64url")}`;
}

/** Starts `counterfoil serve`. `uploads` lists the ids of each batch of sales that reached the proxy, and `address` is past the proxy. */
export async function startService(t, allowedOrigins = "", settings = {}) {
  const secret = randomUUID() + randomUUID();
  const env = { COUNTERFOIL_JWT_SECRET: secret, COUNTERFOIL_ALLOWED_ORIGINS: allowedOrigins, ...settings };
  t.after(() => serve.kill() && once(serve, "exit"));
  const flags = ["--quiet", "--listen", "127.0.0.1:0", "--data", temporaryFolder(t)];
  const serve = spawn(COUNTERFOIL, ["serve", ...flags], { env, stdio: ["ignore", "pipe", "ignore"] });
  const address = await firstMatch(serve.stdout, /listening on (\S+)/);

  const token = ({ seconds = 3600, ...claims } = {}) =>
    sign({ aud: "counterfoil", account: "acme", branch: "north", exp: Math.floor(Date.now() / 1000) + seconds, ...claims }, secret);

  async function list(path, name, claims, cursor = "") {
    const reply = await fetch(`${address}${path}?cursor=${cursor}`, {
      headers: { Authorization: `Bearer ${token({ role: "owner", ...claims })}` },
    });
    if (!reply.ok) throw new Error(`GET ${path}: ${await reply.text()}`);
    const page = await reply.json();
    return [...page[name], ...(page.nextCursor ? await list(path, name, claims, encodeURIComponent(page.nextCursor)) : [])];
  }

  const service = { address, token, list, sales: (claims) => list("/v1/sales", "sales", claims), network: honest, uploads: [] };
  async function relay(request, response) {
    const { method, url, headers } = request;
    const body = method === "POST" ? await buffer(request) : undefined;
    const ids = body && JSON.parse(headers["content-encoding"] ? gunzipSync(body) : body).sales?.map((sale) => sale.local_id);
    if (ids) service.uploads.push(ids);
    await service.network({
      ids,
      method,
      askService: (changed) => fetch(address + url, { method, headers: { ...headers, ...changed }, body }),
      drop: () => response.destroy(),
      // Chromium would repeat by itself a request that was dropped on a reused connection.
      reply: async (reply) =>
        response.writeHead(reply.status, { ...Object.fromEntries(reply.headers), connection: "close" }).end(await reply.text()),
    });
  }
  service.url = await listen(t, (request, response) => relay(request, response).catch(() => response.destroy()));
  return service;
}
