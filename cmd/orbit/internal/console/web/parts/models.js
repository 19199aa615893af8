// Which model plays each role, what that costs, and the form that changes it.

import { h } from "../lib/dom.js";
import { dollars, routeName, unknown } from "../lib/format.js";
import { card, entered, field, form, notice, table, toast } from "../lib/widgets.js";
import { t, term } from "../lib/words.js";

/** @import {Api} from "../lib/api.js" */
/** @import {Agent, Route} from "../lib/types.js" */
/** @typedef {{file: string, routes: Record<string, Route>, problems: Record<string, string>, providers: string[]}} Settings */

const roles = ["commander", "executor", "watchdog"];

/** @param {Agent[]} agents */
export function agentsCard(agents) {
  /** @type {Record<string, string>} */
  const jobs = {
    commander: t("Plans, and reviews each step"), executor: t("Carries out a step"), watchdog: t("Looks into stalls and loops"),
    candidate: t("Proposes a change"), judge: t("Picks among the proposals"),
  };
  return card(t("Agents"), table([t("Role"), t("Route"), t("Effort"), t("Job")], agents.map(({ name, route }) =>
    [h("b", "", term(name)), h("code", "", routeName(route)), route.reasoningEffort ?? unknown, jobs[name.split(" ")[0]]])));
}

/** @param {Agent[]} agents */
export function costCard(agents) {
  const routes = [...Map.groupBy(agents.filter(({ route }) => route.model), ({ route }) => routeName(route))];
  const dearest = Math.max(...agents.map(({ price }) => price?.output ?? 0));
  const rows = routes.sort(([, [a]], [, [b]]) => (b.price?.output ?? -1) - (a.price?.output ?? -1)).map(([name, users]) => {
    const { price } = users[0];
    return [
      h("code", "", name), users.map((user) => term(user.name)).join(", "), dollars(price?.input), dollars(price?.cacheHit ?? price?.input),
      [dollars(price?.output), price && dearest > 0 && h("span", { class: "gauge", "--share": price.output / dearest })],
    ];
  });
  return card(t("Cost routes"), h("p", "muted", t("US dollars a million tokens, from prices in the settings file.")),
    table([t("Route"), t("Used by"), t("Fresh input"), t("Cached input"), t("Output")], rows, 2));
}

/** @param {Api} api @param {Settings} settings @param {() => void} saved */
export function settingsCard(api, { file, routes, problems, providers }, saved) {
  const submit = async (/** @type {HTMLFormElement} */ source) => {
    const route = (/** @type {string} */ role) =>
      ({ provider: entered(source, `${role}-provider`), model: entered(source, `${role}-model`), reasoningEffort: entered(source, `${role}-effort`) });
    const chosen = Object.fromEntries(roles.map((role) => [role, route(role)]));
    /** @type {Settings} */
    const now = await api.send(["settings"], { routes: chosen }, "PUT");
    const outranked = roles.some((role) => routeName(now.routes[role]) !== routeName(chosen[role]));
    toast(outranked ? t("Saved, but the server's environment outranks the file.") : t("Saved. The next run takes these models."));
    saved();
  };
  /** @param {string} name @param {string|undefined} value */
  const input = (name, value, more = {}) => h("input", { name, value, "data-key": name, autocomplete: "off", spellcheck: "false", ...more });
  const choices = (/** @type {string} */ id, /** @type {string[]} */ values) => h("datalist", { id }, values.map((value) => h("option", { value })));
  return card(t("Models for the next run"),
    problems.file && notice("bad", "warn", t("The settings cannot be read"), h("p", "", problems.file)),
    form("models", submit,
      roles.map((role) => h("fieldset", "", h("legend", "", term(role)), h("div", "fields",
        field(t("Provider"), input(`${role}-provider`, routes[role].provider, { list: "providers", required: true })),
        field(t("Model"), input(`${role}-model`, routes[role].model, { required: true })),
        field(t("Effort"), input(`${role}-effort`, routes[role].reasoningEffort, { list: "efforts", placeholder: t("The provider's default") }))),
      problems[role] && h("p", "warning", problems[role]))),
      choices("providers", [...new Set([...roles.map((role) => routes[role].provider), ...providers])].filter(Boolean)), choices("efforts", ["low", "medium", "high"]),
      h("div", "buttons spread", h("small", "", t("These are kept in {0}. Keys and endpoints are set only there.", file)), h("button", { class: "primary", "data-key": "save" }, t("Save")))));
}
