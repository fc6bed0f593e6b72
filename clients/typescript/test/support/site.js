import { readFileSync } from "node:fs";
import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { listen } from "./service.js";

/** Bundles source text for a browser, as an app's build would. */
export async function bundle(contents, options) {
  const stdin = { contents, resolveDir: fileURLToPath(new URL("../..", import.meta.url)) };
  return (await build({ stdin, bundle: true, format: "esm", write: false, ...options })).outputFiles[0].text;
}

const example = (name) => readFileSync(new URL(`../../example/till/${name}`, import.meta.url));

/** Notes a page's uncaught errors where they outlast a reload. */
const WATCH = `<script>
for (const type of ["error", "unhandledrejection"]) {
  addEventListener(type, (event) => (sessionStorage.errors = (sessionStorage.errors ?? "") + (event.reason ?? event.message) + "\\n"));
}
</script>`;

const TYPES = { "": "text/html", ".js": "text/javascript", ".json": "application/json", ".svg": "image/svg+xml" };

/** The example till at /, and at /blank a page that only puts the library and the tests' helpers in `lib`. */
const FILES = {
  "/": example("index.html") + WATCH,
  "/offline.js": example("offline.js"),
  "/manifest.json": example("manifest.json"),
  "/icon.svg": example("icon.svg"),
  "/till.js": await bundle('import "./example/till/till.js";'),
  "/blank": `<!doctype html><link rel="icon" href="data:,">${WATCH}<script src="lib.js"></script><body>`,
  "/lib.js": await bundle('import * as lib from "./test/support/page.js"; globalThis.lib = lib;', { format: "iife" }),
  "/worker.js": await bundle('import "./test/support/worker.js";', { format: "iife", ignoreAnnotations: true }),
};

/** Serves the site from a new origin, whose storage is therefore empty. `site.up = false` takes it down. */
export async function startSite(t) {
  const site = { up: true };
  site.origin = await listen(t, ({ url }, response) => {
    if (!site.up) return response.destroy();
    response.writeHead(url in FILES ? 200 : 404, { "Content-Type": TYPES[extname(url)] ?? "text/plain" }).end(FILES[url]);
  });
  return site;
}
