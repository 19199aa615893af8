import { svg } from "./dom.js";

const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";

const paths = {
  pass: "M3 8.5l3.2 3.2L13 4.8",
  fail: "M4 4l8 8M12 4l-8 8",
  warn: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
  pending: "M8 3.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9",
  spin: "M8 2.5a5.5 5.5 0 1 1-5.5 5.5",
  ask: `${ring}M6.2 6.4a1.8 1.8 0 1 1 2.6 1.6c-.5.3-.8.6-.8 1.1M8 11.3v.01`,
  proof: "M8 1.75l5.25 2v4c0 3.2-2.2 5.4-5.25 6.5C4.95 13.15 2.75 10.95 2.75 7.75v-4zM5.7 8l1.7 1.7 3-3.2",
  undo: "M5.5 3L2.5 6l3 3M2.5 6h7a3.75 3.75 0 0 1 0 7.5H6",
  stop: "M4 4h8v8H4z",
  play: "M5 3l8 5-8 5z",
  hold: "M5.5 3.5v9M10.5 3.5v9",
  back: "M10 3.5L5.5 8l4.5 4.5",
  forward: "M6 3.5L10.5 8 6 12.5",
  first: "M12 3.5L7.5 8l4.5 4.5M4 3.5v9",
  last: "M4 3.5L8.5 8 4 12.5M12 3.5v9",
  down: "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10",
  say: "M2.5 3h11v8H7.5l-3 2.5V11h-2z",
  tool: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  file: "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
  flag: "M4 14V2.5h8L10 5.5l2 3H4",
  theme: `${ring}M8 1.75v12.5M8 5h5.4M8 8h6.2M8 11h5.4`,
};

/** @typedef {keyof typeof paths} Icon */

/** @param {Icon} name @param {string} [label] if it says something that no text beside it does */
export function icon(name, label) {
  const meaning = label ? { role: "img", "aria-label": label } : { "aria-hidden": true };
  return svg("svg", { class: `icon icon-${name}`, viewBox: "0 0 16 16", ...meaning }, svg("path", { d: paths[name] }));
}
