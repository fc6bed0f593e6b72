// The form in which a person corrects a rejected sale, treats it as sent, or discards it.

import { newLocalId } from "counterfoil-outbox";
import { amountIn, field, find, onSubmit, show } from "./dom.js";

/** @typedef {import("counterfoil-outbox").Row} Row */

const WORDS = {
  correct: ["Correct", "The corrected sale is sent in its place."],
  markSent: ["Treat as sent", "Do this only if the office has this sale already. It will not be sent."],
  discard: ["Discard", "It will never be sent. The office sees that a sale was discarded."],
};

/** @type {(outbox: import("counterfoil-outbox").Outbox, row: Row, decision: keyof typeof WORDS) => void} */
export function openDecision(outbox, row, decision) {
  const dialog = /** @type {HTMLDialogElement} */ (find("#decision"));
  const [total, time, renumber, why] = ["total", "time", "renumber", "why"].map((name) => field("#decision", name));
  const sale = saleIn(row);
  const [verb, effect] = WORDS[decision];
  const warning = decision === "discard" && row.mayBeHeld ? " The server may count it all the same." : "";
  show("h2", describeSale(row), dialog);
  show("#decision-effect", effect + warning);
  show("[name=confirm]", verb, dialog);
  show("[role=alert]", "", dialog);

  why.form?.reset();
  offer(total, decision === "correct");
  offer(time, decision === "correct");
  offer(renumber, decision === "correct" && row.correctable && row.failure?.code === "conflict");
  total.value = String(sale.total ?? "");
  time.value = asLocalTime(timeOf(sale));
  const shownTime = time.value;

  onSubmit("#decision form", "#decision [role=alert]", async () => {
    if (decision === "correct") {
      const id = renumber.checked ? newLocalId("till") : row.id;
      const occurredAt = time.value === shownTime ? timeOf(sale) : new Date(time.value);
      await outbox.correct(row.key, { ...sale, local_id: id, occurred_at: occurredAt, total: amountIn(total) }, why.value);
    } else {
      await outbox[decision](row.key, why.value);
    }
    dialog.close();
  });
  find("[name=cancel]", dialog).onclick = () => dialog.close();
  dialog.showModal();
}

/**
 * Names a sale as the cashier knows it, by its amount and time.
 * @param {Row} row
 */
export function describeSale(row) {
  const sale = saleIn(row);
  const time = timeOf(sale);
  const when = (time ?? new Date(row.queuedAt)).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return `£${sale.total ?? "?"}, ${time ? "" : "saved "}${when}`;
}

/** @type {(row: Row) => Record<string, unknown>} */
function saleIn(row) {
  try {
    return { ...JSON.parse(row.body) };
  } catch {
    return { currency: "GBP" }; // The row is damaged.
  }
}

/** @param {Record<string, unknown>} sale */
function timeOf({ occurred_at: text }) {
  return typeof text === "string" && /^\d{4}-/.test(text) && Date.parse(text) ? new Date(text) : undefined;
}

/** @param {Date | undefined} time */
function asLocalTime(time) {
  return time ? new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19) : "";
}

/** @type {(input: HTMLInputElement, isOffered: boolean) => void} */
function offer(input, isOffered) {
  input.disabled = !isOffered;
  input.closest("label")?.toggleAttribute("hidden", !isOffered);
}
