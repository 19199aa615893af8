// What the next run would be made of, and whether it could start.

import { fill, h } from "../lib/dom.js";
import { unknown } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { link } from "../lib/place.js";
import { badge, card, form, load, notice, table, tabs } from "../lib/widgets.js";
import { t, term } from "../lib/words.js";
import { impactGraph, nodeName } from "../parts/graph.js";
import { agentsCard, costCard, settingsCard } from "../parts/models.js";

/** @import {Api} from "../lib/api.js" */
/** @import {Child} from "../lib/dom.js" */
/** @import {Place, System, View} from "../lib/types.js" */
/** @typedef {{status: string, checks: {name: string, status: "pass"|"warn"|"fail", detail: string}[]}} Report */

/** @param {Report} report */
function findings({ status, checks }) {
  const meaning = { pass: t("Passed"), warn: t("Warning"), fail: t("Failed") };
  return [
    status === "fail" ? notice("bad", "warn", t("No run can start yet")) : notice(status === "pass" ? "good" : "warn", "proof", status === "pass" ? t("Ready to run") : t("Ready to run, with warnings")),
    h("ul", "findings", checks.map((check) => h("li", "", icon(check.status, meaning[check.status]), h("b", "", check.name), h("span", "", check.detail)))),
  ];
}

/** @param {Api} api */
async function doctor(api) {
  const examine = (/** @type {boolean} */ probe) => api.send(["doctor"], { probe }).then(findings);
  const report = h("div", { class: "stack", role: "status" }, await examine(false));
  return card(t("Doctor"), report, form("probe", async () => fill(report, await examine(true)), h("div", "buttons spread",
    h("small", "", t("A probe makes a real tool call on each route, which spends a few tokens, and starts each adapter.")), h("button", "", t("Probe the models")))));
}

/** @param {System} system */
function units({ units: all, graph, governance, ledger }) {
  const usersOf = (/** @type {System["units"][0]} */ unit) => graph.nodes.find(({ kind, name }) => kind === unit.kind && name === unit.name)?.impact ?? [];
  const outcomes = { settled: t("Settled"), failed: t("Failed"), refused: t("Refused"), orphan: t("Orphaned") };
  return [
    card(t("Channels, plugins and adapters"),
      h("p", "muted", t("Governance: {0}. An adapter that keeps failing trips, and is shown as the latest run left it.", governance)),
      table([t("Name"), t("State"), t("Kind"), t("Domain"), t("Used by")], all.map((unit) => [
        h("code", "", unit.name), unit.trip === "TRIPPED" ? badge("bad", icon("warn"), t("Tripped")) : badge("good", t("Normal")),
        term(unit.kind), unit.domain, usersOf(unit).map(nodeName).join(", ") || unknown,
      ]))),
    ledger?.accounts?.length ? card(t("Adapter calls of the latest run"), table([t("From"), t("To"), ...Object.values(outcomes)],
      ledger.accounts.map(({ source, target, states }) => [source, target, ...Object.keys(outcomes).map((name) => states[name] ?? 0)]), 2)) : null,
  ];
}

/** @param {Place} first @param {Api} api @returns {View} */
export function systemPage(first, api) {
  const bar = h("nav", { class: "tabs", "aria-label": t("Views of the system") }), body = h("div", "stack");
  /** @type {string|undefined} */
  let shown;

  /** @returns {Promise<Child>} */
  async function models() {
    // The form is most needed when the rest cannot be worked out.
    const [settings, system] = await Promise.all([api.get(["settings"]), api.get(["system"]).catch(() => null)]);
    return [settingsCard(api, settings, () => load(body, models())), system && !system.problem && [agentsCard(system.agents), costCard(system.agents)]];
  }
  const views = [
    { name: "", label: t("Doctor"), draw: () => doctor(api) },
    { name: "models", label: t("Models"), draw: models },
    { name: "channels", label: t("Channels"), draw: () => api.get(["system"]).then(units) },
    { name: "graph", label: t("Impact graph"), draw: () => api.get(["system"]).then(({ graph }) => card(t("Impact graph"), impactGraph(graph.nodes))) },
  ];

  /** @param {Place} place */
  function move({ tab }) {
    if (tab === shown) return;
    shown = tab;
    const view = views.find(({ name }) => name === tab) ?? views[0];
    fill(bar, tabs(views.map((each) => ({ ...each, href: link({ page: "system", tab: each.name }) })), view.name));
    fill(body);
    load(body, view.draw());
  }
  move(first);
  return { element: h("div", "page narrow", h("header", "heading", h("h1", "", t("System"))), bar, body), move };
}
