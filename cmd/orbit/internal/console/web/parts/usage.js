// Tokens, cache hits and cost, by role.

import { h } from "../lib/dom.js";
import { compact, dollars, hitRate, percent, whole } from "../lib/format.js";
import { empty, table } from "../lib/widgets.js";
import { t, term } from "../lib/words.js";

/** @import {Child} from "../lib/dom.js" */
/** @import {Spend, Usage} from "../lib/types.js" */

const order = ["commander", "executor", "watchdog", "candidate", "judge"];

/**
 * @param {string} title
 * @param {[string, Spend][]} roles
 * @param {(spend: Spend) => Record<string, number>} parts the length of each series in a role's bar
 * @param {(spend: Spend) => string} label
 * @param {{scale?: number, legend?: Child}} options the scale is that of the longest bar, unless given
 */
function chart(title, roles, parts, label, { scale, legend } = {}) {
  const longest = scale ?? Math.max(...roles.map(([, spend]) => Object.values(parts(spend)).reduce((a, b) => a + b)));
  return h("figure", "chart", h("figcaption", "", h("h3", "", title), legend), roles.map(([role, spend]) => [
    h("span", "", term(role)),
    h("span", "bar", Object.entries(parts(spend)).map(([series, value]) => value > 0 && h("i", { class: series, "--share": value / longest }))),
    h("b", "", label(spend)),
  ]));
}

/** @param {Usage|undefined} usage */
export function usageCharts(usage) {
  if (!usage?.calls) return empty(t("No model has been called yet."));
  const roles = Object.entries(usage.by_role).sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
  const series = { fresh: t("Fresh input"), cached: t("Cached input"), written: t("Output") };
  const legend = Object.entries(series).map(([name, label]) => h("span", "legend", h("i", name), label));
  const row = (/** @type {Child} */ name, /** @type {Spend} */ spend) =>
    [name, ...[spend.calls, spend.input_tokens, spend.cache_read_tokens, spend.output_tokens].map(whole), dollars(spend.cost_usd)];
  return [
    chart(t("Tokens"), roles, (s) => ({ fresh: s.input_tokens, cached: s.cache_read_tokens, written: s.output_tokens }), (s) => compact(s.total_tokens), { legend }),
    chart(t("Cache hits"), roles, (s) => ({ cached: hitRate(s) }), (s) => percent(hitRate(s)), { scale: 1 }),
    roles.some(([, spend]) => spend.cost_usd !== undefined)
      ? chart(t("Cost"), roles, (s) => ({ cost: s.cost_usd ?? 0 }), (s) => dollars(s.cost_usd))
      : h("p", "muted", t("Cost needs a price for each route, under prices in the settings file.")),
    table([t("Role"), t("Model calls"), ...Object.values(series), t("Cost")], [...roles.map(([role, spend]) => row(term(role), spend)), row(h("b", "", t("Total")), usage)], 1),
    usage.estimated_calls ? h("p", "muted", t("The provider reported no usage for {0} of the calls, so their tokens are estimates.", usage.estimated_calls)) : null,
  ];
}
