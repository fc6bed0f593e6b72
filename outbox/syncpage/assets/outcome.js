// What came of a button. A message is worked out again at every refresh, so it
// never goes on saying "queued again" about a row that has since been refused.

import * as api from "./api.js";
import { clock, count, part, press } from "./dom.js";

/** @typedef {(status: api.Status) => string | Promise<string>} Teller Says how things stand now. */

/** The one message on a screen about the last thing that was pressed. */
export class Outcome {
  #element;
  #refresh;
  /** @type {Teller | undefined} */
  #teller;

  /** @param {HTMLElement} screen @param {() => Promise<void>} refresh */
  constructor(screen, refresh) {
    this.#element = part(screen, ".said");
    this.#refresh = refresh;
  }

  clear() {
    this.#teller = undefined;
    this.#element.textContent = "";
  }

  /** @param {Teller} teller */
  follow(teller) {
    this.#teller = teller;
    return this.#refresh();
  }

  /** @param {api.Status} status */
  async update(status) {
    const teller = this.#teller;
    if (!teller) return;
    const text = await teller(status);
    if (teller === this.#teller && text !== this.#element.textContent) this.#element.textContent = text;
  }

  /** Makes a button do some work, and follows what comes of it. @param {HTMLElement} button @param {() => Promise<Teller>} work */
  attach(button, work) {
    button.onclick = () => press(button, this.#element, async () => {
      this.clear();
      this.#element.textContent = "Working…";
      await this.follow(await work());
    });
  }
}

/** Tells of one row after a Retry or a decision. @param {number} key @param {boolean} corrected @returns {Teller} */
export function aboutRow(key, corrected) {
  return async ({ hold }) => {
    const row = (await api.row(key).catch(api.unlessPruned))?.row;
    if (!row) return "";
    const subject = corrected ? `${row.title} was corrected, and` : row.title;
    if (row.detail === "marked") return `${row.title} is treated as sent.`;
    if (row.state === "discarded") return `${row.title} was discarded. ${row.problem}`.trim();
    if (row.state === "sent") return `${subject} has been sent.`;
    if (row.waitsForPerson) return `${subject} was refused again. ${row.problem}`;
    const problem = row.problem || hold?.problem;
    return problem ? `${subject} is not sent yet. ${problem}` : `${subject} is queued again.`;
  };
}

/** Tells of the rows that "Retry all" queued. @param {number} rows @returns {Teller} */
export function aboutRetryAll(rows) {
  return ({ pending, stuck, hold }) => {
    if (hold) return `Not sent yet. ${hold.problem}`;
    if (stuck) return `After the retry, ${count(stuck, "item")} ${stuck === 1 ? "is" : "are"} stuck.`;
    return pending ? `${count(rows, "item")} queued again.` : "Nothing is left to send.";
  };
}

/** Tells of a re-upload, by its own run's counts. @param {string} runId @param {api.Done} done @returns {Teller} */
export function aboutResend(runId, { rows, report = "" }) {
  const at = clock(Date.now());
  return async ({ hold }) => {
    const run = await api.run(runId);
    const progress = !rows ? "This device holds no sent event of this run to upload again."
      : !run.pending && run.sent - run.marked >= rows ? `${count(rows, "event")} uploaded again.`
        : `${count(rows, "event")} queued again at ${at}. ${hold?.problem ?? "Each one’s state is below."}`;
    return `${progress} ${report}`.trim();
  };
}

/** Tells of "Sync now". @param {api.Hold | undefined} before The hold when it was pressed. @returns {Teller} */
export function aboutWake(before) {
  const at = clock(Date.now());
  return ({ pending, stuck, hold }) => {
    if (hold?.retryAfter) return `The server asked this device to wait, so it cannot sync before ${clock(hold.until)}.`;
    if (hold && hold.since !== before?.since) return `The try at ${clock(hold.since)} failed. ${hold.problem}`;
    if (hold || pending) return `Asked to sync at ${at}.`;
    return stuck ? "What is stuck has not been sent. Press the red badge to see why." : "Nothing is left to send.";
  };
}
