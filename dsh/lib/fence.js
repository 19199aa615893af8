import { existsSync } from "node:fs";
import { join } from "node:path";
import { workspaceOf } from "./service.js";

/** @import { Orbit } from "./service.js" */
/** @import { Agent, Context } from "./types.js" */

/**
 * Asks Orbit why a tool or a command may not run now. Where Orbit has never run, that costs one stat.
 * @param {Orbit} orbit
 * @param {string} name
 * @param {Agent} [agent]
 */
export async function fenced(orbit, name, agent) {
  if (!existsSync(join(workspaceOf({ agent }), ".cx"))) return undefined;
  const { ok, text, value } = await orbit.call({ method: "fence", name }, { agent });
  // Only a failed call has a value, and a broken Orbit must not take DSH's tools with it.
  return ok || value ? undefined : text;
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
