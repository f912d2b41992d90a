// Builds elements. A string is always text, so nothing that a note holds can become markup.

/** @typedef {Node | string | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} attributes A function listens for the event of that name.
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, /** @type {EventListener} */ (value));
    else if (value === true) made.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) made.setAttribute(name, String(value));
  }
  return fill(made, children);
}

/** @param {string} name @param {Child[]} children */
export function box(name, ...children) {
  return element("div", { class: name }, children);
}

/** @param {string} name @param {Child[]} children */
export function span(name, ...children) {
  return element("span", { class: name }, children);
}

/**
 * Replaces what `parent` holds.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  /** @param {Child} child */
  const add = (child) => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child) parent.append(child);
  };
  add(children);
  return parent;
}

/** @param {string} id */
export function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}
