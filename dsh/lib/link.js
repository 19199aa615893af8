import { spawn } from "node:child_process";
import { dirname } from "node:path";

/** @import { Lender, Outcome } from "./types.js" */

const protocol = 1;

/** @param {string} text @returns {Outcome} */
export const refusal = (text) => ({ ok: false, text, value: { ok: false, message: text } });

/**
 * Makes one call of `orbit host`, and settles once that process has gone. A
 * signal that the user aborted stops the run; any other leaves it resumable.
 * @param {object} call
 * @param {{ program: string, env: NodeJS.ProcessEnv, lender: Lender, signal: AbortSignal, onProgress?(text: string): void }} options
 * @returns {Promise<Outcome>}
 */
export async function callHost(call, { program, env, lender, signal, onProgress }) {
  const child = spawn(program, ["host"], { cwd: dirname(program), env, windowsHide: true });
  let complaint = "";
  child.on("error", (error) => (complaint += error.message));
  child.stdin.on("error", () => {}); // its exit tells more than a broken pipe
  child.stderr.setEncoding("utf8").on("data", (text) => (complaint = (complaint + text).slice(0, 2000)));
  const exit = new Promise((resolve) => child.on("close", (code, killer) => resolve(killer ?? `exit code ${code}`)));

  /** @param {object} message */
  const send = (message) => child.stdin.writable && child.stdin.write(JSON.stringify(message) + "\n");
  const hangUp = () => {
    if (signal.reason?.kind === "user") send({ type: "stop" });
    child.stdin.end();
  };
  /** @type {Map<number, AbortController>} */
  const asked = new Map();
  /** @param {{ id: number, method: string, params: never }} question */
  const answer = async ({ id, method, params }) => {
    const asking = new AbortController();
    asked.set(id, asking);
    try {
      send({ type: "answer", id, value: await lender[method](params, asking.signal) });
    } catch (error) {
      send({ type: "answer", id, error: String(error) });
    }
    asked.delete(id);
  };

  send({ protocol, ...call });
  signal.addEventListener("abort", hangUp);
  if (signal.aborted) hangUp();
  /** @type {Outcome | undefined} */
  let outcome;
  try {
    for await (const line of lines(child.stdout.setEncoding("utf8"))) {
      const message = JSON.parse(line);
      if (message.type === "ask") void answer(message);
      else if (message.type === "cancel") asked.get(message.id)?.abort();
      else if (message.type === "progress") onProgress?.(message.text);
      else if (message.type === "result") outcome = message;
    }
  } catch (error) {
    complaint += String(error);
    child.kill();
  }
  signal.removeEventListener("abort", hangUp);
  child.stdin.end();
  for (const asking of asked.values()) asking.abort();
  const ending = await exit;
  return (
    outcome ??
    refusal(`ORBIT_HOST_FAILED: ${program} ended without a result (${ending}). If a run was open, /orbit-resume goes on with it. ${complaint}`.trim())
  );
}

/**
 * Splits at line feeds alone, which node:readline does not.
 * @param {AsyncIterable<string>} stream
 */
async function* lines(stream) {
  let unfinished = "";
  for await (const text of stream) {
    const parts = text.split("\n");
    parts[0] = unfinished + parts[0];
    unfinished = parts.pop() ?? "";
    yield* parts;
  }
}
