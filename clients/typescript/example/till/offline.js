// A service worker that keeps a copy of the page, so that the till opens with no network. The outbox does not need it.

const FILES = ["./", "till.js", "manifest.json", "icon.svg"].map((file) => new URL(file, location.href).href);
const keepCopies = async () => (await caches.open("till")).addAll(FILES);

self.addEventListener("install", (/** @type {Event & { waitUntil?(work: Promise<void>): void }} */ event) => {
  event.waitUntil?.(keepCopies());
});

self.addEventListener("fetch", (/** @type {Event & { request?: Request, respondWith?(reply: Promise<Response>): void }} */ event) => {
  const { request } = event;
  // A bookmark or a link may add index.html, a query or a fragment to the page's address.
  const file = request?.url.replace(/[?#].*/, "").replace(/\/index\.html$/, "/") ?? "";
  if (!request || !FILES.includes(file)) return;
  if (request.mode === "navigate") keepCopies().catch(() => undefined); // A new version then shows at the next load.
  event.respondWith?.(caches.match(file).then((copy) => copy ?? fetch(request)));
});
