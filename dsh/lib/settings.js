import { createRequire } from "node:module";

/** @import { Context } from "./types.js" */

/**
 * Opens the `orbit` namespace to the web control. The orbit program reads and
 * judges the section itself, with line numbers, so the schema refuses nothing.
 * @param {Context} ctx
 */
export function registerSettings(ctx) {
  // An import would fail, and stop DSH, when the plugin is installed as a link.
  const loaded = createRequire(ctx.baseUrl)("@deepseek-ai/schemastery");
  const schema = loaded.default ?? loaded;
  ctx.settings.register("orbit", schema.dict(schema.any()));
}
