// The pieces that every page is made of.

import { Refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./words.js";

/** @import {Attributes, Child} from "./dom.js" */
/** @import {Icon} from "./icons.js" */
/** @typedef {"good"|"bad"|"warn"|"busy"|"quiet"} Tone */

/** @param {Tone} tone @param {...Child} content */
export const badge = (tone, ...content) => h("span", `badge ${tone}`, content);

/** @param {Child} title @param {...Child} content */
export const card = (title, ...content) => h("section", "card", h("h2", "", title), content);

/** @param {string} words */
export const empty = (words) => h("p", "empty", words);

/** @param {Tone} tone @param {Icon} sign @param {string} title @param {...Child} content */
export const notice = (tone, sign, title, ...content) => h("section", `notice ${tone}`, icon(sign), h("div", "", h("h2", "", title), content));

/** @param {string} label @param {Child} control @param {string} [hint] */
export const field = (label, control, hint) => h("label", "field", h("span", "", label), control, hint && h("small", "", hint));

/** @param {string} words @param {Attributes} [attributes] */
export const output = (words, attributes) => h("pre", { tabindex: 0, ...attributes }, words.trimEnd());

/** @param {unknown} error */
export function problem(error) {
  const unreached = !(error instanceof Refusal) && error instanceof TypeError;
  return h("p", { class: "problem", role: "alert" }, icon("warn"), h("span", "", unreached ? t("The server cannot be reached.") : /** @type {Error} */ (error).message));
}

/** @param {string[]} headings @param {Child[][]} rows @param {number} [firstFigure] the column from which cells are numbers */
export function table(headings, rows, firstFigure = headings.length) {
  const align = (/** @type {number} */ column) => column >= firstFigure ? "figure" : "";
  return h("div", { class: "scrolls", tabindex: 0 }, h("table", "",
    h("thead", "", h("tr", "", headings.map((heading, i) => h("th", { scope: "col", class: align(i) }, heading)))),
    h("tbody", "", rows.map((row) => h("tr", "", row.map((cell, i) => h("td", align(i), cell)))))));
}

/** @param {{name: string, label: string, href: string, count?: number}[]} all @param {string} chosen */
export function tabs(all, chosen) {
  return all.map(({ name, label, href, count }) =>
    h("a", { href, "data-key": name, "aria-current": name === chosen ? "page" : undefined }, label, count ? h("span", "count", count) : null));
}

/** A model's words, with code and bold set off. All else, links included, stays as written. @param {string} words */
export const inline = (words) => words.split(/(`[^`\n]+`|\*\*[^*\n]+\*\*)/).map((piece, i) =>
  i % 2 === 0 ? piece : piece[0] === "`" ? h("code", "inline", piece.slice(1, -1)) : h("strong", "", piece.slice(2, -2)));

/** The same, with fenced blocks. @param {string} words */
export function prose(words) {
  const parts = words.split(/^```[^`\n]*$/m);
  return h("div", "prose", parts.map((part, i) => part.trim() && (i % 2 ? output(part.replace(/^\n/, "")) : h("p", "", inline(part.trim())))));
}

/**
 * A form that runs one action at a time, and shows why one failed.
 * @param {string} name @param {(form: HTMLFormElement) => Promise<unknown>} submit @param {...Child} content
 */
export function form(name, submit, ...content) {
  const failure = h("div", "failure");
  const element = h("form", {
    name,
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element.requestSubmit();
    },
    onsubmit: async (/** @type {SubmitEvent} */ event) => {
      event.preventDefault();
      if (element.ariaBusy) return;
      element.ariaBusy = "true";
      fill(failure);
      await submit(element).catch((error) => fill(failure, problem(error)));
      element.ariaBusy = null;
    },
  }, content, failure);
  return element;
}

/** @param {HTMLFormElement} source @param {string} name */
export const entered = (source, name) => String(new FormData(source).get(name) ?? "").trim();

/** @type {WeakMap<Element, unknown>} */
const awaited = new WeakMap();

/**
 * Fills an element once its content has come, unless newer content has been asked for by then.
 * @param {HTMLElement} element @param {Promise<Child>} content
 */
export function load(element, content) {
  awaited.set(element, content);
  if (!element.firstChild) fill(element, h("p", "empty waiting", icon("spin", t("Loading"))));
  content.catch(problem).then((loaded) => awaited.get(element) === content && fill(element, loaded));
  return element;
}

/**
 * Asks before something that cannot be taken back. The dialog stays open if act fails or returns false.
 * @param {string} title @param {string} verb @param {(form: HTMLFormElement) => Promise<unknown>} act @param {...Child} content
 */
export function confirm(title, verb, act, ...content) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() });
  fill(dialog, form("confirm", async (source) => await act(source) !== false && dialog.close(), h("h2", "", title), content,
    h("div", "buttons", h("button", { type: "button", autofocus: true, onclick: () => dialog.close() }, t("Cancel")), h("button", "danger", verb))));
  document.body.append(dialog);
  dialog.showModal();
}

/** Says that an action has been done. @param {string} words @param {boolean} [lasting] stays until it is closed */
export function toast(words, lasting) {
  const line = h("p", "", icon("pass"), h("span", "", words), lasting && h("button", { onclick: () => line.remove() }, t("Close")));
  document.getElementById("toasts")?.append(line);
  if (!lasting) setTimeout(() => line.remove(), 6000);
}
