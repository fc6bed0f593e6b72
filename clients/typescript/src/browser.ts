import type { Uploader } from "./uploader.js";

export { indexedDbStorage } from "./storage/indexeddb.js";

export interface PageOptions {
  /**
   * Is called if the browser refuses persistent storage. It may then delete the whole outbox when the disk is short,
   * so tell the person at the device.
   */
  onPersistenceRefused: () => void;
  /** Is given each failure of the database, such as a full quota. Uploading goes on afterwards. The default logs it. */
  onError?: (error: unknown) => void;
  /** Ignores `navigator.onLine`. Set it if the service runs on this very machine, which needs no network. */
  alwaysOnline?: boolean;
}

/**
 * Uploads for as long as the page or worker runs, and asks the browser for persistent storage. Call it in every tab.
 *
 * Nothing is attempted while the browser is offline. Rows go at once when the page loads, comes online, or is shown or hidden.
 *
 * @returns a function that stops it, as a React effect does.
 */
export function startUploading(uploader: Uploader, { onPersistenceRefused, onError, alwaysOnline = false }: PageOptions): () => void {
  const stop = new AbortController();
  const { signal } = stop;
  const wake = () => {
    uploader.setOnline(alwaysOnline || navigator.onLine);
  };
  addEventListener("online", wake, { signal });
  addEventListener("offline", wake, { signal });
  // Being hidden is the last event that a phone's browser is sure to give a page.
  if ("document" in globalThis) document.addEventListener("visibilitychange", wake, { signal });
  wake();
  void uploader.run({ signal, onError });
  void persist().then((granted) => {
    if (!granted && !signal.aborted) onPersistenceRefused();
  });
  return () => {
    stop.abort();
  };
}

/** Asks for persistent storage. Firefox asks the user, so the answer may take any time. A worker can only look. */
async function persist(): Promise<boolean> {
  try {
    return await ("document" in globalThis ? navigator.storage.persist() : navigator.storage.persisted());
  } catch {
    return false; // The browser has no such thing, or has switched storage off.
  }
}
