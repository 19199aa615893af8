// What a person can do to a run: answer, note, resume, stop and undo.

import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { confirm, entered, field, form, notice, prose, toast } from "../lib/widgets.js";
import { counted, t } from "../lib/words.js";
import { plan } from "./plan.js";

/** @import {Api} from "../lib/api.js" */
/** @import {Child} from "../lib/dom.js" */
/** @import {Run, State} from "../lib/types.js" */

/** @param {Api} api @param {State} state @param {string} verb @param {...Child} fields */
function resumeForm(api, state, verb, ...fields) {
  const submit = (/** @type {HTMLFormElement} */ source) => {
    const number = (/** @type {string} */ name) => Number(entered(source, name)) || undefined;
    return api.act(["controller"], {
      action: "resume", run_id: state.run_id, wait_seconds: 0, goal: entered(source, "reply"),
      max_loops: number("loops"), max_calls: number("calls"), max_tokens: number("tokens"), max_cost_usd: number("cost"),
    });
  };
  return form("resume", submit, fields, h("div", "buttons", h("button", "primary", verb)));
}

/** @param {string} label @param {boolean} required */
const replyField = (label, required) => field(label, h("textarea", { name: "reply", rows: 2, required }));

/** @param {State} state @param {number} [value] */
const loopsField = ({ loop }, value) =>
  h("div", "fields", field(t("Loops in all"), h("input", { name: "loops", type: "number", min: Math.max(loop.used, 1), max: 10, value, placeholder: loop.max })));

/** @param {State} state */
function capFields({ limits = {} }) {
  /** @param {string} name @param {string} label @param {number|undefined} now */
  const cap = (name, label, now) => now ? field(label, h("input", { name, type: "number", min: 0, step: name === "cost" ? "any" : 1, placeholder: now })) : null;
  return h("div", "fields", cap("calls", t("Most model calls"), limits.max_calls), cap("tokens", t("Most tokens"), limits.max_tokens), cap("cost", t("Most US dollars"), limits.max_cost_usd));
}

/** @param {Api} api @param {State} state */
function approval(api, state) {
  const element = resumeForm(api, state, t("Approve the plan"), replyField(t("Or say what to change"), false));
  element.addEventListener("input", () => fill(/** @type {Element} */ (element.querySelector("button")), entered(element, "reply") ? t("Plan again") : t("Approve the plan")));
  return notice("warn", "ask", t("The plan waits for your approval"), h("p", "", t("Nothing has changed yet. The plan lists each step's capabilities and checks.")),
    h("div", "card", plan(state, {})), element);
}

/** @param {State} state @param {string} answer */
function success(state, answer) {
  const { changed_tests: tests = [], replaced_checks: replaced = [] } = state;
  return notice(state.verified ? "good" : "warn", state.verified ? "proof" : "warn",
    state.verified ? t("Done, and proven by its checks") : t("Done, but no check proves it"), prose(answer),
    tests.length > 0 && h("p", "muted", t("Tests or their runners were changed: {0}", tests.join(", "))),
    replaced.length > 0 && h("p", "muted", t("The Commander replaced these checks: {0}", replaced.map(({ command }) => command).join("; "))));
}

/** How the run ended, or what it needs in order to go on. @param {Api} api @param {Run} run */
export function attention(api, { state, result, current }) {
  const reason = state.last_error && prose(state.last_error);
  if (state.undone) return notice("quiet", "undo", t("The run's changes were taken back"), state.changed_files?.length ? h("p", "", t("Still changed: {0}", state.changed_files.join(", "))) : null);
  switch (state.phase) {
    case "SUCCESS": return success(state, result.final_output?.text ?? "");
    case "STOPPED": return null;
    case "BUDGET_EXHAUSTED":
      return notice("bad", "warn", t("The run has used all of its loops"), reason,
        current && state.loop.used < 10 && resumeForm(api, state, t("Resume"), loopsField(state, Math.min(state.loop.used + 3, 10))));
  }
  if (!current || result.driver_alive && state.phase !== "NEEDS_USER") return null;
  if (state.phase !== "NEEDS_USER") return notice("bad", "hold", t("Nothing is driving this run"), reason, resumeForm(api, state, t("Resume")));
  switch (state.pause?.kind) {
    case "approval": return approval(api, state);
    case "obstacle":
      return notice("warn", "hold", t("The run is paused"), reason, resumeForm(api, state, t("Resume"), state.last_error?.startsWith("ORBIT_SPEND_LIMIT") && capFields(state)));
    case "limit":
      return notice("warn", "hold", t("The run has reached a limit"), reason, resumeForm(api, state, t("Allow one more try"), replyField(t("Your advice"), true), loopsField(state)));
    default:
      return notice("warn", "ask", t("The run has a question"), reason, resumeForm(api, state, t("Answer"), replyField(t("Your answer"), true)));
  }
}

/** @param {Api} api @param {string} run */
export function noteForm(api, run) {
  const submit = async (/** @type {HTMLFormElement} */ source) => {
    await api.act(["runs", run, "note"], { text: entered(source, "text") });
    source.reset();
    toast(t("The Executor gets your note at its next turn."));
  };
  const label = t("Leave the Executor a note");
  return form("note", submit, h("input", { name: "text", required: true, autocomplete: "off", placeholder: label, "aria-label": label }), h("button", "", t("Send")));
}

/** @param {Api} api @param {string} run */
export function stopButton(api, run) {
  const ask = () => confirm(t("Stop this run?"), t("Stop"), () => api.act(["controller"], { action: "stop", run_id: run }),
    h("p", "", t("Its commands end, and it cannot be resumed. Its changes stay until you undo them.")));
  return h("button", { "data-key": "stop", onclick: ask }, icon("stop"), t("Stop"));
}

/** @param {string[]} names */
const fileList = (names) => h("ul", { class: "files", tabindex: 0 }, names.map((name) => h("li", "", h("code", "", name))));

/** @param {Api} api @param {string} run @param {string[]} files @param {string} step "" for the whole run */
export function undoButton(api, run, files, step) {
  const label = step ? t("Undo from {0}", step) : t("Undo");
  function ask() {
    const conflict = h("div");
    const undo = async (/** @type {HTMLFormElement} */ source) => {
      const force = entered(source, "force") !== "";
      const undone = await api.send(["runs", run, "undo"], { step, force });
      if (undone.ok) {
        toast(counted(undone.files.length, "{0} file was taken back.", "{0} files were taken back."));
        if (undone.message) toast(undone.message, true);
        if (undone.not_covered) toast(t("No checkpoint covers these, so they stay as they are: {0}", undone.not_covered.join(", ")), true);
        if (force) toast(t("Your versions are kept in {0}", undone.displaced), true);
      } else {
        fill(conflict, notice("warn", "warn", t("You have edited these since, so nothing was undone"), fileList(undone.conflicts),
          h("label", "toggle", h("input", { type: "checkbox", name: "force", required: true }), t("Undo them too. Orbit keeps a copy of my versions."))));
      }
      return undone.ok;
    };
    confirm(step ? t("Undo step {0} and all after it?", step) : t("Undo this run?"), label, undo,
      h("p", "", t("This closes the run, and touches only files that it changed.")), !step && fileList(files), conflict);
  }
  return h("button", { "data-key": "undo", onclick: ask }, icon("undo"), label);
}
