// A workspace's runs, and the form that starts one.

import { h, live } from "../lib/dom.js";
import { compact, date, dollars } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { link } from "../lib/place.js";
import { badge, card, empty, entered, field, form, notice } from "../lib/widgets.js";
import { t } from "../lib/words.js";
import { isClosed, phaseBadge } from "../parts/standing.js";

/** @import {Api} from "../lib/api.js" */
/** @import {Listed, View, Workspace} from "../lib/types.js" */

/** @param {Api} api */
function startForm(api) {
  const draft = `goal ${api.workspace}`;
  const submit = async (/** @type {HTMLFormElement} */ source) => {
    const lines = (/** @type {string} */ name) => entered(source, name).split("\n").map((line) => line.trim()).filter(Boolean);
    const number = (/** @type {string} */ name) => Number(entered(source, name)) || undefined;
    const result = await api.act(["runs"], {
      goal: entered(source, "goal"), checks: lines("checks"), user_hard_constraints: lines("constraints"), only: lines("only"), protect: lines("protect"),
      max_loops: number("loops"), max_calls: number("calls"), max_tokens: number("tokens"), max_cost_usd: number("cost"), approve_plan: entered(source, "approve") !== "",
    });
    sessionStorage.removeItem(draft);
    location.assign(link({ workspace: api.workspace, run: result.run_id }));
  };
  const list = (/** @type {string} */ name, /** @type {string} */ placeholder) => h("textarea", { name, rows: 1, placeholder, class: "code", spellcheck: "false" });
  const count = (/** @type {string} */ name, /** @type {string} */ placeholder, more = {}) => h("input", { name, type: "number", min: 1, placeholder, ...more });
  const goal = h("textarea", { name: "goal", rows: 3, required: true, placeholder: t("What should be true when the run is done?"), oninput: () => sessionStorage.setItem(draft, goal.value) });
  goal.value = sessionStorage.getItem(draft) ?? "";
  return form("start", submit,
    field(t("Goal"), goal),
    field(t("Checks"), list("checks", "go test ./..."), t("One command a line. The run succeeds only if each exits 0.")),
    h("details", "", h("summary", "", t("Limits and scope")), h("div", "stack",
      field(t("Constraints"), h("textarea", { name: "constraints", rows: 1 }), t("One a line. Every role gets them word for word.")),
      h("div", "fields wide", field(t("Only these paths may change"), list("only", "src/**")), field(t("Protected paths"), list("protect", "migrations/**"))),
      h("div", "fields",
        field(t("Loops in all"), count("loops", t("Follows the plan"), { max: 10 })), field(t("Most model calls"), count("calls", "1000")),
        field(t("Most tokens"), count("tokens", t("No cap"))), field(t("Most US dollars"), count("cost", t("No cap"), { min: 0, step: "any" }))))),
    h("div", "buttons spread",
      h("label", "toggle", h("input", { type: "checkbox", name: "approve" }), t("Let me approve the plan first")),
      h("button", "primary", icon("play"), t("Start run"))));
}

/** @param {Listed} run @param {boolean} driven */
function runRow(run, driven) {
  return h("li", "", h("a", { href: link({ run: run.run_id }), "data-key": run.run_id },
    h("span", "title", run.goal || run.problem),
    run.problem ? badge("bad", icon("warn"), t("Damaged")) : phaseBadge(run, driven),
    h("small", "", [date(run.started_at), run.usage && t("{0} tokens", compact(run.usage.total_tokens)), run.usage?.cost_usd && dollars(run.usage.cost_usd)].filter(Boolean).join(" · "))));
}

/** @param {Workspace} workspace @param {string} chosen */
function workspaceRow({ name, dir, phase, verified, undone, driver_alive: driven, problem }, chosen) {
  const standing = problem ? badge("bad", icon("warn"), t("Damaged")) : phase && phaseBadge({ phase, verified, undone }, driven);
  return h("li", "", h("a", { href: link({ workspace: name }), title: dir, "data-key": name, "aria-current": name === chosen || undefined }, h("span", "title", name), standing));
}

/** @param {Workspace} workspace */
function obstacle({ problem, phase, run_id: run }) {
  if (problem) return notice("bad", "warn", t("The workspace's state cannot be read"), h("p", "", problem));
  return phase && !isClosed(phase) && notice(phase === "NEEDS_USER" ? "warn" : "busy", phase === "NEEDS_USER" ? "ask" : "play",
    phase === "NEEDS_USER" ? t("A run is waiting for you") : t("A run is open"),
    h("p", "", t("A workspace has one run at a time."), " ", h("a", { href: link({ run }), "data-key": "open" }, t("Go to the run"))));
}

/** @param {Api} api @returns {Promise<View>} */
export async function homePage(api) {
  const past = h("div"), others = h("ul", "rows"), open = h("div"), unready = h("div");
  const drawRuns = live(past, (/** @type {Listed[]} */ runs, /** @type {Workspace} */ { run_id: latest, driver_alive: driven }) => runs.length === 0
    ? empty(t("No run yet. Give Orbit a goal, and a check that proves it."))
    : h("ul", "rows", runs.map((run) => runRow(run, driven && run.run_id === latest))));
  const drawOthers = live(others, (/** @type {Workspace[]} */ all) => all.map((each) => workspaceRow(each, api.workspace)));
  const drawOpen = live(open, obstacle);
  const drawUnready = live(unready, (/** @type {string} */ words) => words && notice("warn", "warn", t("No run can start yet"),
    h("p", "", words), h("p", "", h("a", { href: link({ page: "system", tab: "models" }) }, t("Choose models")))));

  async function refresh() {
    /** @type {[{runs: Listed[]}, {workspaces: Workspace[]}]} */
    const [{ runs }, { workspaces }] = await Promise.all([api.get(["runs"]), api.get(["workspaces"])]);
    const own = workspaces.find(({ name }) => name === api.workspace) ?? workspaces[0];
    drawRuns(runs, own);
    drawOthers(workspaces);
    drawOpen(own);
    return { dir: own.dir, several: workspaces.length > 1 };
  }
  const { dir, several } = await refresh();
  api.get(["system"]).then(({ problem }) => drawUnready(problem), ({ message }) => drawUnready(message));
  // The frame says so when the server is out of reach.
  api.every(2000, () => document.hidden || refresh().catch(() => {}));

  return {
    element: h("div", "page",
      h("header", "heading", h("div", "", h("h1", "", t("Runs")), h("p", "meta", h("code", "", dir)))),
      unready, open,
      h("div", "halves",
        card(t("New run"), startForm(api)),
        h("div", "stack", several && card(t("Workspaces"), others), card(t("History"), past)))),
  };
}
