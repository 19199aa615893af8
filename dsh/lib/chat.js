// Lets Orbit take a turn in the parent model's place: the step is entered as
// usual, and its one request is answered here and never sent.

import { PassThrough } from "node:stream";
import { commands } from "./commands.js";
import { fenced } from "./fence.js";
import { textsOf } from "./messages.js";
import { isHeadless } from "./service.js";
import { commandsIn, isToggledOn, setToggle } from "./toggle.js";

/** @import { Orbit } from "./service.js" */
/** @import { Agent, CallOptions, Chunk, Context, Message, Outcome } from "./types.js" */
/** @typedef {(options: CallOptions) => Promise<Outcome>} Task */

/** @param {Context} ctx @param {Orbit} orbit */
export function answerInChat(ctx, orbit) {
  // A turn's signal names it in all three events, and is dropped with it.
  /** @type {WeakMap<AbortSignal, Task>} */
  const turns = new WeakMap();

  ctx.on(
    "agent/pre-step",
    async ({ agent, messages, signal }, next) => {
      turns.delete(signal);
      const task = await taskFor(orbit, agent, messages);
      if (!task) return next();
      turns.set(signal, task);
      // The other listeners prepare the parent model's context, and compaction would call it.
      return { kind: "enter", messages };
    },
    { prepend: true },
  );

  ctx.on("llm/stream", ({ signal, purpose, provider, model, reasoningEffort }, next) => {
    const task = signal && !purpose && turns.get(signal);
    if (!task) return next();
    return streamTask(task, { signal, model: { provider, model, reasoningEffort } }, isHeadless(ctx));
  });

  // A retry policy must not start a run again.
  ctx.on("agent/request-error", async ({ signal }, next) => (turns.has(signal) ? undefined : next()), { prepend: true });
}

/**
 * @param {Orbit} orbit
 * @param {Agent} agent
 * @param {Message[]} messages
 * @returns {Promise<Task | undefined>}
 */
async function taskFor(orbit, agent, messages) {
  if (agent.session.header.origin === "subagent") return undefined; // its "user" is a model
  const typed = messages.flatMap(commandsIn);
  const command = typed.findLast(({ name }) => name in commands || name === "/orbit-toggle");
  if (command?.name === "/orbit-toggle") return async () => setToggle(command.text);
  if (command) return (options) => orbit.call({ method: "chat", ...command }, { ...options, agent });

  for (const { name } of typed) {
    const text = await fenced(orbit, name, agent);
    if (text) return async () => ({ ok: false, text });
  }
  const said = messages.flatMap(({ source, content }) => (source.kind === "user" ? textsOf(content) : []));
  if (said.length === 0 || !isToggledOn(agent.session)) return undefined;
  return (options) => orbit.call({ method: "chat", name: "/agent-orbit", text: said.join("\n\n") }, { ...options, agent });
}

/**
 * Streams progress and then the result as one block of text.
 * @param {Task} task
 * @param {CallOptions} options
 * @param {boolean} headless whether anything but success must fail the turn, for the exit code's sake
 * @returns {AsyncGenerator<Chunk>}
 */
async function* streamTask(task, options, headless) {
  const pieces = new PassThrough({ objectMode: true });
  const finished = task({ ...options, onProgress: (line) => void pieces.write(line) })
    .catch((error) => ({ ok: false, text: `ORBIT_HOST_FAILED: ${error}` }))
    .finally(() => pieces.end());
  let text = "";
  try {
    yield { type: "block-start", index: 0, blockType: "text" };
    for await (const piece of pieces) {
      text += piece;
      yield { type: "text-delta", index: 0, text: piece };
    }
  } finally {
    await finished; // after Stop, the turn lasts until the run has let go of the folder
  }
  const outcome = await finished;
  if (headless && !outcome.ok) {
    const [prefix, code] = /^(ORBIT_[A-Z_]+): /.exec(outcome.text) ?? ["", "ORBIT"];
    yield { type: "finish", reason: { kind: "error", failure: { code, message: outcome.text.slice(prefix.length) } } };
    return;
  }
  const ending = (text && "\n") + outcome.text;
  yield { type: "text-delta", index: 0, text: ending };
  yield { type: "block-end", index: 0, block: { type: "text", text: text + ending } };
  yield { type: "finish", reason: { kind: "stop" } };
}
