// How a run stands, in a word and in figures.

import { h } from "../lib/dom.js";
import { compact, dollars, duration, hitRate, percent, whole } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { badge } from "../lib/widgets.js";
import { t, term } from "../lib/words.js";

/** @import {Phase, Run} from "../lib/types.js" */

/** @param {Phase} phase */
export const isClosed = (phase) => ["SUCCESS", "BUDGET_EXHAUSTED", "STOPPED"].includes(phase);

/** @param {{phase: Phase, verified?: boolean, undone?: boolean}} run @param {boolean} driven */
export function phaseBadge({ phase, verified, undone }, driven) {
  if (undone) return badge("quiet", icon("undo"), t("Undone"));
  switch (phase) {
    case "SUCCESS": return verified ? badge("good", icon("proof"), t("Verified")) : badge("warn", icon("pass"), t("Not verified"));
    case "NEEDS_USER": return badge("warn", icon("ask"), term(phase));
    case "BUDGET_EXHAUSTED": return badge("bad", icon("warn"), term(phase));
    case "STOPPED": return badge("quiet", icon("stop"), term(phase));
    default: return driven ? badge("busy", icon("spin"), term(phase)) : badge("bad", icon("hold"), t("Interrupted"));
  }
}

/** @param {string} label @param {number|undefined} value @param {(n: number) => string} format @param {number} [limit] */
function figure(label, value, format, limit) {
  const share = Math.min((value ?? 0) / (limit ?? 1), 1);
  return h("div", "", h("dt", "", label), h("dd", "", value === undefined ? dollars(value) : format(value), limit ? [
    h("small", "", ` / ${format(limit)}`), h("span", { class: share < 0.9 ? "gauge" : "gauge warn", "--share": share }),
  ] : null));
}

/** @param {Run} run */
export function figures({ state, result, outline }) {
  const { usage } = result, { limits } = state;
  const until = result.driver_alive ? Date.now() : Date.parse(outline.turns.at(-1)?.at ?? "");
  return [
    figure(t("Loops"), state.loop.used, whole, state.loop.max),
    figure(t("Model calls"), usage?.calls, whole, limits?.max_calls),
    figure(t("Tokens"), usage?.total_tokens, compact, limits?.max_tokens),
    figure(t("Cache hits"), usage && hitRate(usage), percent),
    figure(t("Cost"), usage?.cost_usd, dollars, limits?.max_cost_usd),
    figure(t("Elapsed"), until - Date.parse(outline.turns[0]?.at), duration),
  ];
}
