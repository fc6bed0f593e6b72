// Lets one tab at a time upload. A browser may suspend a tab that holds the lock, so the holder must show that it is running.

const HEARTBEAT = 2000;
/** A waiting tab takes the lock from a holder that has been silent for so many milliseconds. */
const TAKE_OVER_AFTER = 10_000;

/** Runs a pass under a Web Lock. A tab that loses the lock finishes its pass when it wakes, which only repeats requests. */
export function exclusively<T>(name: string, pass: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  signal?.throwIfAborted();
  const channel = new BroadcastChannel(`${name}/holder`);
  const waiting = new AbortController();
  let deadline: ReturnType<typeof setTimeout> | undefined;
  let heartbeat: ReturnType<typeof setInterval> | undefined;
  const stopWaiting = () => {
    waiting.abort();
    clearTimeout(deadline);
  };

  return new Promise<T>((resolve, reject) => {
    let hasBegun = false;
    const beat = () => {
      channel.postMessage("running");
    };
    const hold = () => {
      if (hasBegun || signal?.aborted) return undefined;
      hasBegun = true;
      stopWaiting();
      beat();
      heartbeat = setInterval(beat, HEARTBEAT);
      return pass().then(resolve, reject);
    };
    const request = (options: LockOptions) => {
      navigator.locks.request(name, options, hold).catch((error: unknown) => {
        // An AbortError says only that this tab has stopped waiting, or that another has taken over.
        if (error instanceof Error && error.name !== "AbortError") reject(error);
      });
    };
    const restartDeadline = () => {
      clearTimeout(deadline);
      deadline = setTimeout(() => {
        request({ steal: true });
      }, TAKE_OVER_AFTER);
    };
    const whileWaiting = { signal: waiting.signal };
    channel.addEventListener("message", restartDeadline, whileWaiting);
    signal?.addEventListener(
      "abort",
      () => {
        reject(signal.reason as Error);
      },
      whileWaiting,
    );
    restartDeadline();
    request(whileWaiting);
  }).finally(() => {
    stopWaiting();
    clearInterval(heartbeat);
    channel.close();
  });
}
