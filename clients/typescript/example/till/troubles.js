// Shows why sales are not moving, with one message for each cause.

import { describeSale, openDecision } from "./decision.js";
import { copyOf, find, follow, onClick, show, showError } from "./dom.js";

/** @typedef {import("counterfoil-outbox").Outbox} Outbox */
/** @typedef {import("counterfoil-outbox").Row} Row */
/** @typedef {{ failure: import("counterfoil-outbox").Failure, rejected: Row[] }} Trouble */

/** @type {(outbox: Outbox, uploader: import("counterfoil-outbox").Uploader) => void} */
export function showTroubles(outbox, uploader) {
  let shown = "";
  async function render() {
    const troubles = await readTroubles(outbox);
    if (JSON.stringify(troubles) === shown) return; // The buttons keep their focus.
    shown = JSON.stringify(troubles);
    find("#troubles").replaceChildren(...troubles.map(section));
  }

  /** @param {Trouble} trouble */
  function section({ failure, rejected }) {
    const part = copyOf("#trouble");
    show("h2", failure.problem, part);
    show("p", failure.advice, part);
    show("small", rejected.length > 0 ? "" : failure.message, part);
    onClick(find("[name=retry]", part), () => {
      Promise.all(rejected.map((row) => outbox.retry(row.key)))
        .then(() => uploader.sync())
        .catch(showError);
    });
    find("ul", part).append(...rejected.map(item));
    return part;
  }

  /** @param {Row} row */
  function item(row) {
    const part = copyOf("#rejected-sale");
    show("b", describeSale(row), part);
    show("small", `${row.id}: ${row.failure?.message}`, part);
    for (const decision of /** @type {const} */ (["correct", "markSent", "discard"])) {
      onClick(find(`[name=${decision}]`, part), () => openDecision(outbox, row, decision));
    }
    return part;
  }

  const refresh = () => void render().catch(showError);
  follow(outbox.liveCounts, refresh);
  follow(outbox.liveHold, (hold) => {
    if (hold?.failure.code === "unauthorized") find("#account").toggleAttribute("open", true);
    refresh();
  });
  follow(outbox.liveStuckRows, refresh);
}

/**
 * Only a rejected sale needs a person's decision. The others go by themselves once their cause is mended, so they are not listed.
 * @param {Outbox} outbox
 */
async function readTroubles(outbox) {
  const [hold, stalled, rejected] = await Promise.all([outbox.hold(), outbox.rows("stalled"), outbox.rows("rejected")]);
  /** @type {Map<string, Trouble>} */
  const byCause = new Map();
  if (hold) byCause.set(hold.failure.code, { failure: hold.failure, rejected: [] });
  for (const row of [...stalled, ...rejected]) {
    if (!row.failure) continue;
    const trouble = byCause.get(row.failure.code) ?? { failure: row.failure, rejected: [] };
    if (row.state === "rejected") trouble.rejected.push(row);
    byCause.set(row.failure.code, trouble);
  }
  return [...byCause.values()];
}
