// Orbit's plugin for DeepSeek Harness. It holds no rule of a run: it hands each
// call to `orbit host`, and lends that process DSH's models and web search.

import { answerInChat } from "./lib/chat.js";
import { registerCommands } from "./lib/commands.js";
import { serveControl } from "./lib/control.js";
import { raiseFence } from "./lib/fence.js";
import { Orbit } from "./lib/service.js";
import { registerSettings } from "./lib/settings.js";
import { projectToggle } from "./lib/toggle.js";
import { registerTools } from "./lib/tool.js";

/** @import { Config, Context } from "./lib/types.js" */

export const name = "orbit";
export const inject = ["llm", "tools"];

/**
 * @param {Context} ctx
 * @param {Config} [config]
 */
export function apply(ctx, config = {}) {
  const orbit = new Orbit(ctx, config);

  /**
   * Mounts one part once its services are there. A part that this version of
   * DSH cannot take is left to doctor, so that DSH still boots.
   * @param {string} part
   * @param {string[]} services
   * @param {(scope: Context) => void} mount
   */
  const attach = (part, services, mount) =>
    ctx.inject(services, (scope) => {
      try {
        mount(scope);
      } catch (error) {
        orbit.faults.set(part, String(error));
      }
    });

  attach("service", [], (scope) => {
    scope.provide("orbit", orbit);
    scope.provide("cx", orbit);
  });
  attach("chat", [], (scope) => answerInChat(scope, orbit));
  attach("fence", [], (scope) => raiseFence(scope, orbit));
  attach("toggle", ["sessionProjections"], projectToggle);
  attach("web-control", ["connection", "webServer", "agents"], (scope) => serveControl(scope, orbit));
  attach("settings", ["settings"], registerSettings);

  // These two have a switch in the settings, which may arrive after this plugin.
  /** @param {Context} scope @param {"registerTool" | "slashCommand"} key */
  const wanted = (scope, key) => (scope.settings.get("orbit")?.[key] ?? config[key]) !== false;
  attach("tool", ["settings"], (scope) => {
    if (wanted(scope, "registerTool")) registerTools(scope, orbit);
  });
  attach("commands", ["settings", "commands"], (scope) => registerCommands(scope, orbit, wanted(scope, "slashCommand")));

  const problem = orbit.problem();
  if (problem) console.error(`orbit: ${problem}`);
}
