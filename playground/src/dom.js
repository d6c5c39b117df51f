// Finding and making elements.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new TypeError(`the page has no ${kind.name} #${id}`);
  return found;
}

/**
 * A new element. A child that is a string becomes text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} fields
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, fields, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, fields);
  element.append(...children);
  return element;
}

/**
 * Sets text only if it differs, so that a screen reader does not repeat it.
 * @param {string} id
 * @param {string} text
 */
export function say(id, text) {
  const element = byId(id, HTMLElement);
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Shows a message beside an input, or with none clears it.
 * @param {"topology" | "keys" | "nodes"} id
 */
export function showError(id, message = "") {
  say(`${id}-error`, message);
  byId(id, HTMLElement).ariaInvalid = message ? "true" : null;
}
