import { newLocalId, Uploader } from "counterfoil-outbox";
import { startUploading } from "counterfoil-outbox/browser";
import { amountIn, field, find, follow, messageOf, onSubmit, show, showError } from "./dom.js";
import { currentSession, followOtherTabs, knownShops, lastAddress, nameOf, openOutbox, signIn, signOut, tokensOf } from "./session.js";
import { showTroubles } from "./troubles.js";

/** @param {import("./session.js").Session} session */
async function openTill(session) {
  const { shop, url, name = "example till" } = session;
  const outbox = await openOutbox(shop);
  const uploader = new Uploader(outbox, { url, token: tokensOf(session), deviceName: name });
  startUploading(uploader, { onPersistenceRefused: () => (find("#fragile").hidden = false), onError: showError });

  const input = field("#sale", "total");
  onSubmit("#sale", "#result", async () => {
    const total = amountIn(input);
    input.value = ""; // At once, so that a double click rings up one sale.
    try {
      await outbox.add("sale", { local_id: newLocalId("till"), occurred_at: new Date(), total, currency: "GBP" });
      show("#result", `Saved £${total}.`); // Only now is it on the disk.
    } catch (error) {
      show("#result", `£${total} was not saved: ${messageOf(error)}`);
    }
  });

  follow(outbox.liveCounts, ({ pending, stuck }) => {
    const badge = show("#badge", pending + stuck === 0 ? "Nothing waiting" : `${pending} waiting, ${stuck} stuck`);
    badge.classList.toggle("stuck", stuck > 0);
  });
  showTroubles(outbox, uploader);

  show("#who", `Signed in: ${nameOf(shop)}`);
  find("#account").removeAttribute("open");
  for (const part of ["#badge", "#sale", "#sign-out"]) find(part).hidden = false;
  input.focus();
}

/**
 * Names the other shops whose sales wait on this device, since nothing sends them until they sign in.
 * @param {string | undefined} owner
 */
async function showOtherShops(owner) {
  const lines = [];
  for (const shop of knownShops().filter((shop) => shop.owner !== owner)) {
    const { pending, stuck } = await (await openOutbox(shop)).counts();
    const count = pending + stuck;
    if (count > 0) lines.push(`${count} unsent ${count === 1 ? "sale waits" : "sales wait"} here for ${nameOf(shop)} to sign in.`);
  }
  show("#other-shops", lines.join(" "));
}

const address = field("#sign-in", "url");
address.value = lastAddress() ?? address.value;
onSubmit("#sign-in", "#sign-in-error", async () => {
  await signIn(address.value, field("#sign-in", "code").value);
  location.reload();
});
find("#sign-out").onclick = () => {
  signOut();
  location.reload();
};

followOtherTabs();
const session = currentSession();
if (session) openTill(session).catch(showError);
showOtherShops(session?.shop.owner).catch(showError);
navigator.serviceWorker?.register("offline.js").catch(showError);
