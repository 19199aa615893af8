// What the replay studio can prove about a trace.

import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { card, entered, form, load, notice } from "../lib/widgets.js";
import { t, term } from "../lib/words.js";

/** @import {Api} from "../lib/api.js" */
/** @import {Child} from "../lib/dom.js" */

/** @param {boolean} ok @param {string} title @param {...Child} content */
const verdict = (ok, title, ...content) => notice(ok ? "good" : "bad", ok ? "proof" : "warn", title, content);

/** @param {{stream: string, index: number, detail: string}} point */
const where = ({ stream, index, detail }) => [stream && h("p", "", h("code", "", `${stream} #${index}`)), h("p", "", detail)];

/** @param {Api} api @param {string} run */
export function replayCard(api, run) {
  const outcome = h("div", { role: "status" });
  const verify = async () => {
    const { ok, calls, phase, drift, message } = await api.get(["runs", run, "replay"]);
    fill(outcome, ok
      ? verdict(true, t("The replay matches"), h("p", "", t("{0} calls were served from the trace, and it ended in: {1}", calls, term(phase ?? ""))))
      : verdict(false, t("The replay does not match"), drift ? where(drift) : h("p", "", message)));
  };
  return card(t("Verify"), h("p", "muted", t("Rerun the control flow from the trace alone. No model is called, and nothing is executed.")),
    form("verify", verify, h("div", "buttons", h("button", "", icon("play"), t("Verify by replay")))), outcome);
}

/** @param {Api} api @param {string} run @param {boolean} driven */
export function auditCard(api, run, driven) {
  const audit = async () => {
    const { ok, records, seals, seals_checked: signed, broken_at: broken, head, detail } = await api.get(["runs", run, "audit"]);
    if (!ok && driven && !broken) return notice("busy", "play", t("Not sealed yet"), h("p", "", t("The run is still going. Its driver seals the trace when it ends or pauses.")));
    if (!ok) return verdict(false, t("The audit failed"), h("p", "", detail));
    return notice(signed ? "good" : "warn", "proof", signed ? t("The chain and its seals are intact") : t("The chain is intact, but there is no key for its seals"),
      h("p", "", t("Records: {0} · Seals: {1}", records, seals)), h("p", "", h("code", { title: head }, `sha256 ${head.slice(0, 16)}…`)));
  };
  return card(t("Audit"), h("p", "muted", t("Each record holds the hash of the one before, and each drive ends with a signed seal.")), load(h("div", "audit"), audit()));
}

/**
 * @param {Api} api @param {string} run
 * @param {HTMLElement[]} others an option for each other run
 * @param {(other: string, own: number, theirs: number) => void} showPair shows the records at which the traces part
 */
export function compareCard(api, run, others, showPair) {
  const outcome = h("div", { role: "status" });
  const compare = async (/** @type {HTMLFormElement} */ source) => {
    const other = entered(source, "other");
    const { ok, difference, message } = await api.get(["runs", run, "diff", other]);
    fill(outcome, ok ? verdict(true, t("The traces are the same")) : notice("quiet", "flag", t("The traces differ"), difference ? where(difference) : h("p", "", message)));
    showPair(other, difference?.seq_a ?? 0, difference?.seq_b ?? 0);
  };
  return card(t("Compare"), h("p", "muted", others.length > 0 ? t("Find the first point at which another run's trace parts from this one.") : t("There is no other run to compare with.")),
    others.length > 0 && form("compare", compare, h("select", { name: "other", "aria-label": t("The other run") }, others), h("button", "", t("Compare"))), outcome);
}
