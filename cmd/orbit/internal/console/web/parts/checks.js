// Checks with the end of their output.

import { h } from "../lib/dom.js";
import { empty, output } from "../lib/widgets.js";
import { t, term } from "../lib/words.js";
import { checkSign, finalChecks } from "./plan.js";

/** @import {Check, Run} from "../lib/types.js" */

/** @param {string} command @param {Check|undefined} result @param {string} group tells it from the same command elsewhere */
export function checkRow(command, result, group) {
  const fresh = result && !result.stale;
  return h("details", { class: "check-row", "data-key": `${group} ${command} ${result?.passed}`, open: fresh && !result.passed },
    h("summary", "", checkSign(result), h("code", "", command), h("small", "", fresh ? `${term(result.source)} · ${t("exit {0}", result.exit_code)}` : t("Not run yet"))),
    output(result?.output || t("No output.")));
}

/** @param {Run} run @param {string} chosen a step, or "" for all */
export function checks({ state, outline }, chosen) {
  /** @param {string} title @param {string[]} commands @param {Check[]} results */
  const group = (title, commands, results) => commands.length === 0 ? [] :
    [h("h3", "", title), commands.map((command) => checkRow(command, results.find((each) => each.command === command), title))];
  const steps = (state.plan.steps ?? []).filter(({ id }) => !chosen || id === chosen);
  const groups = [
    ...steps.flatMap(({ id, checks: commands = [] }) => group(t("Step {0}", id), commands, outline.steps[id]?.checks ?? [])),
    ...chosen ? [] : group(t("Final checks"), finalChecks(state), state.check_results?.filter(({ source }) => source !== "step") ?? []),
  ];
  return groups.length > 0 ? groups : empty(t("There are no checks here."));
}
