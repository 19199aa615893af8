// The plan as a checklist, with all that approving it would allow.

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { empty, inline } from "../lib/widgets.js";
import { t } from "../lib/words.js";

/** @import {Check, Outline, State, Step} from "../lib/types.js" */

/** @param {Check|undefined} result */
export function checkSign(result) {
  if (!result || result.stale) return icon("pending", t("Not run yet"));
  return result.passed ? icon("pass", t("Passed")) : icon("fail", t("Failed"));
}

/** @param {string[]} commands @param {Check[]} results */
function checkLines(commands, results) {
  return commands.map((command) => h("span", "check-line", checkSign(results.find((each) => each.command === command)), h("code", "", command)));
}

/** @param {Step} step @param {boolean} driven */
function stepSign(step, driven) {
  switch (step.status) {
    case "passed": return icon("pass", t("Passed"));
    case "needs_correction": return icon("fail", t("Needed a correction"));
    case "running": return icon(driven ? "spin" : "hold", t("In progress"));
    default: return icon("pending", t("Not run yet"));
  }
}

/** @param {string} [step] an id, such as P1-2 */
export const isCorrection = (step) => !!step?.includes("-");

/** @param {State} state */
export const finalChecks = (state) => [...new Set([...state.user_checks ?? [], ...state.plan.checks ?? []])];

/** @param {string} title @param {string[]|null|undefined} items */
const bounds = (title, items) => items?.length ? [h("h3", "", title), h("ul", "bounds", items.map((item) => h("li", "", item)))] : null;

/**
 * @param {State} state
 * @param {{details?: Outline["steps"], driven?: boolean, chosen?: string, linkTo?: (step: string) => string}} options
 */
export function plan(state, { details = {}, driven = false, chosen, linkTo }) {
  const { summary, steps, unchecked_reason: unchecked } = state.plan, final = finalChecks(state);
  const row = (/** @type {Step} */ step) => h("li", isCorrection(step.id) ? "correction" : "", h(linkTo ? "a" : "div",
    { class: "step", href: linkTo?.(step.id === chosen ? "" : step.id), "data-key": step.id, "aria-current": step.id === chosen || undefined },
    stepSign(step, driven),
    h("span", "",
      h("span", "step-goal", h("b", "", step.id), " ", inline(step.goal)),
      h("span", "tags", [...step.capabilities ?? [t("reads only")], step.edits_tests && t("edits tests"), step.execution_mode === "MOA" && "MoA"]
        .map((tag) => tag && h("span", "tag", tag))),
      checkLines(step.checks ?? [], details[step.id]?.checks ?? []))));
  return [
    steps?.length ? [h("p", "muted", inline(summary ?? "")), h("ol", "steps", steps.map(row))] : empty(t("There is no plan yet.")),
    final.length > 0 && [h("h3", "", t("Final checks")), checkLines(final, state.check_results?.filter(({ source }) => source !== "step") ?? [])],
    bounds(t("Why nothing is checked"), unchecked ? [unchecked] : []),
    bounds(t("Constraints"), state.user_hard_constraints),
    bounds(t("Only these paths may change"), state.only),
    bounds(t("Protected paths"), state.protect),
  ];
}
