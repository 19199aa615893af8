// Where the user is. All of it is in the address, so any view can be bookmarked.

/** @import {Place} from "./types.js" */

/** @returns {Place} */
export function here() {
  const given = new URLSearchParams(location.hash.slice(1));
  const get = (/** @type {string} */ name) => given.get(name) ?? "";
  return { workspace: get("workspace"), page: get("page") || "runs", run: get("run"), tab: get("tab"), step: get("step") };
}

/** The address of a place in the current workspace, unless it names another. @param {Partial<Place>} place */
export function link(place) {
  const parts = Object.entries({ workspace: here().workspace, ...place });
  return "#" + new URLSearchParams(parts.filter(([name, value]) => value && !(name === "page" && value === "runs")));
}
