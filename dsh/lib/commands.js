import { userMessage } from "./messages.js";
import { setToggle } from "./toggle.js";

/** @import { Orbit } from "./service.js" */
/** @import { CommandResult, Context, Outcome } from "./types.js" */

/** The commands that Orbit answers in the chat. @type {Record<string, { description: string, input?: { hint: string } }>} */
export const commands = {
  "/agent-orbit": { description: "Have Orbit plan, execute and prove a goal", input: { hint: "<goal>" } },
  "/orbit-resume": { description: "Go on with Orbit's run, or answer its question", input: { hint: "[--loops N] [--max-calls N] [reply]" } },
  "/orbit-status": { description: "Show Orbit's run in this folder" },
  "/orbit-stop": { description: "Close Orbit's run in this folder" },
  "/orbit-doctor": { description: "Check that Orbit can run here" },
};

/** A message waits for the turn to end, which is too late for these. */
const urgent = ["/orbit-status", "/orbit-stop"];

/**
 * Headless DSH dispatches no commands, so each is sent on as a message, and one path serves both.
 * @param {Context} ctx
 * @param {Orbit} orbit
 * @param {boolean} listed whether the / menu shows more than the toggle, which the web control needs
 */
export function registerCommands(ctx, orbit, listed) {
  ctx.commands.register({
    name: "orbit-toggle",
    description: "Send every message of this session to Orbit",
    input: { hint: "on|off" },
    handler: ({ rawInput }) => asResult(setToggle(rawInput)),
  });
  for (const [name, command] of listed ? Object.entries(commands) : []) {
    ctx.commands.register({
      ...command,
      name: name.slice(1),
      async handler({ agent, rawInput }) {
        if (agent.status === "running" && urgent.includes(name)) return asResult(await orbit.call({ method: "chat", name, brief: true }, { agent }));
        agent.followup(userMessage(`${name} ${rawInput.trim()}`.trim()));
        return { kind: "success" };
      },
    });
  }
}

/** @param {Outcome} outcome @returns {CommandResult} */
const asResult = ({ ok, text }) => ({ kind: ok ? "success" : "error", text });
