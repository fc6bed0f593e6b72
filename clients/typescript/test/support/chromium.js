import { chromium } from "playwright-core";
import { spawnGroup } from "./process.js";
import { firstMatch } from "./service.js";

const FLAGS = [
  "--headless",
  "--remote-debugging-port=0",
  "--no-first-run",
  "--no-proxy-server",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--disable-background-networking",
  "--disable-component-update",
  // Neither a page nor Chromium itself can look up another host.
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  // Root cannot start Chromium with its sandbox. Everyone else keeps it.
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];

/** Starts the Chromium that is on PATH. */
export async function startChromium(profile) {
  const flags = [...FLAGS, `--user-data-dir=${profile}`, "about:blank"];
  const { child, kill } = spawnGroup("chromium", flags, { stdio: ["ignore", "ignore", "pipe"] });
  const browser = await chromium.connectOverCDP(await firstMatch(child.stderr, /DevTools listening on (\S+)/), { timeout: 0 });
  const [context] = browser.contexts();
  context.setDefaultTimeout(0); // Each test has its own limit.
  return { context, kill, newPage: () => context.newPage() };
}
