// Hosts JavaScript modules and Cordis plugins for the adaptation engine.
// Requests arrive on standard input and replies leave on standard output, one
// JSON object a line. The process exits when its input ends.
// @ts-check
"use strict";

/**
 * @typedef {object} Request
 * @property {number} id
 * @property {"load" | "call" | "cancel" | "ping"} op `cancel` carries the id of the call to cancel
 * @property {string} unit the adapter's name (load, call)
 * @property {"js" | "cordis"} kind (load)
 * @property {string} module a path or package name (load)
 * @property {unknown} [config] (load)
 * @property {string} tool (call)
 * @property {object} args (call)
 *
 * @typedef {{value?: unknown, text?: string, error?: string}} Reply
 * @typedef {{callId: string, name: string, arguments: object, config: unknown, signal: AbortSignal}} Execution
 *
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} [description]
 * @property {object} [parameters] a JSON Schema
 * @property {boolean} [readOnly]
 * @property {(args: object, execution: Execution) => unknown} execute
 * @property {{render?: (args: object, value: unknown) => {type: string, text?: string}[]}} [output]
 *
 * @typedef {{tools: Map<string, Tool>, config: unknown}} Unit
 */

const { existsSync } = require("node:fs");
const { createRequire } = require("node:module");
const { join, resolve } = require("node:path");
const { createInterface } = require("node:readline");
const { pathToFileURL } = require("node:url");

// Under the engine's limit for a line, which would cost every unit its process.
const MAX_REPLY_BYTES = 24 << 20;

/** @type {Map<string, Unit>} */
const units = new Map();
/** @type {Map<number, AbortController>} */
const running = new Map();
/** @type {(() => unknown)[]} */
const disposers = [];

// What modules print must not mix with the replies, nor their forks rerun this script.
const writeReply = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);
process.execArgv.splice(process.execArgv.lastIndexOf("-e"));
// By default one module's forgotten promise would end the process, and its neighbours with it.
process.on("unhandledRejection", (reason) => console.error("Unhandled rejection:", reason));

/**
 * Imports a file, a package's folder or a package, as seen from another file.
 * @param {string} specifier
 * @param {string} from
 * @param {string} [instance] gives the importer a copy of its own
 * @returns {Promise<{exported: any, file: string}>}
 */
async function importFrom(specifier, from, instance) {
  let file;
  try {
    file = createRequire(from).resolve(specifier);
  } catch {
    // `require` cannot see a package that exports only for `import`.
    return { exported: await import(specifier), file: from };
  }
  const url = pathToFileURL(file);
  if (instance) {
    url.search = instance;
    delete require.cache[file];
  }
  return { exported: await import(url.href), file };
}

/**
 * Takes as a tool each export that is a function or has `execute`.
 * @param {any} exported
 * @param {Map<string, Tool>} tools
 */
function collectExports(exported, tools) {
  const members = typeof exported.default === "function" ? { [exported.default.name]: exported.default } : exported.default;
  for (const [name, member] of Object.entries({ ...members, ...exported })) {
    const execute = typeof member === "function" ? member : member?.execute?.bind(member);
    if (execute && !["", "default", "module.exports"].includes(name)) tools.set(name, { ...member, name, execute });
  }
  if (tools.size === 0) throw new Error("it has no tools: export a named function, or an object with execute, for each");
}

/**
 * Finds the Cordis that is installed beside a plugin, if there is one.
 * @param {string} file
 */
async function findCordis(file) {
  for (const name of ["@deepseek-ai/cordis", "cordis"]) {
    const folders = createRequire(file).resolve.paths(name) ?? [];
    if (folders.some((folder) => existsSync(join(folder, name)))) return (await importFrom(name, file)).exported;
  }
}

/**
 * Applies a plugin in a context whose one service is `tools`.
 * @param {{exported: any, file: string}} module
 * @param {Unit} unit
 */
