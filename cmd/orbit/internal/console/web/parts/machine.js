// The state machine. Only the places are set here; the arrows are the Supervisor's own table.

import { svg } from "../lib/dom.js";
import { t, term } from "../lib/words.js";
import { isCorrection } from "./plan.js";

/** @import {Outline, Phase, Transition} from "../lib/types.js" */
/** @typedef {[x: number, y: number]} Point */

/** @type {Record<Phase, Point>} */
const places = {
  RECOVER: [56, 28], CORRECT: [292, 28],
  PLAN: [56, 88], EXECUTE: [174, 88], EVALUATE: [292, 88],
  STOPPED: [37, 162], NEEDS_USER: [133, 162], SUCCESS: [221, 162], BUDGET_EXHAUSTED: [309, 162],
};
const halfHeight = 14, frameBottom = 116;

/** @param {Phase} phase */
const inFrame = (phase) => places[phase][1] < frameBottom;

/** @param {Phase} phase */
const halfWidth = (phase) => phase === "STOPPED" ? 34 : inFrame(phase) ? 41 : 38;

/**
 * Any working phase can pause or stop, so those arrows start at the frame around them all.
 * @param {Phase} phase @param {Phase} other @returns {Point}
 */
function anchor(phase, other) {
  const [x, y] = places[phase], [otherX, otherY] = places[other];
  const viaFrame = [phase, other].some((end) => end === "NEEDS_USER" || end === "STOPPED") && inFrame(phase) !== inFrame(other);
  if (viaFrame) return inFrame(phase) ? [otherX, frameBottom] : [x, y - halfHeight - 2];
  const dx = otherX - x, dy = otherY - y;
  const share = Math.min((halfWidth(phase) + 2) / Math.abs(dx), (halfHeight + 2) / Math.abs(dy));
  return [x + dx * share, y + dy * share];
}

/** @param {Point} from @param {Point} to */
function arrow([x1, y1], [x2, y2]) {
  const angle = Math.atan2(y2 - y1, x2 - x1);
  const barb = (/** @type {number} */ turn) => `${x2 - 5.5 * Math.cos(angle + turn)} ${y2 - 5.5 * Math.sin(angle + turn)}`;
  return `M${x1} ${y1}L${x2} ${y2}M${barb(0.55)}L${x2} ${y2}L${barb(-0.55)}`;
}

/** A correction that is admitted at once saves no state in CORRECT. @param {Outline["turns"]} turns @returns {Phase[]} */
export const phasesOf = (turns) => turns.flatMap(({ phase, step }, i) =>
  phase === "EXECUTE" && turns[i - 1]?.phase === "EVALUATE" && turns[i - 1].step !== step && isCorrection(step) ? ["CORRECT", phase] : [phase]);

/** @param {Transition[]} transitions @param {Phase[]} path the phases so far, the current one last @param {boolean} driven */
export function machine(transitions, path, driven) {
  const now = path[path.length - 1];
  const taken = (/** @type {Transition} */ { from, to }) => path.some((phase, i) => phase === to && path[i - 1] === from);
  // Those taken come last, so that they win where several share a line.
  const arrows = new Map(transitions.toSorted((a, b) => Number(taken(a)) - Number(taken(b)))
    .map((each) => [arrow(anchor(each.from, each.to), anchor(each.to, each.from)), taken(each)]));
  return svg("svg", { class: driven ? "machine driven" : "machine", viewBox: "0 0 348 182", role: "img", "aria-label": t("The run is in the phase {0}", term(now)) },
    svg("rect", { class: "frame", x: 1, y: 1, width: 346, height: frameBottom - 1, rx: 12 }),
    [...arrows].sort((a, b) => Number(a[1]) - Number(b[1])).map(([d, used]) => svg("path", { d, class: used ? "taken" : undefined })),
    /** @type {Phase[]} */ (Object.keys(places)).map((phase) => {
      const [x, y] = places[phase], half = halfWidth(phase);
      return svg("g", { "data-phase": phase, class: phase === now ? "now" : path.includes(phase) ? "taken" : undefined },
        svg("rect", { x: x - half, y: y - halfHeight, width: 2 * half, height: 2 * halfHeight, rx: halfHeight }), svg("text", { x, y }, term(phase)));
    }));
}
