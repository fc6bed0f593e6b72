import { exclusively } from "./tab-lock.js";
import type { Mode, OutboxStorage, Transaction } from "./storage.js";

const STORE = "counterfoil";

/** How many milliseconds the app's own writes may keep a transaction open. Every tab waits for it meanwhile. */
const MAX_ALONGSIDE = 30_000;

/**
 * Keeps an outbox in IndexedDB. All the tabs of an origin share it: any may append, and one at a time uploads.
 *
 * @param database is the name of a database for the outbox alone. It may also be an open database of the app's, in whose
 * upgrade the app has called `createObjectStore("counterfoil")`.
 */
export function indexedDbStorage(database: string | IDBDatabase): OutboxStorage<IDBTransaction> {
  if (!isSecureContext) throw new Error("the outbox needs Web Locks, which a page has only over HTTPS or on localhost");
  const begin = connectTo(database);
  const name = `counterfoil/${typeof database === "string" ? database : database.name}`;
  const channel = new BroadcastChannel(name);
  return {
    transact: async (mode, work) =>
      transact(await begin(mode), mode, work, () => {
        channel.postMessage("changed");
      }),
    exclusive: (pass, signal) => exclusively(name, pass, signal),
    watch(listener) {
      channel.addEventListener("message", listener);
      return () => {
        channel.removeEventListener("message", listener);
      };
    },
  };
}

/**
 * Returns a function that begins a transaction. If the handle has died, it opens the database again: Safari drops handles at times,
 * with no `close` event.
 */
function connectTo(database: string | IDBDatabase): (mode: Mode) => Promise<IDBTransaction> {
  const isOwn = typeof database === "string";
  let handle = isOwn ? undefined : Promise.resolve(database);
  return async (mode) => {
    const tried = (handle ??= open(isOwn ? database : database.name, isOwn));
    try {
      return await begin(await tried, mode);
    } catch (error) {
      if (!(error instanceof DOMException)) throw error;
      if (handle === tried) handle = open(isOwn ? database : database.name, isOwn);
      return begin(await handle, mode);
    }
  };
}

async function open(name: string, isOwn: boolean): Promise<IDBDatabase> {
  const request = indexedDB.open(name);
  request.onupgradeneeded = () => {
    // An app's database that has been deleted is for the app to make again.
    if (isOwn) request.result.createObjectStore(STORE);
    else request.transaction?.abort();
  };
  const database = await resultOf(request);
  database.onversionchange = () => {
    database.close();
  };
  return database;
}

/** Makes one request, so that a dead handle shows before any work has run. Work may read a generator, and cannot run twice. */
async function begin(database: IDBDatabase, mode: Mode): Promise<IDBTransaction> {
  if (!database.objectStoreNames.contains(STORE)) throw new Error(`the database "${database.name}" has no object store "${STORE}"`);
  const scope = mode === "shared" ? [...database.objectStoreNames] : [STORE];
  const transaction = database.transaction(scope, mode === "read" ? "readonly" : "readwrite", { durability: "strict" });
  abortOnLeaving(transaction);
  await resultOf(transaction.objectStore(STORE).get(""));
  return transaction;
}

/** WebKit freezes a page that is left, to show it again on Back. A transaction frozen with it would block the next page for ever. */
function abortOnLeaving(transaction: IDBTransaction): void {
  const onLeaving = () => {
    abort(transaction);
  };
  addEventListener("pagehide", onLeaving);
  for (const end of ["complete", "abort"]) {
    transaction.addEventListener(end, () => {
      removeEventListener("pagehide", onLeaving);
    });
  }
}

function abort(transaction: IDBTransaction): void {
  try {
    transaction.abort();
  } catch {
    // It has ended already, or is being committed.
  }
}

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => {
      resolve(request.result);
    };
    request.onerror = () => {
      reject(request.error ?? new Error("IndexedDB gave no reason"));
    };
  });
}

async function transact<T>(
  native: IDBTransaction,
  mode: Mode,
  work: (transaction: Transaction<IDBTransaction>) => Promise<T>,
  onChanged: () => void,
): Promise<T> {
  const store = native.objectStore(STORE);
  // A full quota shows only as an abort at the commit. After a failed request, this waits for the rollback.
  const committed = new Promise<boolean>((resolve) => {
    const end = (event: Event) => {
      resolve(event.type === "complete");
    };
    // These are listeners, because the app's own writes may set `oncomplete` and `onabort`.
    native.addEventListener("complete", end);
    native.addEventListener("abort", end);
  });
  const release = mode === "shared" ? holdOpen(native) : undefined;

  let written = 0;
  let result: T;
  try {
    result = await work({
      native,
      get(keys) {
        release?.(); // The app's writes are over, and the outbox's requests follow one another from here on.
        return Promise.all(keys.map((key) => resultOf(store.get(key) as IDBRequest<string | undefined>)));
      },
      keys: (after, before, limit) => resultOf(store.getAllKeys(IDBKeyRange.bound(after, before, true, true), limit)) as Promise<string[]>,
      write(changes) {
        // Requests run in order, and one that fails aborts the transaction, so none needs to be awaited.
        for (const [key, value] of changes) {
          if (value === undefined) store.delete(key);
          else store.put(value, key);
        }
        written += changes.size;
        return Promise.resolve();
      },
    });
  } catch (error) {
    abort(native);
    await committed;
    throw native.error ?? error;
  }
  if (!(await committed)) throw native.error ?? new DOMException("the transaction was aborted", "AbortError");
  if (written > 0) onChanged();
  return result;
}

/**
 * Keeps a request pending until the returned function is called, and aborts the transaction if that takes too long.
 * IndexedDB commits when none is pending, which would save the app's writes without the outbox's if the app awaited anything else.
 */
function holdOpen(transaction: IDBTransaction): () => void {
  const deadline = performance.now() + MAX_ALONGSIDE;
  let isHeld = true;
  const hold = () => {
    if (!isHeld) return;
    if (performance.now() > deadline) transaction.abort();
    else transaction.objectStore(STORE).get("").onsuccess = hold;
  };
  hold();
  return () => {
    isHeld = false;
  };
}
