// What the machine is shown, and what it answers.

import type { Kind } from "../row/kinds.js";
import type { Some, WaitingRow } from "./state.js";

/** How the outbox stands, as far as a device report tells it. */
export interface Standing {
  pending: number;
  stuck: number;
  /** Counts the stuck rows by code. */
  reasons: Map<string, number>;
  discards: number;
  /** For each kind with unsent rows, by name, its least age time. It is 0 if a row's is unknown. */
  oldest: Map<Kind, number>;
}

/** The part of the queue that the machine looks at. */
export interface View extends Standing {
  /** The first batch of waiting rows that are not yet admitted, by key. */
  arrivals: WaitingRow[];
  /** For each kind, the first batch of rows that are admitted and due, by halvings and then by key. */
  windows: Map<Kind, WaitingRow[]>;
  /** For each kind that is probing, the first such row with no halvings that follows the lane's last failure. */
  probes: Map<Kind, WaitingRow | undefined>;
  /** The wait until the first row that was set aside is due. */
  nextDue: number;
  /** Counts the confirmed rows that are not yet pruned. */
  kept: number;
}

export interface Send {
  verb: "send";
  rows: Some<WaitingRow>;
  /** True if the one row is sent to learn whether the service works. */
  probe: boolean;
  /** True if a limit, and not a lack of rows, ended the batch. */
  full: boolean;
  marks: string[];
}

export type Action = Send | { verb: "ask"; marks: string[] } | { verb: "report" } | { verb: "wait"; wait: number };
