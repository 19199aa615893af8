import { h, react } from "./react.js";
import { sameModel } from "./routes.js";
import { backRow, heading, note, optionRow, rule } from "./rows.js";

/** @import { Catalogue, Choice, Model, Route, Translate } from "./types.js" */

/**
 * Asks for a model and then for its effort, and saves nothing until it has both.
 * @param {{ t: Translate, catalogue: Catalogue, choice: Choice, close(): void }} props
 */
export function Picker({ t, catalogue, choice, close }) {
  const [pending, setPending] = react.useState(/** @type {{ route: Route, model: Model } | null} */ (null));
  /** @param {Route} route */
  const finish = (route) => {
    choice.save(route);
    close();
  };

  if (pending) {
    const { route, model } = pending;
    const saved = sameModel(route, choice.current) ? (choice.current?.reasoningEffort ?? "") : null;
    return h(
      "div",
      null,
      backRow(t("back"), model.name, () => setPending(null)),
      rule(),
      heading(t("effort")),
      optionRow(t("defaultEffort"), saved === "", () => finish(route)),
      ...(model.reasoning?.efforts ?? []).map(({ id, name }) => optionRow(name, saved === id, () => finish({ ...route, reasoningEffort: id }))),
    );
  }
  const options = catalogue.groups.flatMap((group) => [
    heading(group.name),
    ...group.models.map((model) => {
      const route = { provider: group.id, model: model.id };
      const hasEfforts = Boolean(model.reasoning?.efforts.length);
      return optionRow(model.name, sameModel(route, choice.current), () => (hasEfforts ? setPending({ route, model }) : finish(route)));
    }),
  ]);
  return h("div", null, backRow(t("back"), choice.title, close), rule(), ...(options.length > 0 ? options : [note(t("noModels"))]));
}
