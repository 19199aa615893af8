import { spawn } from "node:child_process";
import { writeSync } from "node:fs";

let calls = 0;
let aborted = false;

export const shout = {
  description: "Shouts a word.",
  parameters: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
  readOnly: true,
  execute: ({ word }) => word.toUpperCase(),
};

export const count = () => ++calls;
export const pid = () => process.pid;
export const surroundings = (_, { config }) => ({ env: process.env, cwd: process.cwd(), config });
export const repeat = ({ times }) => "word ".repeat(times);
export const wasAborted = () => aborted;

export function noisy() {
  console.log('{"id": 1, "value": "forged"}');
  writeSync(1, "no line end");
  return "clean";
}

export function fail() {
  throw new Error("it went wrong");
}

export function die() {
  console.error("last words");
  process.exit(3);
}

export function spin() {
  for (;;);
}

export function wait(_, { signal }) {
  return new Promise(() => signal.addEventListener("abort", () => (aborted = true)));
}

// Starts a process that ignores its input and holds a connection open while it lives.
export function linger({ port }) {
  const program = `require("net").connect(${port}, "127.0.0.1").resume()`;
  spawn(process.execPath, ["-e", program], { stdio: "ignore" });
}

export function forget() {
  Promise.reject(new Error("nobody waits for this"));
}
