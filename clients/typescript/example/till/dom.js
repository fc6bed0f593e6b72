// This stands in for your framework.

/** @type {(selector: string, root?: ParentNode) => HTMLElement} */
export function find(selector, root = document) {
  return /** @type {HTMLElement} */ (root.querySelector(selector));
}

/** @type {(form: string, name: string) => HTMLInputElement} */
export function field(form, name) {
  return /** @type {HTMLInputElement} */ (find(`${form} [name=${name}]`));
}

/** @type {(selector: string, text: string, root?: ParentNode) => HTMLElement} */
export function show(selector, text, root) {
  return Object.assign(find(selector, root), { textContent: text });
}

/** @type {(template: string) => DocumentFragment} */
export function copyOf(template) {
  return document.importNode(/** @type {HTMLTemplateElement} */ (find(template)).content, true);
}

/** @type {(error: unknown) => string} */
export function messageOf(error) {
  return error instanceof Error ? error.message || error.name : String(error);
}

/** @param {unknown} error */
export function showError(error) {
  show("#result", messageOf(error));
}

/** @type {<T>(live: import("counterfoil-outbox").Live<T>, render: (value: T) => void) => void} */
export function follow({ subscribe, getSnapshot }, render) {
  subscribe(() => render(getSnapshot()));
  render(getSnapshot());
}

/**
 * Ignores a double tap's second click, which could land on a button that has moved under the finger.
 * @type {(button: HTMLElement, handle: () => void) => void}
 */
export function onClick(button, handle) {
  button.onclick = (event) => {
    if (event.detail < 2) handle();
  };
}

/**
 * Shows a failure in another element, until the form is sent again.
 * @type {(form: string, errors: string, handle: () => Promise<void>) => void}
 */
export function onSubmit(form, errors, handle) {
  find(form).onsubmit = (event) => {
    event.preventDefault();
    show(errors, "");
    handle().catch((error) => show(errors, messageOf(error)));
  };
}

/**
 * Reads an amount as the service wants it. It stays text, so that no digit is rounded.
 * @param {HTMLInputElement} input
 */
export function amountIn(input) {
  return input.value.trim().replace(",", ".");
}
