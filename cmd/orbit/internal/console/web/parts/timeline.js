// The events of a run or of one step: the latest first to load, and live from then on.

import { fill, h, live } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { problem } from "../lib/widgets.js";
import { t } from "../lib/words.js";
import { eventRow, speaker } from "./event.js";

/** @import {Api} from "../lib/api.js" */
/** @import {Page, Run, RunEvent} from "../lib/types.js" */

/** Beyond this, following a run drops its oldest rows. They can be loaded again. */
const mostRows = 1000;
/** Enough events to fill the feed. Drawing rows is most of what opening a run costs. */
const firstEvents = 80;

/** @param {Api} api @param {string} run @param {string} step */
export function timeline(api, run, step) {
  const rows = h("ol", "events"), activity = h("div", "activity"), failure = h("div");
  const more = h("button", { class: "plain more", hidden: true, onclick: () => loadEarlier().catch(fail) }, t("Show earlier"));
  const latest = h("button", { class: "latest", hidden: true, onclick: () => toEnd() }, icon("down"), t("Latest"));
  const feed = h("div", { class: "feed", tabindex: 0, role: "region", "aria-label": t("Timeline"), onscroll: noteScroll }, more, rows, activity);
  const verbose = h("input", { type: "checkbox", name: "verbose", checked: step !== "" });
  const element = h("div", "timeline", h("label", "toggle", verbose, t("Show prompts, reasoning and arguments")), failure, feed, latest);

  /** What each conversation is waiting for. @type {Map<string|undefined, RunEvent>} */
  const underWay = new Map();
  let earlier = 0, last = 0, driven = false;

  const fail = (/** @type {unknown} */ error) => fill(failure, problem(error));
  const toEnd = () => feed.scrollTo(0, feed.scrollHeight);
  const rowsOf = (/** @type {RunEvent[]} */ events) => events.flatMap((event) => eventRow(event) ?? []);
  const drawActivity = live(activity, (/** @type {[RunEvent, string][]} */ waits) => waits.map(([event, elapsed]) =>
    h("p", "", icon("spin"), speaker(event), h("code", "", event.title), h("small", "", elapsed))));

  let scrolledTo = 0;
  /** Only scrolling up ends the following. New rows also move the end away. */
  function noteScroll() {
    const atEnd = feed.scrollHeight - feed.scrollTop - feed.clientHeight < 24;
    latest.hidden = atEnd || (latest.hidden && feed.scrollTop >= scrolledTo);
    scrolledTo = feed.scrollTop;
  }

  function redraw() {
    more.hidden = earlier === 0;
    drawActivity(driven ? [...underWay.values()].map((event) => [event, duration(Date.now() - event.at)]) : []);
  }

  /** @param {Page} page */
  function append(page) {
    const events = page.events.filter((event) => event.seq > last && (!step || event.step === step));
    last = Math.max(last, page.last);
    for (const event of events) {
      if (event.kind === "drive" || event.kind === "progress") underWay.clear();
      underWay.delete(event.stream);
      if (event.kind === "asking" || event.kind === "working") underWay.set(event.stream, event);
    }
    rows.append(...rowsOf(events));
    while (latest.hidden && rows.childElementCount > mostRows) {
      const seq = rows.children[0].getAttribute("data-seq");
      while (rows.firstElementChild?.getAttribute("data-seq") === seq) rows.children[0].remove();
      earlier = Number(seq) + 1;
    }
    redraw();
    if (latest.hidden && events.length > 0) toEnd();
  }

  async function loadEarlier() {
    const before = earlier;
    /** @type {Page} */
    const page = await api.get(["runs", run, "timeline"], { step, before });
    if (before !== earlier) return;
    const below = feed.scrollHeight - feed.scrollTop;
    rows.prepend(...rowsOf(page.events));
    earlier = page.earlier;
    redraw();
    feed.scrollTo(0, feed.scrollHeight - below);
  }

  const loaded = api.get(["runs", run, "timeline"], { step, count: firstEvents }).then((/** @type {Page} */ page) => {
    earlier = page.earlier;
    append(page);
  }, fail);

  return {
    element,
    hear: (/** @type {Page} */ page) => void loaded.then(() => append(page)),
    /** @param {Run} current */
    update({ result, state }) {
      const rowsBefore = activity.childElementCount;
      driven = result.driver_alive && (!step || !!state.plan.steps?.some(({ id, status }) => id === step && status === "running"));
      redraw();
      if (latest.hidden && activity.childElementCount > rowsBefore) toEnd();
    },
  };
}
