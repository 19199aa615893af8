import { Menu } from "./menu.js";
import { h, react, useStore } from "./react.js";
import { asRoute, namesOf } from "./routes.js";

/** @import { ControlProps, View } from "./types.js" */

const pollMs = 1500;

/** The button beside the native model picker. @param {ControlProps} props */
export function Control(props) {
  const { t, directory, scope, fetchView, useProjection, useSession, isSubagent } = props;
  const catalogue = useStore(directory.store);
  const saved = useStore(scope).value;
  const enabled = useProjection("orbitSession")?.enabled ?? false;
  const running = useSession((session) => session.running);
  const [open, setOpen] = react.useState(false);
  const view = useView(fetchView, running, [saved, catalogue.current, open]);
  const root = react.useRef(/** @type {HTMLElement | null} */ (null));

  react.useEffect(() => {
    if (!open) return undefined;
    directory.load().catch(() => {}); // the native picker reports it
    const closing = new AbortController();
    const options = { signal: closing.signal };
    document.addEventListener("pointerdown", ({ target }) => setOpen(target instanceof Node && Boolean(root.current?.contains(target))), options);
    document.addEventListener(
      "keydown",
      ({ key }) => {
        if (key !== "Escape") return;
        setOpen(false);
        root.current?.querySelector("button")?.focus();
      },
      options,
    );
    return () => closing.abort();
  }, [open, directory]);

  if (isSubagent) return null;
  const settings = saved ?? {};
  const commander = asRoute(view.commander ?? settings.commander);
  const name = commander && namesOf(catalogue, commander).model;
  const button = {
    type: "button",
    className: "orbit-button",
    title: `Orbit: ${t(enabled ? "on" : "off")} · ${t("commander")}: ${name ?? t("choose")}`,
    "aria-haspopup": "menu",
    "aria-expanded": open,
    "data-enabled": enabled,
    "data-status": view.problem ? "problem" : view.snapshot?.status,
    onClick: () => setOpen(!open),
  };
  return h(
    "div",
    { ref: root, className: "orbit-control" },
    h("button", button, h("span", { className: "orbit-dot" }), "Orbit", h("span", { className: "orbit-commander" }, name)),
    open && h(Menu, { ...props, catalogue, settings, view, enabled }),
  );
}

/**
 * Orbit's view of the session, fetched when something changes and polled during a turn.
 * @param {() => Promise<View>} fetchView
 * @param {boolean} running
 * @param {unknown[]} causes
 */
function useView(fetchView, running, causes) {
  const [view, setView] = react.useState(/** @type {View} */ ({}));
  react.useEffect(() => {
    let wanted = true;
    const refresh = async () => {
      if (!wanted) return;
      const next = await fetchView().catch((error) => ({ problem: String(error.message) }));
      if (wanted) setView(next);
      if (running) setTimeout(refresh, pollMs);
    };
    void refresh();
    return () => void (wanted = false);
  }, [fetchView, running, ...causes]);
  return view;
}
