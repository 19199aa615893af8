// The replay studio: a trace record by record, and the verdicts on it.

import { fill, h } from "../lib/dom.js";
import { clock, date } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { link } from "../lib/place.js";
import { badge, card, empty, form, load, output } from "../lib/widgets.js";
import { t, term } from "../lib/words.js";
import { eventRow } from "../parts/event.js";
import { machine, phasesOf } from "../parts/machine.js";
import { plan } from "../parts/plan.js";
import { auditCard, compareCard, replayCard } from "../parts/verdicts.js";

/** @import {Api} from "../lib/api.js" */
/** @import {Icon} from "../lib/icons.js" */
/** @import {Listed, Moment, Outline, Overview, Place, Transition, View} from "../lib/types.js" */

const longestRecord = 200_000;

/** @param {Moment} moment */
function recordView({ record, events }) {
  const json = JSON.stringify(record, null, 2), rows = events.flatMap((event) => eventRow(event, true) ?? []);
  return [
    h("p", "meta", badge(record.error ? "bad" : "quiet", record.type), record.channel && h("code", "", `${record.channel}.${record.method}`),
      record.stream && h("code", "", `${record.stream} #${record.index}`), h("time", "", clock(record.at))),
    rows.length > 0 && h("ol", "events", rows),
    h("details", { open: rows.length === 0 }, h("summary", "", t("The record as stored")),
      output(json.length > longestRecord ? `${json.slice(0, longestRecord)}\n… ${t("The downloaded trace has the rest.")}` : json, { class: "tall" })),
  ];
}

/** @param {Api} api @param {string} run @param {Outline} outline @param {Transition[]} transitions */
function stepper(api, run, { records, turns }, transitions) {
  const record = h("div", "record"), side = h("aside"), position = h("output");
  const slider = h("input", { type: "range", name: "record", min: 1, max: records, value: 1, "aria-label": t("Record"), oninput: () => go(slider.valueAsNumber) });
  const at = () => slider.valueAsNumber;
  let playing = false;

  /** @param {number} seq */
  function go(seq) {
    slider.valueAsNumber = seq;
    seq = at();
    fill(position, t("Record {0} of {1}", seq, records));
    /** @type {Promise<Moment>} */
    const moment = api.get(["runs", run, "records", String(seq)]);
    const path = phasesOf(turns.filter((turn) => turn.seq <= seq));
    load(record, moment.then(recordView));
    load(side, moment.then(({ state }) => [
      card(t("State machine"), machine(transitions, state ? [...path, state.phase] : ["PLAN"], false)),
      card(t("Plan"), state ? plan(state, {}) : empty(t("There is no plan yet."))),
    ], () => null));
    return moment.catch(() => play(false));
  }

  /** @param {boolean} on @returns {void} */
  function play(on) {
    playing = on;
    fill(player, icon(on ? "hold" : "play"), on ? t("Pause") : t("Play"));
    if (on && at() === records) go(1);
  }
  const player = h("button", { class: "primary", onclick: () => play(!playing) });
  /** @param {Icon} sign @param {string} label @param {() => number} to */
  const jump = (sign, label, to) => h("button", { "aria-label": label, title: label, "data-key": sign, onclick: () => go(to()) }, icon(sign));
  api.every(600, () => playing && (at() < records ? go(at() + 1) : play(false)));
  play(false);
  go(turns[0]?.seq ?? 1);

  const ribbon = turns.map(({ seq, phase, step }, i) => h("span", {
    "data-phase": phase, "--span": (turns[i + 1]?.seq ?? records + 1) - (i === 0 ? 1 : seq), title: `${term(phase)} ${step ?? ""}`, onclick: () => go(seq),
  }, h("span", "", term(phase))));
  const element = h("div", "columns", side, h("section", "card stepper",
    h("div", "buttons",
      jump("first", t("Previous phase"), () => turns.findLast(({ seq }) => seq < at())?.seq ?? 1), jump("back", t("Previous record"), () => at() - 1), player,
      jump("forward", t("Next record"), () => at() + 1), jump("last", t("Next phase"), () => turns.find(({ seq }) => seq > at())?.seq ?? records), position),
    h("div", "", h("div", { class: "ribbon", "aria-hidden": true }, ribbon), slider), record));
  return { element, go };
}

/** @param {Api} api @param {string} run */
function downloadButton(api, run) {
  const download = async () => {
    const href = URL.createObjectURL(await (await api.request(["runs", run, "trace"])).blob());
    h("a", { href, download: `${run}.jsonl` }).click();
    URL.revokeObjectURL(href);
  };
  return form("download", download, h("button", "", icon("down"), t("Download")));
}

/** @param {Place} place @param {Api} api @returns {Promise<View>} */
export async function replayPage(place, api) {
  /** @type {{runs: Listed[]}} */
  const { runs } = await api.get(["runs"]);
  const title = h("h1", "", t("Replay studio"));
  if (runs.length === 0) return { element: h("div", "page", h("header", "heading", title), h("div", "card", empty(t("There is no run to replay yet.")))) };

  const run = place.run || runs[0].run_id;
  /** @type {[Overview, {transitions: Transition[]}]} */
  const [{ outline, result }, { transitions }] = await Promise.all([api.get(["runs", run]), api.get(["machine"])]);
  const option = (/** @type {Listed} */ { run_id: id, goal, started_at: started }) =>
    h("option", { value: id, selected: id === run }, `${date(started)} · ${goal.slice(0, 60) || id}`);
  const steps = stepper(api, run, outline, transitions), pair = h("div", "halves pair");

  /** @param {string} other @param {number} own @param {number} theirs */
  function showPair(other, own, theirs) {
    /** @param {string} name @param {string} id @param {number} seq */
    const half = (name, id, seq) => card(name, seq
      ? load(h("div", "record"), api.get(["runs", id, "records", String(seq)]).then(recordView))
      : empty(t("This trace has no such record.")));
    fill(pair, own + theirs > 0 && [half(t("This run"), run, own), half(t("The other run"), other, theirs)]);
    if (own) steps.go(own);
  }

  return {
    element: h("div", "page",
      h("header", "heading", title, h("div", "buttons",
        h("select", { "aria-label": t("Run"), onchange: (event) => location.assign(link({ page: "replay", run: event.target.value })) }, runs.map(option)),
        h("a", { class: "button", href: link({ run }) }, t("Go to the run")), downloadButton(api, run))),
      h("div", "thirds", auditCard(api, run, result.driver_alive), replayCard(api, run),
        compareCard(api, run, runs.filter(({ run_id: id }) => id !== run).map(option), showPair)),
      pair, steps.element),
  };
}
