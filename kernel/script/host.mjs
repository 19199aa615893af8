// Runs one agent script, and carries its calls to the gateway: JSON lines come
// in on descriptor 3 and go out on 4. The other end is bridge.go.
import { spawnSync } from "node:child_process";
import { readFileSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import vm from "node:vm";

/**
 * @typedef {object} Start
 * @property {string} path
 * @property {string} source
 * @property {boolean} replay
 * @property {[id: number, made: number][]} [order]
 * @property {boolean} sealed
 * @property {Record<string, string>} [modules]
 *
 * @typedef {{id: number, result?: unknown, error?: {code: string, message?: string}}} Reply
 * @typedef {{lane: number, serial: boolean, settle: (reply: Reply) => void}} Pending
 */

const MAX_LANES = 16;
const ChannelKind = Object.freeze({
  MEM_KV_STORE: "mem-kv-store",
  LLM_ACCESS: "llm-access",
  FILE_SYSTEM: "file-system",
  SHELL_EXEC: "shell-exec",
  PAE_TOOL: "pae-tool",
});

const gateway = new Socket({ fd: 3, readable: true, writable: false });
/** @type {Map<number, Pending>} Calls whose reply the script has not had. */
const pending = new Map();
/** @type {Map<number, Reply>} Replies to some of those. */
const arrived = new Map();
/** How many of the pending calls each lane has. */
const load = Array.from({ length: MAX_LANES }, () => 0);
/** The calls that are not to a model share a lane, so they take effect in order. */
const serial = { lane: 0, pending: 0 };
/** @type {[id: number, made: number][]} The replies that the script has had. */
const order = [];
/** @type {[id: number, made: number][] | undefined} The order that a replay repeats. */
let plan;
/** @type {Record<string, string>} */
const modules = {};
let made = 0;
let loaded = false;
let ended = false;
let scheduled = false;

/** @param {object} message */
function send(message) {
  const bytes = Buffer.from(JSON.stringify(message) + "\n");
  for (let at = 0; at < bytes.length; ) {
    try {
      at += writeSync(4, bytes, at);
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EAGAIN") throw error;
    }
  }
}

/**
 * @param {unknown} channel
 * @param {unknown} method
 * @param {unknown[]} args
 * @returns {Promise<unknown>}
 */
function call(channel, method, ...args) {
  return new Promise((resolve, reject) => {
    if (typeof channel !== "string" || typeof method !== "string") {
      throw new TypeError("ctx.call takes one of ctx.ChannelKind, a method's name, and then its arguments");
    }
    const inOrder = channel !== ChannelKind.LLM_ACCESS;
    const lane = inOrder && serial.pending > 0 ? serial.lane : load.indexOf(Math.min(...load));
    send({ id: made, lane, channel, method, args });
    load[lane]++;
    if (inOrder) Object.assign(serial, { lane, pending: serial.pending + 1 });
    const failure = new Error(); // made here, so that its stack leads to the script
    pending.set(made++, {
      lane,
      serial: inOrder,
      settle({ result, error }) {
        if (!error) return resolve(result);
        reject(Object.assign(failure, { code: error.code, message: `${error.code}: ${error.message ?? method}` }));
      },
    });
    schedule();
  });
}

// One reply is handed over in each turn of the event loop. The script has then
// gone as far as it can before the next, however the replies were bunched.
function schedule() {
  if (pending.size > arrived.size) gateway.ref();
  else gateway.unref();
  if (!scheduled) setImmediate(deliver);
  scheduled = true;
}

function deliver() {
  scheduled = false;
  const [id, after] = plan ? (plan[order.length] ?? []) : [arrived.keys().next().value];
  const reply = arrived.get(id ?? -1);
  const waiting = pending.get(id ?? -1);
  if (!reply || !waiting || made < (after ?? 0)) return;
  arrived.delete(reply.id);
  pending.delete(reply.id);
  load[waiting.lane]--;
  if (waiting.serial) serial.pending--;
  order.push([reply.id, made]);
  waiting.settle(reply);
  schedule();
}

/** @param {{value?: unknown, failure?: string}} outcome */
function report(outcome) {
  if (!ended) send({ end: { ...outcome, loaded, order, modules } });
  ended = true;
}

/** @param {{value?: unknown, failure?: string}} outcome */
function finish(outcome) {
  report(outcome);
  // Output to a pipe may still be queued.
  process.stdout.write("", () => process.stderr.write("", () => process.exit(0)));
}

/** @param {unknown} error */
function fail(error) {
  if (ended) return;
  if (!(error instanceof Error)) return finish({ failure: JSON.stringify(error) ?? "undefined" });
  const frames = (error.stack ?? "").split("\n").filter((line) => line.includes("file:") && !line.includes("[eval"));
  if (frames.length > 0) console.error([String(error), ...frames].join("\n"));
  finish({ failure: String(error) || "Error" });
}

/**
 * Adds the file and line to a syntax error, which only Node's own loader tells.
 * @param {unknown} error
 * @param {string} file
 * @param {string} input
 */
function located(error, file, input) {
  if (!(error instanceof SyntaxError)) return error;
  const check = file.endsWith(".json") ? undefined : spawnSync(process.execPath, ["--input-type=module", "--check"], { input, encoding: "utf8" });
  const line = /^\[stdin\](:\d+)/.exec(check?.stderr ?? "")?.[1] ?? "";
  return new SyntaxError(`${error.message}, at ${path.basename(file)}${line}`);
}

/** @param {string} file */
function readModule(file) {
  try {
    return readFileSync(file, "utf8").replace(/^\uFEFF/, "");
  } catch (cause) {
    throw new Error(`cannot import ${file}: it is missing, or hidden from a confined script; keep it in the working folder`, { cause });
  }
}

/**
 * Evaluates the script. The files that it imports are kept for the trace, or
 * taken from it; packages and Node's own modules are loaded as usual.
 * @param {Start} start
 */
async function evaluate(start) {
  /** @type {Map<string, vm.Module>} */
  const cache = new Map();

  /** @param {Record<string, unknown>} values */
  function synthetic(values) {
    const module = new vm.SyntheticModule(Object.keys(values), () => {
      for (const [name, value] of Object.entries(values)) module.setExport(name, value);
    });
    return module;
  }

  /**
   * @param {string} url
   * @param {string} source
   * @returns {vm.Module}
   */
  function compile(url, source) {
    const filename = fileURLToPath(url);
    try {
      const module = url.endsWith(".json")
        ? synthetic({ default: JSON.parse(source) })
        : new vm.SourceTextModule(source, {
            identifier: url,
            initializeImportMeta: (meta) => void Object.assign(meta, { url, filename, dirname: path.dirname(filename) }),
            importModuleDynamically: /** @type {any} */ (async (/** @type {string} */ name) => ready(await resolve(name, url))),
          });
      cache.set(url, module);
      return module;
    } catch (error) {
      throw located(error, filename, source);
    }
  }

  /**
   * @param {string} specifier
   * @param {string} from
   */
  async function resolve(specifier, from) {
    if (!/^(\.\.?\/|\/|file:)/.test(specifier)) return synthetic(await import(import.meta.resolve(specifier, from)));
    const url = new URL(specifier, from).href;
    if (url.endsWith(".cjs")) return synthetic(await import(url));
    const file = fileURLToPath(url);
    const name = specifier.startsWith(".") ? path.relative(path.dirname(start.path), file) : specifier;
    const known = cache.get(url);
    if (known) return known;
    const source = start.sealed ? start.modules?.[name] : readModule(file);
    if (source === undefined) throw new Error(`the trace does not hold ${name}`);
    return compile(url, (modules[name] = source));
  }

  /** @type {Promise<unknown>} Two imports must not link one module at once. */
  let linking = Promise.resolve();

  /** @param {vm.Module} module */
  async function ready(module) {
    const link = () => (module.status === "unlinked" ? module.link((name, from) => resolve(name, from.identifier)) : undefined);
    await (linking = linking.then(link, link));
    await module.evaluate();
    return module;
  }

  const script = await ready(compile(pathToFileURL(start.path).href, start.source));
  return /** @type {{default?: unknown}} */ (script.namespace).default;
}

/** @param {Start} start */
async function main(start) {
  if (start.replay) plan = start.order ?? [];
  schedule();
  const script = await evaluate(start);
  if (typeof script !== "function") throw new TypeError("it must export default async function (ctx)");
  loaded = true;
  const chat = (/** @type {unknown} */ prompt) => call(ChannelKind.LLM_ACCESS, "chatRound", prompt);
  const value = await script({ ChannelKind, call, llm: { chat } });
  finish({ value: JSON.parse(JSON.stringify(value) ?? "null") });
}

let unfinished = "";
gateway.setEncoding("utf8").on("data", (chunk) => {
  const lines = String(chunk).split("\n");
  lines[0] = unfinished + lines[0];
  unfinished = lines.pop() ?? "";
  for (const message of lines.map((line) => JSON.parse(line))) {
    if ("source" in message) {
      main(message).catch(fail);
    } else {
      arrived.set(message.id, message);
      schedule();
    }
  }
});
gateway.on("end", () => process.exit(1));

process.on("uncaughtException", fail);
process.on("exit", (code) => report(code ? { failure: `the script called process.exit(${code})` } : { value: null }));
process.on("beforeExit", () => {
  if (arrived.size === 0) return fail(new Error("the script awaits a promise that nothing will settle"));
  plan = undefined; // this script does not follow the recorded order, and would wait for ever
  schedule();
});
