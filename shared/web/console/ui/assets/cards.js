// Sends a form with data-in-place without leaving the page, and swaps its card for the one in the answer.
// The reader keeps their place in the list, and the notes that they typed on other cards.

import { forgetDrafts } from "./drafts.js";
import { fetchPage, refresh } from "./live.js";

const UNANSWERED = "The service did not answer, so this may not have been saved. Send it again.";

/** Takes over the sending of every such form. */
export function sendInPlace() {
  document.addEventListener("submit", async (event) => {
    const form = event.target;
    const card = form instanceof HTMLFormElement && form.matches("[data-in-place]") && form.closest("article");
    if (!card) return;
    event.preventDefault();
    if (card.ariaBusy === "true") return;
    card.ariaBusy = "true";
    await send(form, event.submitter, card).catch(() => showProblem(form, card, UNANSWERED));
    card.ariaBusy = null;
  });
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 * @param {HTMLElement} card
 */
async function send(form, submitter, card) {
  const body = new URLSearchParams([...new FormData(form, submitter)].map(([name, value]) => [name, String(value)]));
  const { reply, page } = await fetchPage(form.action, { method: "POST", body });
  const answer = page.getElementById(card.id);
  if (answer) {
    if (reply.ok) {
      forgetDrafts(card);
      document.getElementById("unsaved")?.remove();
    }
    resolveLinks(answer, reply.url);
    card.replaceWith(answer);
    const message = answer.querySelector(".answer");
    if (message instanceof HTMLElement) message.focus({ preventScroll: true });
    await refresh();
  } else if (reply.redirected && reply.ok) { // To the sign-in page, which says that nothing was saved.
    location.assign(reply.url);
  } else {
    showProblem(form, card, page.querySelector("[role=alert]")?.textContent ?? UNANSWERED);
  }
}

/**
 * Makes an element's links absolute, since they are relative to the page that it came from.
 * @param {Element} element
 * @param {string} base
 */
function resolveLinks(element, base) {
  for (const attribute of ["href", "action"]) {
    for (const linked of element.querySelectorAll(`[${attribute}]`)) {
      linked.setAttribute(attribute, new URL(linked.getAttribute(attribute) ?? "", base).href);
    }
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} card
 * @param {string} text
 */
function showProblem(form, card, text) {
  card.querySelector(".answer")?.remove();
  form.before(Object.assign(document.createElement("p"), { className: "notice failed answer", role: "alert", textContent: text }));
}
