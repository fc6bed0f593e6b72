// These helpers run in a browser too.

/** Decodes what the uploader gave to fetch. */
export async function readRequest(url, init) {
  const gzipped = init.headers["Content-Encoding"] === "gzip";
  const text = gzipped ? await new Response(new Response(init.body).body.pipeThrough(new DecompressionStream("gzip"))).text() : init.body;
  const body = JSON.parse(text ?? "{}");
  const rows = body.events ?? body.sales ?? body.movements ?? body.records;
  const { pathname, search } = new URL(url);
  return { path: pathname + search, headers: init.headers, signal: init.signal, text, body, rows, ids: rows?.map(idOf) };
}

export const idOf = (row) => String(row.id ?? row.local_id);

export const answer = (status, body, headers) =>
  new Response(status === 204 ? null : typeof body === "object" ? JSON.stringify(body) : body, { status, headers });

/** Lists every row that waits or is stuck, oldest first. */
export async function unsentRows(outbox) {
  const rows = [...(await outbox.rows("pending", { limit: Infinity })), ...(await outbox.rows("stuck", { limit: Infinity }))];
  return rows.sort((a, b) => a.key - b.key);
}
