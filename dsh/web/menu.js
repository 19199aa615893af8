import { moaRows } from "./moa.js";
import { Picker } from "./picker.js";
import { h, react } from "./react.js";
import { asRoute, sameModel } from "./routes.js";
import { backRow, linkRow, modelRow, note, rule, switchRow, warning } from "./rows.js";

/** @import { Catalogue, Choice, ControlProps, PageProps, Settings, Snapshot, Translate, View } from "./types.js" */

let writing = Promise.resolve();

/**
 * The menu grows upwards from its button. Whatever comes and goes is therefore at its top, and no row moves under the pointer.
 * @param {ControlProps & { catalogue: Catalogue, settings: Settings, view: View, enabled: boolean }} props
 */
export function Menu({ t, catalogue, settings, view, enabled, directory, scope, toggle }) {
  const [inMoa, setInMoa] = react.useState(false);
  const [choice, pick] = react.useState(/** @type {Choice | null} */ (null));
  const [failure, setFailure] = react.useState("");
  const element = react.useRef(/** @type {HTMLElement | null} */ (null));
  react.useEffect(() => element.current?.focus(), [inMoa, choice]);
  react.useLayoutEffect(() => (element.current ? keepInWindow(element.current) : undefined), []);

  /** @param {Promise<unknown>} change */
  const attempt = (change) =>
    void change.then(
      () => setFailure(""),
      (error) => setFailure(error.message),
    );
  /** Each write waits for the last, so that quick clicks build on one another. @type {PageProps["save"]} */
  const save = (field, valueFrom) => {
    const latest = () => scope.getSnapshot().value ?? {};
    const write = async () => {
      const value = valueFrom(latest());
      await scope.set(field, value); // which never rejects
      if (JSON.stringify(latest()[field]) !== JSON.stringify(value)) throw new Error(t("notSaved"));
    };
    attempt((writing = writing.then(write, write)));
  };
  const page = { t, catalogue, settings, save, pick };

  /** @param {"commander" | "watchdog"} role */
  const roleRow = (role) => modelRow(page, { title: t(role), current: asRoute(view[role] ?? settings[role]), save: (route) => save(role, () => route) });
  /** @param {"commander" | "watchdog"} role */
  const isOverruled = (role) => view[role] && asRoute(settings[role]) && !sameModel(view[role], asRoute(settings[role]));
  const mainRows = () => [
    view.problem && warning(view.problem),
    (isOverruled("commander") || isOverruled("watchdog")) && warning(t("overruled")),
    view.snapshot && outline(t, view.snapshot),
    switchRow(t("toggle"), enabled, (on) => attempt(toggle(on))),
    rule(),
    roleRow("commander"),
    modelRow(page, { title: t("executor"), current: catalogue.current ?? undefined, save: (route) => attempt(directory.select(route)) }),
    roleRow("watchdog"),
    rule(),
    linkRow(t("moa"), t(settings.moa?.enabled ? "on" : "off"), () => setInMoa(true)),
  ];

  let rows;
  if (choice) rows = [h(Picker, { t, catalogue, choice, close: () => pick(null) })];
  else if (inMoa) rows = [backRow(t("back"), t("moa"), () => setInMoa(false)), rule(), ...moaRows(page)];
  else rows = mainRows();
  const props = { ref: element, className: "orbit-menu", role: "menu", "aria-label": "Orbit", tabIndex: -1, onKeyDown: moveFocus };
  return h("div", props, failure && warning(failure), ...rows);
}

/** @param {Translate} t @param {Snapshot} run */
function outline(t, { phase, status, currentStep, loop, moa }) {
  const candidates = moa?.candidates.map(({ index, model, ok }) => `${index === moa.winningCandidate ? "★" : ok ? "✓" : "✗"} ${model}`);
  return h(
    "div",
    { role: "status" },
    note([t(phase), currentStep?.id, `${t("loop")} ${loop.used}/${loop.max}`].filter(Boolean).join(" · ")),
    candidates && note(candidates.join("  ")),
    (status === "running" || status === "needs_user") && note(t("frozen")),
    rule(),
  );
}

/** @param {KeyboardEvent & { currentTarget: HTMLElement }} event */
function moveFocus(event) {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  const buttons = Array.from(event.currentTarget.querySelectorAll("button"));
  const at = buttons.findIndex((button) => button === document.activeElement);
  buttons.at(event.key === "ArrowDown" ? (at + 1) % buttons.length : Math.max(at, 0) - 1)?.focus();
}

/** Tells the style sheet how much room there is above and left of the button. @param {HTMLElement} menu */
function keepInWindow(menu) {
  const composer = menu.closest("[data-composer-card]") ?? document.body;
  const measure = () => {
    const { top, right } = (menu.parentElement ?? menu).getBoundingClientRect();
    menu.style.setProperty("--orbit-above", `${top}px`);
    menu.style.setProperty("--orbit-left", `${right - composer.getBoundingClientRect().left}px`);
  };
  measure();
  const observer = new ResizeObserver(measure);
  for (const element of [composer, document.body]) observer.observe(element);
  return () => observer.disconnect();
}
