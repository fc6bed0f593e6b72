// This runs in a browser too.

import { Runs } from "counterfoil-outbox";
import v1 from "../golden/v1.json" with { type: "json" };
import v2 from "../golden/v2.json" with { type: "json" };

/** By version: `items` has every key and value of an outbox, and `shows` has what describeOutbox makes of them. */
export const golden = { 1: v1, 2: v2 };

export async function describeOutbox(outbox) {
  const rows = [];
  for (const state of ["pending", "stuck", "sent", "marked", "discarded"]) {
    for (const { key, kind, id, runId, seq, attempts, failure, queuedAt, sentAt, mayBeHeld, body } of await outbox.rows(state)) {
      const history = await outbox.history(key);
      rows.push({ key, kind, id, runId, seq, state, attempts, code: failure?.code ?? null, queuedAt, sentAt, mayBeHeld, body, history });
    }
  }
  return { counts: await outbox.counts(), openRuns: await new Runs(outbox).unfinished(), holdUntil: (await outbox.hold()).until, rows };
}
