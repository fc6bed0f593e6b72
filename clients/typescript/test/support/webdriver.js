// Firefox and WebKit, through their WebDriver servers. A tab has the few calls of a Playwright page that the tests use.

import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { takeTurns } from "#internal/turns.js";
import { temporaryFolder } from "./device.js";
import { spawnGroup } from "./process.js";
import { firstMatch, listen } from "./service.js";

const GECKODRIVER = fileURLToPath(new URL("../../../../.tools/bin/geckodriver", import.meta.url));

/** These switch off all that Firefox fetches or sends by itself, and it can look up no host. */
const FIREFOX_PREFERENCES = {
  "app.normandy.enabled": false,
  "app.update.disabledForTesting": true,
  "browser.newtabpage.enabled": false,
  "browser.region.network.url": "",
  "browser.safebrowsing.downloads.enabled": false,
  "browser.safebrowsing.malware.enabled": false,
  "browser.safebrowsing.phishing.enabled": false,
  "browser.search.update": false,
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "datareporting.usage.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.getAddons.cache.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disabled": true,
  "network.manage-offline-status": false,
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.unified": false,
};

export async function startFirefox(t) {
  const folder = temporaryFolder(t);
  const env = { ...process.env, HOME: folder, TMPDIR: folder, MOZ_CRASHREPORTER_DISABLE: "1", MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" };
  const { child, kill } = spawnGroup(GECKODRIVER, ["--port", "0", "--websocket-port", "0"], { env, stdio: ["ignore", "pipe", "ignore"] });
  t.after(kill);
  const address = await firstMatch(child.stdout, /Listening on (\S+)/);
  const options = { args: ["-headless"], prefs: FIREFOX_PREFERENCES };
  return { newPage: await newSession(t, address, { "moz:firefoxOptions": options }) };
}

export async function startWebKit(t) {
  const folder = temporaryFolder(t);
  const screen = spawnGroup("Xvfb", ["-displayfd", "1", "-nolisten", "tcp"], { stdio: ["ignore", "pipe", "ignore"] });
  t.after(() => screen.kill("SIGTERM")); // So that it removes its socket.
  const display = await firstMatch(screen.child.stdout, /^(\d+)$/);
  const env = { PATH: process.env.PATH, HOME: folder, DISPLAY: `:${display}`, NO_AT_BRIDGE: "1", WEBKIT_DISABLE_COMPOSITING_MODE: "1" };
  const port = await freePort();
  const driver = spawnGroup("WebKitWebDriver", [`--port=${port}`], { env, stdio: "ignore" });
  t.after(driver.kill);
  const address = `127.0.0.1:${port}`;
  // It prints nothing when it is ready.
  while (!(await fetch(`http://${address}/status`).catch(() => false))) await pause(20);
  return { newPage: await newSession(t, address, {}) };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts the browser, and returns a function that opens a tab. */
async function newSession(t, address, capabilities) {
  async function call(method, path, body) {
    const reply = await fetch(`http://${address}/session${path}`, {
      method,
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
    const { value } = await reply.json();
    if (!reply.ok) throw new Error(`WebDriver: ${value.error}: ${value.message}`);
    return value;
  }
  // A request for any other host ends at a proxy that drops it.
  const { host } = new URL(await listen(t, (_request, response) => response.destroy()));
  const proxy = { proxyType: "manual", httpProxy: host, sslProxy: host, noProxy: ["127.0.0.1"] };
  const { sessionId } = await call("POST", "", { capabilities: { alwaysMatch: { ...capabilities, proxy } } });

  // A session takes one command at a time, for its current window.
  const inTurn = takeTurns();
  const firstWindow = await call("GET", `/${sessionId}/window`);
  let current = firstWindow;
  const command = (handle, method, path, body) =>
    inTurn(async () => {
      if (handle !== current) await call("POST", `/${sessionId}/window`, { handle });
      current = handle;
      return call(method, `/${sessionId}${path}`, body);
    });

  return async () => {
    const { handle } = await command(firstWindow, "POST", "/window/new", { type: "window" });
    return {
      goto: (url) => command(handle, "POST", "/url", { url }),
      close: () => command(handle, "DELETE", "/window"),
      async evaluate(work, argument) {
        const args = [crypto.randomUUID(), `(async () => (${work})(${JSON.stringify(argument) ?? ""}))()`];
        for (;;) {
          const outcome = await command(handle, "POST", "/execute/async", { script: `(${runBriefly})(...arguments)`, args });
          if (!outcome) continue;
          const { value, error } = JSON.parse(outcome);
          if (error) throw new Error(error);
          return value;
        }
      },
    };
  };
}

/** Runs in the page. It starts a job once, and gives its outcome or, so that other tabs get a turn, null. */
function runBriefly(id, source, done) {
  window[id] ??= window.eval(source).then(
    (value) => JSON.stringify({ value }),
    (error) => JSON.stringify({ error: String(error) }),
  );
  window[id].then(done);
  setTimeout(done, 200, null);
}
