// Small aids for the controls that several pages have.

const COPIED_MS = 2000;

/** The slash key moves the focus to the page's search field. */
export function jumpOnSlash() {
  document.addEventListener("keydown", (event) => {
    const jump = document.getElementById("jump");
    const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
    if (event.key === "/" && jump && !typing && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      jump.focus();
    }
  });
}

/** What is typed in the filter form goes along with a click on a tab, even before the form is sent. data-keeps names the fields. */
export function keepFiltersAcrossTabs() {
  document.getElementById("filters")?.addEventListener("input", ({ target: field }) => {
    if (!(field instanceof HTMLInputElement || field instanceof HTMLSelectElement)) return;
    for (const tab of document.querySelectorAll(`[data-keeps~="${field.name}"] a`)) {
      if (!(tab instanceof HTMLAnchorElement)) continue;
      const target = new URL(tab.href);
      target.searchParams.set(field.name, field.value);
      tab.href = target.href;
    }
  });
}

/** A button with data-copies copies the text of the element with that id. */
export function copyOnClick() {
  document.addEventListener("click", async ({ target: button }) => {
    if (!(button instanceof HTMLButtonElement)) return;
    const source = document.getElementById(button.dataset.copies ?? "");
    if (!source) return;
    getSelection()?.selectAllChildren(source);
    try {
      await navigator.clipboard.writeText(source.textContent ?? "");
      button.textContent = "Copied";
    } catch { // Browsers offer the clipboard only over HTTPS and on localhost.
      button.textContent = "Selected: copy it with the keyboard";
    }
    setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
  });
}
