import { readFileSync } from "node:fs";

/** @import { Orbit } from "./service.js" */
/** @import { Context, Execution } from "./types.js" */

/** @param {string} file */
const read = (file) => readFileSync(new URL(file, import.meta.url), "utf8").trim();

/** @param {Context} ctx @param {Orbit} orbit */
export function registerTools(ctx, orbit) {
  const tool = {
    parameters: JSON.parse(read("tool.json")),
    output: {
      schema: { type: "object" },
      /** @param {unknown} _input @param {{ text: string }} result */
      render: (_input, { text }) => [{ type: "text", text }],
    },
    /** @param {object} input @param {Execution} execution */
    execute: (input, { agent, signal }) => orbit.controller(input, { agent, signal }),
  };
  ctx.tools.register({ ...tool, name: "orbit_controller", description: read("tool.md") });
  ctx.tools.register({ ...tool, name: "cx_controller", description: "Another name for orbit_controller." });
}
