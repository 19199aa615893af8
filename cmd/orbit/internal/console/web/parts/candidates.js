// A Mixture of Agents: each candidate's proposal and trial, side by side.

import { h } from "../lib/dom.js";
import { compact, dollars, routeName } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { badge, empty, notice, prose } from "../lib/widgets.js";
import { t, term } from "../lib/words.js";
import { checkRow } from "./checks.js";
import { diff } from "./diff.js";

/** @import {Candidate, Contest, Outline} from "../lib/types.js" */

/** @param {Outline} outline @param {string} chosen @returns {[string, Contest][]} */
export const contests = (outline, chosen) =>
  Object.entries(outline.steps).flatMap(([id, { moa }]) => moa && (!chosen || id === chosen) ? [[id, moa]] : []);

/** @param {Candidate} candidate @param {boolean} won */
function verdict({ ok, checks = [] }, won) {
  if (won) return badge("good", icon("flag"), t("Winner"));
  if (!ok) return badge("bad", t("Unusable"));
  if (checks.length === 0) return badge("quiet", t("Not tried"));
  return checks.every(({ passed }) => passed) ? badge("quiet", t("Passed its trial")) : badge("bad", t("Failed its trial"));
}

/** The diff shows a candidate's files, so its pitch leaves them out, even one that was cut short. @param {Candidate} candidate */
const pitch = ({ summary, diff: patch }) => patch ? summary.replace(/^(`{3,})[^`\n]*file=.*\n[^]*?(^\1$|(?![^]))/gm, "") : summary;

/** @param {string} step @param {Candidate} candidate @param {boolean} won */
function column(step, candidate, won) {
  const { index, usage } = candidate;
  return h("article", won ? "candidate won" : "candidate",
    h("header", "", h("h4", "", term(`candidate ${index}`)), verdict(candidate, won), h("code", "", routeName(candidate)),
      usage && h("small", "", t("{0} tokens", compact(usage.total_tokens)), usage.cost_usd !== undefined && ` · ${dollars(usage.cost_usd)}`)),
    prose(candidate.error || pitch(candidate)),
    h("div", "", diff(candidate.diff ?? "")),
    h("div", "", candidate.checks?.map((check) => checkRow(check.command, check, `${step} ${index}`))));
}

/** @param {[string, Contest][]} all */
export function candidates(all) {
  if (all.length === 0) return empty(t("No candidates competed here."));
  return all.map(([step, contest]) => [
    h("h3", "", t("Step {0}", step)),
    contest.last_error && notice("bad", "warn", t("No candidate was promoted"), prose(contest.last_error)),
    contest.judge_summary && notice("quiet", "flag", t("The Judge's verdict"), prose(contest.judge_summary.replace(/^WINNER_CANDIDATE_INDEX:.*$/gm, ""))),
    contest.candidates?.length
      ? h("div", "candidates", contest.candidates.map((each) => column(step, each, each.index === contest.winning_candidate)))
      : empty(t("Asking the candidates")),
  ]);
}
