// The impact graph: who depends on what, and what each failure takes down.

import { fill, h, svg } from "../lib/dom.js";
import { t, term } from "../lib/words.js";

/** @import {GraphNode, Named} from "../lib/types.js" */

/** @param {Named} a @param {Named} b */
const same = (a, b) => a.kind === b.kind && a.name === b.name;

/** @param {Named} node */
export const nodeName = ({ kind, name }) => kind === "role" ? term(name) : name;

/** @param {GraphNode[]} nodes */
export function impactGraph(nodes) {
  const ofKind = (/** @type {string[]} */ ...kinds) => kinds.flatMap((kind) => nodes.filter((node) => node.kind === kind));
  const users = ofKind("role", "plugin");
  const needs = (/** @type {GraphNode} */ user, /** @type {Named} */ node) => !!user.depends_on?.some((each) => same(each, node));
  // Placing each node at the mean height of its users keeps lines from crossing.
  const height = (/** @type {GraphNode} */ node) => {
    const rows = users.flatMap((user, i) => needs(user, node) ? [i] : []);
    return rows.reduce((a, b) => a + b, 0) / (rows.length || 1);
  };
  const [providers, units] = [ofKind("provider"), ofKind("channel", "adapter")].map((all) => all.toSorted((a, b) => height(a) - height(b)));
  const drawing = h("div", { class: "graph", "--rows": Math.max(providers.length, users.length, units.length) }), caption = h("p", { class: "caption", role: "status" });

  /** @param {GraphNode} [failed] */
  function draw(failed) {
    const down = (/** @type {Named} */ node) => !!failed?.impact.some((each) => same(each, node));
    const column = (/** @type {GraphNode[]} */ all) => h("div", "nodes", all.map((node) => h("button", {
      class: down(node) ? "down" : undefined, "data-key": `${node.kind} ${node.name}`, "data-kind": node.kind, "aria-pressed": node === failed,
      title: `${term(node.kind)}: ${nodeName(node)}`, onclick: () => draw(node === failed ? undefined : node),
    }, h("span", "", nodeName(node)))));
    /** @param {GraphNode[]} left @param {GraphNode[]} right */
    const lines = (left, right) => svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true }, left.map((a, i) => right.map((b, j) => {
      const from = (i + 0.5) / left.length, to = (j + 0.5) / right.length;
      return (needs(a, b) || needs(b, a)) && svg("path", { d: `M0 ${from}C.5 ${from} .5 ${to} 1 ${to}`, class: a === failed && down(b) || b === failed && down(a) ? "down" : undefined });
    })));
    fill(drawing, h("h3", "", t("Providers")), h("h3", "", t("Roles and plugins")), h("h3", "", t("Channels and adapters")),
      column(providers), lines(providers, users), column(users), lines(users, units), column(units));
    if (!failed) fill(caption, t("Choose any part to see what its failure takes down."));
    else if (failed.impact.length === 0) fill(caption, t("Nothing depends on {0}.", nodeName(failed)));
    else fill(caption, t("If {0} fails, it takes down: {1}", nodeName(failed), failed.impact.map(nodeName).join(", ")));
  }
  draw();
  return [caption, drawing];
}
