// The frame around every page: signing in, navigation, language and theme.

import { Api, Refusal, signIn } from "./lib/api.js";
import { fill, h, live } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { here, link } from "./lib/place.js";
import { empty, entered, field, form, load, tabs } from "./lib/widgets.js";
import { language, t, term } from "./lib/words.js";
import { homePage } from "./pages/home.js";
import { replayPage } from "./pages/replay.js";
import { runPage } from "./pages/run.js";
import { systemPage } from "./pages/system.js";

/** @import {Place, View, Workspace} from "./lib/types.js" */

const root = document.documentElement;
const header = h("header", "top"), offline = h("div", { role: "status" }), main = h("main", { tabindex: -1 });

/** @type {Workspace[]} */
let workspaces = [];
/** @type {{key: string, life: AbortController, view?: View}} */
let shown = { key: "", life: new AbortController() };

const drawHeader = live(header, (/** @type {Place} */ place, /** @type {string[]} */ names, /** @type {string} */ tongue) => [
  h("button", { class: "skip", onclick: () => main.focus() }, t("Skip to content")),
  h("a", { class: "brand", href: link({}) }, h("img", { src: import.meta.resolve("./icon.svg"), alt: "" }), "Orbit"),
  names.length === 1 && h("span", "workspace", names[0]),
  names.length > 1 && h("select", {
    class: "workspace", "data-key": "workspace", "aria-label": t("Workspace"),
    onchange: (event) => location.assign(link({ workspace: event.target.value, page: place.page })),
  }, names.map((name) => h("option", { value: name, selected: name === place.workspace }, name))),
  names.length > 0 && h("nav", { "aria-label": t("Pages") }, tabs([
    { name: "runs", label: t("Runs"), href: link({}) },
    { name: "replay", label: t("Replay"), href: link({ page: "replay", run: place.run }) },
    { name: "system", label: t("System"), href: link({ page: "system" }) },
  ], place.page)),
  h("div", "preferences",
    h("button", { class: "plain", "data-key": "language", lang: tongue === "en" ? "zh-CN" : "en", onclick: switchLanguage }, tongue === "en" ? "中文" : "English"),
    h("button", { class: "plain", "data-key": "theme", "aria-label": t("Switch between light and dark"), title: t("Switch between light and dark"), onclick: switchTheme }, icon("theme"))),
]);

const drawOffline = live(offline, (/** @type {string} */ words) => words && h("p", "offline", icon("spin"), words));

function switchLanguage() {
  localStorage.setItem("language", language() === "en" ? "zh-CN" : "en");
  show();
}

/** Switching back to the system's theme follows the system again. */
function switchTheme() {
  root.dataset.theme = root.dataset.theme ? "" : matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

/** @param {Place} place @param {Api} api @returns {Promise<View>} */
async function open(place, api) {
  if (workspaces.length === 0) return { element: signInForm() };
  if (!workspaces.some(({ name }) => name === place.workspace)) return { element: empty(t("No workspace here is called {0}.", place.workspace)) };
  if (place.page === "system") return systemPage(place, api);
  if (place.page === "replay") return replayPage(place, api);
  return place.run ? runPage(place, api) : homePage(api);
}

function signInForm() {
  const submit = async (/** @type {HTMLFormElement} */ source) => {
    if (!await signIn(entered(source, "token"))) throw new Refusal(t("That is not this server's token."));
    await survey();
  };
  return h("section", "card sign-in", form("sign-in", submit, h("h1", "", t("Sign in")),
    field(t("Token"), h("input", { name: "token", type: "password", required: true, autocomplete: "off" }), t("Open the address that orbit serve printed, or paste its token here.")),
    h("button", "primary", t("Sign in"))));
}

function show() {
  if (!here().workspace && workspaces.length > 0) history.replaceState(null, "", link({ ...here(), workspace: workspaces[0].name }));
  const place = here(), names = workspaces.map(({ name }) => name);
  root.lang = language();
  drawHeader(place, names, language());
  // The title is all that a tab in the background shows.
  const { phase } = workspaces.find(({ name }) => name === place.workspace) ?? {};
  document.title = [phase && term(phase), place.workspace, "Orbit"].filter(Boolean).join(" · ");

  const key = JSON.stringify([place.workspace, place.page, place.run, language(), names]);
  if (key === shown.key) return shown.view?.move?.(place);
  shown.life.abort();
  document.querySelector("dialog")?.close();
  const focusLost = main.contains(document.activeElement);
  const opening = shown = /** @type {typeof shown} */ ({ key, life: new AbortController() });
  fill(main);
  if (focusLost) main.focus({ preventScroll: true });
  scrollTo(0, 0);
  load(main, open(place, new Api(place.workspace, opening.life.signal)).then((view) => (opening.view = view).element));
}

const server = new Api("", new AbortController().signal);

/** Learns how each workspace stands, and whether the server still takes the token. */
async function survey() {
  try {
    ({ workspaces } = await server.get(["workspaces"]));
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 401)) return drawOffline(t("The server cannot be reached. Runs go on without it."));
    workspaces = [];
  }
  drawOffline("");
  show();
}

root.dataset.theme = localStorage.getItem("theme") ?? "";
document.body.prepend(header, offline, main);
const token = new URLSearchParams(location.search).get("token");
if (token) {
  history.replaceState(null, "", location.pathname + location.hash);
  await signIn(token);
}
addEventListener("hashchange", show);
await survey();
server.every(2000, survey);
