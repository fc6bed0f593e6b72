// Brings part of a page up to date by changing only what differs, so that the reader's
// selection, focus and scroll position survive.

/**
 * Reports whether an element is a card that the reader is working on, or has just decided.
 * Such a card is neither changed nor removed.
 * @param {Element} element
 */
function isHeld(element) {
  return element.matches("article[id]") && (element.hasAttribute("data-held") ||
    [...element.querySelectorAll("textarea")].some((field) => field.value !== "" || field === document.activeElement));
}

/**
 * Lists an element's children by id or, for those without one, by tag and position among their like.
 * @param {Element} parent
 */
function childrenByKey(parent) {
  /** @type {Map<string, Element>} */
  const children = new Map();
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const child of parent.children) {
    const id = child.getAttribute("id");
    const position = counts.get(child.tagName) ?? 0;
    if (!id) counts.set(child.tagName, position + 1);
    children.set(id ? `${child.tagName}#${id}` : `${child.tagName} ${position}`, child);
  }
  return children;
}

/** @param {Element} element */
function hasOwnText(element) {
  return [...element.childNodes].some((node) => node instanceof Text && node.data.trim() !== "");
}

/**
 * Makes shown like fresh. It moves nodes out of fresh.
 * @param {Element} shown
 * @param {Element} fresh
 */
export function patch(shown, fresh) {
  if (shown.getAttribute("data-version") !== fresh.getAttribute("data-version")) shown.removeAttribute("data-held"); // Its answer is out of date.
  if (isHeld(shown) || shown.isEqualNode(fresh)) return;
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  if (hasOwnText(shown) || hasOwnText(fresh)) {
    if (shown.innerHTML !== fresh.innerHTML) shown.replaceChildren(...fresh.childNodes);
  } else {
    patchChildren(shown, fresh);
  }
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function patchChildren(shown, fresh) {
  const present = childrenByKey(shown);
  const wanted = childrenByKey(fresh);
  const leftOver = new Set([...present].filter(([key]) => !wanted.has(key)).map(([, child]) => child));
  for (const child of leftOver) {
    if (isHeld(child)) markGone(child);
    else child.remove();
  }
  let next = shown.firstElementChild;
  for (const [key, child] of wanted) {
    while (next && leftOver.has(next)) next = next.nextElementSibling;
    const match = present.get(key);
    if (match) {
      if (match !== next) shown.insertBefore(match, next);
      patch(match, child);
      next = match.nextElementSibling;
    } else {
      if (child.previousSibling instanceof Text) shown.insertBefore(new Text(" "), next);
      shown.insertBefore(child, next);
    }
  }
}

/**
 * Takes out of a held card what is no longer true now that it has left its list. An element
 * with data-when-gone becomes a plain badge with that text or, if it has none, is removed.
 * @param {Element} card
 */
function markGone(card) {
  for (const part of card.querySelectorAll("[data-when-gone]")) {
    const text = part.getAttribute("data-when-gone");
    card.setAttribute("data-held", "");
    if (text) Object.assign(part, { className: "badge", textContent: text });
    else part.remove();
  }
}
