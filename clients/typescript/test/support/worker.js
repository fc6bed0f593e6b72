// A service worker that uploads the outbox of whoever sends it a message, and answers once a row has been sent.

import { Outbox, Uploader } from "counterfoil-outbox";
import { indexedDbStorage, startUploading } from "counterfoil-outbox/browser";

async function upload({ url, token, owner }) {
  const outbox = await Outbox.open(indexedDbStorage("till"), { owner });
  const stop = startUploading(new Uploader(outbox, { url, token }), { onPersistenceRefused() {} });
  await new Promise((resolve) => outbox.liveCounts.subscribe(() => outbox.liveCounts.getSnapshot().sent > 0 && resolve()));
  stop();
  return "sent";
}

addEventListener("message", (event) => {
  const answered = upload(event.data).catch(String);
  event.waitUntil(answered.then((outcome) => event.ports[0].postMessage(outcome)));
});
