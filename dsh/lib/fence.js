import { existsSync } from "node:fs";
import { join } from "node:path";
import { workspaceOf } from "./service.js";

/** @import { Orbit } from "./service.js" */
/** @import { Agent, Context } from "./types.js" */

/** Names that Orbit has said it never refuses. @type {Set<string>} */
const harmless = new Set();

/**
 * Asks Orbit why a tool or a command may not run now. Where Orbit has never run, that costs one
 * stat. A failed call refuses nothing, since a broken Orbit must not take DSH's tools with it.
 * @param {Orbit} orbit
 * @param {string} name
 * @param {Agent} [agent]
 */
export async function fenced(orbit, name, agent) {
  const cwd = workspaceOf({ agent }) ?? process.cwd();
  if (harmless.has(name) || !existsSync(join(cwd, ".cx"))) return undefined;
  const { value } = await orbit.call({ method: "fence", name }, { cwd });
  if (value?.harmless) harmless.add(name);
  return value?.refusal;
}

/** @param {Context} ctx @param {Orbit} orbit */
export function raiseFence(ctx, orbit) {
  ctx.on(
    "tools/pre-execute",
    async ({ name, agent }, next) => {
      const reason = await fenced(orbit, name, agent);
      return reason ? { kind: "deny", reason } : next();
    },
    { prepend: true },
  );
}
