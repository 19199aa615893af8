// One run, live.

import { Refusal } from "../lib/api.js";
import { fill, h, live } from "../lib/dom.js";
import { date } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { here, link } from "../lib/place.js";
import { card, empty, inline, load, notice, problem, prose, tabs } from "../lib/widgets.js";
import { t } from "../lib/words.js";
import { candidates, contests } from "../parts/candidates.js";
import { checks } from "../parts/checks.js";
import { diff } from "../parts/diff.js";
import { machine, phasesOf } from "../parts/machine.js";
import { plan } from "../parts/plan.js";
import { figures, isClosed, phaseBadge } from "../parts/standing.js";
import { attention, noteForm, stopButton, undoButton } from "../parts/steering.js";
import { timeline } from "../parts/timeline.js";
import { usageCharts } from "../parts/usage.js";

/** @import {Api} from "../lib/api.js" */
/** @import {Child} from "../lib/dom.js" */
/** @import {Overview, Page, Place, Run, View} from "../lib/types.js" */
/** @typedef {{element: HTMLElement, update: (run: Run) => void, hear?: (page: Page) => void}} Panel */

/** @param {Overview} overview @returns {Run} */
function readable(overview) {
  if (!overview.result.data) throw new Refusal(overview.result.message ?? "");
  return { ...overview, state: overview.result.data };
}

/**
 * A part of the page that is drawn again when what it depends on changes.
 * @param {HTMLElement} element @param {(run: Run) => unknown} dependsOn @param {(run: Run) => Child} draw
 * @returns {Panel}
 */
function part(element, dependsOn, draw) {
  return { element, update: live(element, draw, dependsOn) };
}

/** @param {Api} api @param {string} id @param {string} step @returns {Panel} */
function changes(api, id, step) {
  const element = h("div", "panel");
  let asked = -1;
  const draw = (/** @type {{diff: string, truncated: boolean}} */ { diff: patch, truncated }) => [
    truncated && notice("warn", "warn", t("This is only the start of the diff. orbit changes prints all of it.")),
    patch ? diff(patch, true) : empty(t("No file has changed.")),
  ];
  const refresh = () => load(element, api.get(["runs", id, "changes"], { step }).then(draw));
  return {
    element,
    update({ state }) {
      if (asked === state.state_revision) return;
      asked = state.state_revision;
      if (state.plan.steps?.some(({ id, status }) => id === step && status === "pending")) fill(element, empty(t("No file has changed.")));
      else refresh();
    },
    hear: ({ events }) => events.some(({ kind, title }) => kind === "tool" && /^(write|edit|bash) /.test(title ?? "")) && refresh(),
  };
}

/** @param {Api} api @param {string} id @param {Place} place @returns {Panel} */
function panelFor(api, id, { tab, step }) {
  const element = h("div", "panel");
  switch (tab) {
    case "changes": return changes(api, id, step);
    case "checks": return part(element, (run) => run.state.state_revision, (run) => checks(run, step));
    case "candidates": return part(element, (run) => contests(run.outline, step), (run) => candidates(contests(run.outline, step)));
    case "usage": return part(element, (run) => run.result.usage, (run) => usageCharts(run.result.usage));
    default: return timeline(api, id, step);
  }
}

/** @param {Run} run @param {Place} place */
function tabBar({ state, outline }, place) {
  const tab = (/** @type {string} */ name, /** @type {string} */ label, count = 0) => ({ name, label, count, href: link({ ...place, tab: name }) });
  const all = [
    tab("", place.step ? t("Transcript") : t("Timeline")), tab("changes", t("Changes"), place.step ? 0 : state.changed_files?.length), tab("checks", t("Checks")),
    ...contests(outline, "").length > 0 ? [tab("candidates", t("Candidates"))] : [], tab("usage", t("Usage")),
  ];
  const step = place.tab !== "usage" && state.plan.steps?.find(({ id }) => id === place.step);
  return [
    h("nav", { class: "tabs", "aria-label": t("Views of the run") }, tabs(all, place.tab)),
    step && h("div", "scope", h("div", "", h("b", "", t("Step {0}", step.id)), " ", inline(step.goal), step.why && h("p", "muted", step.why)),
      h("a", { class: "button plain", href: link({ ...place, step: "" }) }, icon("fail"), t("Whole run"))),
  ];
}

