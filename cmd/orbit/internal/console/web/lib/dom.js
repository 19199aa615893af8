// Builds elements. A string only ever becomes a text node, so nothing from a
// user, a file or a model can turn into markup.

/**
 * @typedef {Node|string|number|false|null|undefined} Leaf
 * @typedef {Leaf|Children} Child
 * @typedef {{[index: number]: Child, length: number}} Children
 * @typedef {Record<string, string|number|boolean|undefined|((event: any) => void)>} Attributes
 */

/** Control characters, and those that reorder the text around them. */
const unseen = /[^\P{Cc}\t\n\r]|[\u202a-\u202e\u2066-\u2069]/gu;

/** @param {string} character */
function reveal(character) {
  const code = character.charCodeAt(0);
  return code < 32 ? String.fromCharCode(0x2400 + code) : `⟨U+${code.toString(16).toUpperCase().padStart(4, "0")}⟩`;
}

/** @param {Node} parent @param {Child} child */
function add(parent, child) {
  if (Array.isArray(child)) child.forEach((each) => add(parent, each));
  else if (child instanceof Node) parent.appendChild(child);
  else if (child || child === 0) parent.appendChild(new Text(String(child).replace(unseen, reveal)));
}

/**
 * @template {HTMLElement|SVGElement} E
 * @param {E} element @param {Attributes|string} attributes @param {Child} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes || undefined } : attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (name.startsWith("aria-") && value !== undefined) element.setAttribute(name, String(value));
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  add(element, children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes|string} attributes or only the classes; "on…" keys are listeners, and "--…" keys CSS variables
 * @param {...Child} children
 */
export function h(tag, attributes = "", ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes|string} attributes @param {...Child} children */
export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces an element's content. A part with a data-key keeps its focus, and
 * stays open or closed, if the new content has it too.
 * @param {Element} element @param {...Child} children
 */
export function fill(element, ...children) {
  const keyed = () => [...element.querySelectorAll("[data-key]")].filter((part) => part instanceof HTMLElement);
  const focused = document.activeElement?.closest("[data-key]");
  const before = new Map(keyed().map((part) => [part.dataset.key, part]));
  element.replaceChildren();
  add(element, children);
  for (const part of keyed()) {
    const old = before.get(part.dataset.key);
    if (old instanceof HTMLDetailsElement) part.toggleAttribute("open", old.open);
    if (old && old === focused) (part.querySelector("summary") ?? part).focus({ preventScroll: true });
  }
}

/**
 * Returns a function that draws into an element, but only when its arguments
 * have changed, so that a selection or a draft outlasts a live update.
 * @template {unknown[]} Inputs
 * @param {Element} element @param {(...inputs: Inputs) => Child} draw
 * @param {(...inputs: Inputs) => unknown} [dependsOn] the part of them that matters
 * @returns {(...inputs: Inputs) => void}
 */
export function live(element, draw, dependsOn = (...inputs) => inputs) {
  let drawn = "";
  return (...inputs) => {
    const next = JSON.stringify([dependsOn(...inputs)]);
    if (next !== drawn) fill(element, draw(...inputs));
    drawn = next;
  };
}