async function applyPlugin({ exported, file }, { tools, config = {} }) {
  const plugin = typeof exported.apply === "function" ? exported : exported.default;
  if (typeof plugin?.apply !== "function") throw new Error("it exports no apply(ctx, config), so it is not a Cordis plugin");
  const injected = Array.isArray(plugin.inject) ? plugin.inject : (plugin.inject?.required ?? []);
  const missing = injected.filter((/** @type {string} */ name) => name !== "tools");
  if (missing.length > 0) throw new Error(`it needs services that only its own host has: ${missing.join(", ")}`);

  const service = {
    /** @param {Tool} tool */
    register(tool) {
      if (tools.has(tool.name)) throw new Error(`the tool ${tool.name} is registered twice`);
      tools.set(tool.name, tool);
      return () => void tools.delete(tool.name);
    },
  };
  const cordis = await findCordis(file);
  if (!cordis) {
    const ctx = bareContext(service);
    await (typeof plugin === "function" ? plugin(ctx, config) : plugin.apply(ctx, config));
    return;
  }
  const root = new cordis.Context();
  root.baseUrl = pathToFileURL(file).href;
  root.provide("tools", service);
  const fiber = root.plugin(plugin, config);
  disposers.push(() => fiber.dispose());
  await fiber;
}

/**
 * The part of a Cordis context that a plugin needs in order to register tools.
 * @param {object} tools
 */
function bareContext(tools) {
  return {
    tools,
    logger: Object.assign(() => console, console),
    get: (/** @type {string} */ name) => (name === "tools" ? tools : undefined),
    on: () => () => {},
    /** @param {() => unknown} start */
    effect(start) {
      const dispose = start();
      if (typeof dispose === "function") disposers.push(() => dispose());
      return dispose;
    },
  };
}

/**
 * @param {Request} request
 * @returns {Promise<Reply>}
 */
async function load({ unit: name, kind, module: specifier, config }) {
  const module = await importFrom(existsSync(specifier) ? resolve(specifier) : specifier, resolve("host.cjs"), name);
  /** @type {Unit} */
  const unit = { tools: new Map(), config };
  if (kind === "cordis") await applyPlugin(module, unit);
  else collectExports(module.exported, unit.tools);
  units.set(name, unit);
  const value = [...unit.tools.values()].map((tool) => ({
    name: tool.name,
    description: String(tool.description ?? ""),
    schema: tool.parameters,
    readOnly: tool.readOnly === true,
  }));
  return { value };
}

/**
 * @param {Request} request
 * @returns {Promise<Reply>}
 */
async function call({ id, unit: name, tool: toolName, args }) {
  const unit = units.get(name);
  const tool = unit?.tools.get(toolName);
  if (!unit || !tool) throw new Error(`the module no longer offers ${toolName}`);
  const controller = new AbortController();
  running.set(id, controller);
  try {
    const value = await tool.execute(args, {
      callId: String(id),
      name: toolName,
      arguments: args,
      config: unit.config,
      // Node makes the signal on first use, and it costs more than the rest of a call.
      get signal() {
        return controller.signal;
      },
    });
    const blocks = tool.output?.render?.(args, value);
    return { value: value ?? null, text: blocks?.map((block) => block.text ?? `[${block.type}]`).join("\n") };
  } finally {
    running.delete(id);
  }
}

/** @param {Request} request */
async function serve(request) {
  const { id, op } = request;
  if (op === "cancel") return running.get(id)?.abort();
  let line;
  try {
    line = JSON.stringify({ id, ...(op === "ping" ? {} : await (op === "load" ? load : call)(request)) });
  } catch (error) {
    line = JSON.stringify({ id, error: (error instanceof Error ? error.message : String(error)) || "the tool threw" });
  }
  if (Buffer.byteLength(line) > MAX_REPLY_BYTES) line = JSON.stringify({ id, tooLarge: true, error: "the reply is too large" });
  writeReply(`\x1e${line}\n`);
}

createInterface({ input: process.stdin })
  .on("line", (line) => void serve(JSON.parse(line)))
  .on("close", async () => {
    await Promise.allSettled(disposers.map(async (dispose) => dispose()));
    process.exit(0);
  });
