// Keeps a page true to the account and the sign-in that it was drawn for.

const { here, session } = document.body.dataset;

/** The console's root as the browser sees it, with any proxy's path. */
export const root = new URL(document.body.dataset.root ?? "./", location.href);

/** Puts the account in the address bar even if the address was typed without it, since people copy that. */
export function nameAccountInAddress() {
  if (here) history.replaceState(null, "", here + location.hash);
}

/**
 * Reports whether a fetched page was drawn for another sign-in than this page, or for none.
 * @param {Document} page
 */
export function fromOtherSession(page) {
  return page.body.dataset.root !== undefined && page.body.dataset.session !== session;
}

/** Tabs share one cookie, so a sign-in in one of them outdates the pages of the others. */
export function reloadOnOtherSignIn() {
  if (!session) return;
  const tabs = new BroadcastChannel(`counterfoil ${root}`);
  tabs.addEventListener("message", (message) => {
    if (message.data !== session && here) location.reload();
  });
  tabs.postMessage(session);
}