/** @param {string} goal */
function goalHeading(goal) {
  const long = goal.length > 160 || goal.includes("\n");
  return [h("h1", "", goal.slice(0, 600)), long && h("details", { "data-key": "goal" }, h("summary", "", t("The whole goal")), prose(goal))];
}

/** @param {Place} place @param {Api} api @returns {Promise<View>} */
export async function runPage(place, api) {
  const [overview, { transitions }] = await Promise.all([api.get(["runs", place.run]), api.get(["machine"])]);
  let run = readable(overview);
  place = here();
  const id = run.state.run_id, failure = h("div"), holder = h("div"), note = noteForm(api, id);
  const steerable = () => run.current && !isClosed(run.state.phase);
  const standing = () => [run.state.state_revision, run.result.driver_alive, run.current, place];

  const parts = {
    goal: part(h("div", "goal"), () => id, ({ state }) => goalHeading(state.goal)),
    meta: part(h("p", { class: "meta", role: "status" }), ({ state, result }) => [state.phase, state.undone, result.driver_alive], ({ state, result, outline }) =>
      [phaseBadge(state, result.driver_alive), outline.turns[0] && h("time", "", date(outline.turns[0].at)), h("code", { title: id }, id.slice(0, 8))]),
    actions: part(h("div", "buttons"), standing, ({ state, result, current }) => [
      steerable() && stopButton(api, id),
      current && !result.driver_alive && !!state.changed_files?.length && undoButton(api, id, state.changed_files, place.step),
      h("a", { class: "button", "data-key": "replay", href: link({ page: "replay", run: id }) }, icon("play"), t("Replay")),
    ]),
    figures: part(h("dl", "figures"), ({ result }) => [standing(), result.usage, result.driver_alive && Date.now()], figures),
    attention: part(h("div", { "aria-live": "polite" }),
      ({ state, result, current }) => [state.phase, state.last_error, state.undone && state.changed_files, current, state.phase === "NEEDS_USER" ? state.state_revision : result.driver_alive],
      (now) => attention(api, now)),
    warnings: part(h("div"), ({ result }) => result.warnings, ({ result }) => result.warnings?.map((words) => h("p", "warning", icon("warn"), h("span", "", words)))),
    machine: part(h("div"), ({ state, outline, result }) => [state.phase, outline.turns.length, result.driver_alive], ({ state, outline, result }) =>
      machine(transitions, [...phasesOf(outline.turns), state.phase], result.driver_alive)),
    plan: part(h("div"), standing, ({ state, outline, result }) =>
      plan(state, { details: outline.steps, driven: result.driver_alive, chosen: place.step, linkTo: (step) => link({ ...place, step }) })),
    tabs: part(h("div"), standing, (now) => tabBar(now, place)),
  };
  let panel = panelFor(api, id, place);
  fill(holder, panel.element);

  const element = h("div", "page run",
    h("header", "heading", h("div", "", parts.meta.element, parts.goal.element), parts.actions.element),
    failure, parts.attention.element, parts.warnings.element, parts.figures.element,
    h("div", "columns",
      h("aside", "", card(t("State machine"), parts.machine.element), card(t("Plan"), parts.plan.element)),
      h("section", "card work", parts.tabs.element, holder, note)));

  function update() {
    for (const each of [...Object.values(parts), panel]) each.update(run);
    note.hidden = !steerable();
    element.dataset.tab = place.tab;
  }
  update();
  api.every(1000, update);
  api.follow(id, run.outline.records, {
    events: (page) => panel.hear?.(page),
    status(next) {
      fill(failure, !next.result.data && problem(new Refusal(next.result.message ?? "")));
      if (next.result.data) run = readable(next);
      update();
    },
    error: ({ message }) => fill(failure, problem(new Refusal(message))),
  });

  return {
    element,
    move(next) {
      if (next.tab === place.tab && next.step === place.step) return;
      panel = panelFor(api, id, place = next);
      fill(holder, panel.element);
      update();
      // On a narrow screen the plan is far from what choosing a step has changed.
      parts.tabs.element.scrollIntoView({ block: "nearest" });
    },
  };
}
