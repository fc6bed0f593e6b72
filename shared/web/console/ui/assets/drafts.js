// Keeps the text of each textarea with data-draft under its id, for as long as the tab is open.
// A note then survives a reload, a visit to the evidence and a new sign-in, and stays with its subject.

const PREFIX = "counterfoil draft ";

/** Saves drafts as they are typed, and forgets them at sign-out. */
export function keepDrafts() {
  restoreDrafts(document.body);
  document.addEventListener("input", ({ target: field }) => {
    if (field instanceof HTMLTextAreaElement && field.matches("[data-draft]")) sessionStorage.setItem(PREFIX + field.id, field.value);
  });
  document.getElementById("signout")?.addEventListener("click", () => {
    for (const key of Object.keys(sessionStorage)) {
      if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
    }
  });
}

/** @param {Element} container */
export function restoreDrafts(container) {
  for (const field of container.querySelectorAll("textarea")) {
    if (field.matches("[data-draft]") && field.value === "") field.value = sessionStorage.getItem(PREFIX + field.id) ?? "";
  }
}

/** @param {Element} container */
export function forgetDrafts(container) {
  for (const field of container.querySelectorAll("textarea")) sessionStorage.removeItem(PREFIX + field.id);
}
