/** A run's event, one of a till's two records, or a kind of record that the service's catalog declares. */
export type Kind = "event" | "sale" | "stock-movement" | (string & {});

/** Where a kind is posted, and the name of the request's list. */
export interface Route {
  path: string;
  list: string;
}

const OWN_ROUTES = new Map<Kind, Route>([
  ["event", { path: "/v1/runs/events:batchAppend", list: "events" }],
  ["sale", { path: "/v1/sales:push", list: "sales" }],
  ["stock-movement", { path: "/v1/stock-movements:push", list: "movements" }],
]);

export function routeOf(kind: Kind): Route {
  return OWN_ROUTES.get(kind) ?? { path: `/v1/records:push?kind=${kind}`, list: "records" };
}

/** Reports whether a name can be a kind: up to 40 of `a-z`, `0-9` and `-`, starting with a letter, and not `run`. */
export function isKind(name: unknown): boolean {
  return typeof name === "string" && /^(?!run$)[a-z][a-z0-9-]{0,39}$/.test(name);
}

/** Returns an id as it is compared. An event's id is the same in either letter case. */
export function foldId(kind: Kind, id: string): string {
  return kind === "event" ? id.toLowerCase() : id;
}

/** Names a row in a message. */
export function label(row: { kind: Kind; id: string }): string {
  return `${row.kind} ${JSON.stringify(row.id)}`;
}
