// The kinds of row in the menu.

import { h } from "./react.js";
import { namesOf } from "./routes.js";

/** @import { Choice, PageProps } from "./types.js" */

const shapes = { next: "M6 4l4 4-4 4", back: "M10 4L6 8l4 4", check: "M3.5 8.5l3 3 6-7" };

/** @param {keyof typeof shapes} shape */
const icon = (shape) => h("svg", { className: "orbit-icon", viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: shapes[shape] }));

/** @param {string} className @param {unknown} text */
const span = (className, text) => h("span", { className }, text);

/** @param {object} props @param {unknown[]} children */
const row = (props, ...children) => h("button", { type: "button", role: "menuitem", className: "orbit-row", ...props }, ...children);

export const rule = () => h("div", { className: "orbit-rule", role: "separator" });

/** @param {string} text */
export const heading = (text) => h("div", { className: "orbit-heading" }, text);

/** @param {string} text */
export const note = (text) => h("div", { className: "orbit-note" }, text);

/** @param {string} text */
export const warning = (text) => h("div", { className: "orbit-note orbit-warning", role: "alert" }, text);

/** @param {string} label @param {string} title @param {() => void} onClick */
export const backRow = (label, title, onClick) =>
  row({ className: "orbit-row orbit-back", "aria-label": `${label}: ${title}`, onClick }, icon("back"), span("orbit-label", title));

/** @param {string} label @param {string} value @param {() => void} onClick */
export const linkRow = (label, value, onClick) => row({ onClick }, span("orbit-label", label), span("orbit-value", value), icon("next"));

/** @param {string} label @param {boolean} checked @param {() => void} onClick */
export const optionRow = (label, checked, onClick) =>
  row({ role: "menuitemradio", "aria-checked": checked, onClick }, span("orbit-label", label), checked && icon("check"));

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} onChange */
export const switchRow = (label, checked, onChange) =>
  row({ role: "menuitemcheckbox", "aria-checked": checked, onClick: () => onChange(!checked) }, span("orbit-label", label), span("orbit-switch", null));

/** @param {string} label @param {number[]} numbers @param {number} chosen @param {(chosen: number) => void} onChange */
export const numberRow = (label, numbers, chosen, onChange) =>
  h(
    "div",
    { className: "orbit-row", role: "group", "aria-label": label },
    span("orbit-label", label),
    h(
      "span",
      { className: "orbit-numbers" },
      ...numbers.map((n) => h("button", { type: "button", role: "menuitemradio", "aria-checked": n === chosen, onClick: () => onChange(n) }, n)),
    ),
  );

/** @param {PageProps} page @param {Choice} choice */
export function modelRow({ t, catalogue, pick }, choice) {
  const names = choice.current && namesOf(catalogue, choice.current);
  return linkRow(choice.title, names ? [names.model, names.effort].filter(Boolean).join(" · ") : t("choose"), () => pick(choice));
}
