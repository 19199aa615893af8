import { userMessage } from "./messages.js";
import { setToggle } from "./toggle.js";

/** @import { Context } from "./types.js" */

/** The commands that Orbit answers in the chat. @type {Record<string, { description: string, input?: { hint: string } }>} */
export const commands = {
  "/agent-orbit": { description: "Have Orbit plan, execute and prove a goal", input: { hint: "<goal>" } },
  "/orbit-resume": { description: "Go on with Orbit's run, or answer its question", input: { hint: "[--loops N] [reply]" } },
  "/orbit-status": { description: "Show Orbit's run in this folder" },
  "/orbit-stop": { description: "Close Orbit's run in this folder" },
  "/orbit-doctor": { description: "Check that Orbit can run here" },
};

/**
 * Headless DSH dispatches no commands, so each is sent on as a message, and one path serves both.
 * @param {Context} ctx
 * @param {boolean} listed whether the / menu shows more than the toggle, which the web control needs
 */
export function registerCommands(ctx, listed) {
  ctx.commands.register({
    name: "orbit-toggle",
    description: "Send every message of this session to Orbit",
    input: { hint: "on|off" },
    handler({ rawInput }) {
      const { ok, text } = setToggle(rawInput);
      return { kind: ok ? "success" : "error", text };
    },
  });
  for (const [name, command] of listed ? Object.entries(commands) : []) {
    ctx.commands.register({
      ...command,
      name: name.slice(1),
      handler({ agent, rawInput }) {
        agent.followup(userMessage(`${name} ${rawInput.trim()}`.trim()));
        return { kind: "success" };
      },
    });
  }
}
