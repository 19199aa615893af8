// One line of a transcript.

import { fill, h } from "../lib/dom.js";
import { clock, lapse } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { inline, output, prose } from "../lib/widgets.js";
import { milestone, t, term } from "../lib/words.js";

/** @import {Child} from "../lib/dom.js" */
/** @import {Icon} from "../lib/icons.js" */
/** @import {RunEvent} from "../lib/types.js" */

/** @param {RunEvent} event */
export function speaker({ role = "", stream = "" }) {
  return h("b", { class: "role", "data-role": role }, term(role), role === "candidate" && ` ${stream.split("/")[2]}`);
}

/** A long transcript stays light, because a body is built only when it is opened. @param {Child} summary @param {() => Child} body */
function fold(summary, body, open = false) {
  const content = h("div", "", open && body());
  return h("details", { open, ontoggle: () => content.firstChild || fill(content, body()) }, h("summary", "", h("span", "", summary)), content);
}

/** Arguments that were cut short, or that the model got wrong, are not JSON. @param {string} json @returns {Record<string, unknown>} */
function parsed(json) {
  try {
    return { ...JSON.parse(json) };
  } catch {
    return { "": json };
  }
}

/** @param {{name: string, arguments: string}} call @param {boolean} open */
function toolCall(call, open) {
  const given = parsed(call.arguments), decides = call.name.startsWith("submit_");
  const all = () => h("dl", "arguments", Object.entries(given).map(([name, value]) =>
    [h("dt", "", name), h("dd", "", output(typeof value === "string" ? value : JSON.stringify(value, null, 2)))]));
  const words = given.question ?? given.reason;
  return h("div", decides ? "" : "minor",
    fold([h("code", "", call.name), decides && typeof given.decision === "string" && h("span", "tag", given.decision)], all, open),
    decides && typeof words === "string" && prose(words));
}

/** @param {RunEvent} event @param {boolean} open @returns {{sign: Icon, body: Child, minor?: boolean}|undefined} */
function describe(event, open) {
  const { title = "", text = "", failed, reasoning, calls = [] } = event;
  const printed = () => output(text || t("No output."));
  switch (event.kind) {
    case "drive":
      return { sign: "play", minor: true, body: h("span", "muted", t("A driver took up the run")) };
    case "progress": {
      const heading = h("b", "", inline(milestone(title)));
      return { sign: "flag", body: text ? fold(heading, printed, open) : heading };
    }
    case "prompt":
      return { sign: "file", minor: true, body: fold([speaker(event), h("span", "muted", t("Prompt for {0}", title))], printed, open) };
    case "reply":
      return {
        sign: "say", minor: !text && !calls.some(({ name }) => name.startsWith("submit_")),
        body: [speaker(event), reasoning && h("div", "minor", fold(h("span", "muted", t("Reasoning")), () => prose(reasoning), open)),
          text && prose(text), calls.map((call) => toolCall(call, open))],
      };
    case "told":
      return { sign: "say", body: [h("b", "role", title === "note" ? t("Your note") : t("Orbit to {0}", term(event.role ?? ""))), prose(text)] };
    case "tool":
      return { sign: "tool", body: fold([speaker(event), h("code", "", title)], printed, open) };
    case "check":
      return { sign: failed ? "fail" : "pass", body: fold([h("b", "role", failed ? t("Check failed") : t("Check passed")), h("code", "", title)], printed, open) };
    case "warning":
      return { sign: "warn", body: title };
  }
}

/** Events that only say that something has begun have no row. @param {RunEvent} event */
export function eventRow(event, open = false) {
  const described = describe(event, open);
  return described && h("li", { class: ["event", event.kind, event.failed && "failed", described.minor && "minor"].filter(Boolean).join(" "), "data-seq": event.seq },
    h("time", "", clock(event.at)),
    h("span", "sign", icon(described.sign, event.failed ? t("Failed") : undefined)),
    h("div", "", described.body),
    h("small", "", (event.kind === "reply" || event.kind === "tool") && event.ms ? lapse(event.ms) : null));
}
