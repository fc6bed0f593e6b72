// Text reaches the page through textContent alone, so it is never read as HTML.

import { describe } from "./api.js";

/** @template {Element} T @param {ParentNode} root @param {string} selector @param {new () => T} type @returns {T} */
export function find(root, selector, type) {
  const element = root.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no ${selector}`);
  return element;
}

/** @type {(root: ParentNode, selector: string) => HTMLElement} */
export const part = (root, selector) => find(root, selector, HTMLElement);

/** @param {string} id The template to copy. */
export function stamp(id) {
  return part(document.importNode(find(document, `template#${id}`, HTMLTemplateElement).content, true), "*");
}

/**
 * Leaves equal text alone, or each refresh would drop a selection and make a
 * screen reader repeat itself.
 * @param {ParentNode} root @param {string} selector @param {string} text
 */
export function write(root, selector, text) {
  const element = part(root, selector);
  if (element.textContent !== text) element.textContent = text;
  return element;
}

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(time: string) => string} A date and time in the reader's zone and language. */
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

/** @type {(time: string | number) => string} A time of day, for what is minutes away. */
export const clock = (time) => new Date(time).toLocaleTimeString();

/** @type {(...parts: (string | number | false | undefined)[]) => string} Joins the parts that are there. */
export const phrase = (...parts) => parts.filter(Boolean).join(" · ");

/**
 * Runs work unless the button is busy, as on a double tap. The disabled
 * attribute would take the keyboard's focus away.
 * @param {HTMLElement} button @param {HTMLElement} report Shows a failure. @param {() => Promise<void>} work
 */
export async function press(button, report, work) {
  if (button.getAttribute("aria-disabled") === "true") return;
  button.setAttribute("aria-disabled", "true");
  report.textContent = "";
  try {
    await work();
  } catch (error) {
    report.textContent = `That did not work: ${describe(error)}.`;
    report.scrollIntoView({ block: "nearest" });
  } finally {
    button.removeAttribute("aria-disabled");
  }
}

// A second tap within this time and distance of the first is the same gesture.
const doubleTapMs = 700;
const doubleTapPixels = 32;

/**
 * Ignores the second half of a double tap on a card, if it lands outside that card.
 * The first half may have taken the card away, and moved another row's buttons under the finger.
 */
export function ignoreStrayTaps() {
  /** @type {{tap: MouseEvent, card: Element} | undefined} */
  let first;
  addEventListener("click", (tap) => {
    if (tap.detail === 0) return; // A key was pressed.
    const card = tap.target instanceof Element ? tap.target.closest(".card") : null;
    const isSecond = first && tap.timeStamp - first.tap.timeStamp < doubleTapMs &&
      Math.hypot(tap.clientX - first.tap.clientX, tap.clientY - first.tap.clientY) < doubleTapPixels;
    if (isSecond && card !== first?.card) {
      tap.preventDefault();
      tap.stopPropagation();
    } else {
      first = card ? { tap, card } : undefined;
    }
  }, { capture: true });
}
