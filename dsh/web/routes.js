/** @import { Catalogue, Route, SavedRoute } from "./types.js" */

/**
 * Reads a mapping or PROVIDER/MODEL. Half a route is none.
 * @param {SavedRoute} saved
 * @returns {Route | undefined}
 */
export function asRoute(saved) {
  if (typeof saved === "string") {
    const [provider, ...model] = saved.split("/");
    return asRoute({ provider, model: model.join("/") });
  }
  return saved?.provider && saved.model ? { ...saved, provider: saved.provider, model: saved.model } : undefined;
}

/** @param {Route | undefined} a @param {Route | undefined} b */
export const sameModel = (a, b) => a?.provider === b?.provider && a?.model === b?.model;

/**
 * The names that the native picker shows for a route's model and effort.
 * @param {Catalogue} catalogue
 * @param {Route} route
 */
export function namesOf({ groups }, route) {
  const model = groups.find(({ id }) => id === route.provider)?.models.find(({ id }) => id === route.model);
  const effort = model?.reasoning?.efforts.find(({ id }) => id === (route.reasoningEffort || model.reasoning?.defaultEffort));
  return { model: model?.name ?? route.model, effort: effort?.name ?? route.reasoningEffort };
}
