import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { examineDsh } from "./doctor.js";
import { lend } from "./lender.js";
import { callHost, refusal } from "./link.js";
import { findProgram, howToInstall, trustedEnvironment } from "./program.js";

/** @import { Agent, CallOptions, Config, Context } from "./types.js" */

const ownKeys = ["binary", "registerTool", "slashCommand"];

/** @param {CallOptions} options */
export const workspaceOf = ({ agent, cwd }) => cwd ?? agent?.session.header.cwd;

/** Whether DSH answers one message and exits. @param {Context} ctx */
export const isHeadless = (ctx) => Boolean(ctx.get("headlessStartup"));

/** The service behind ctx.orbit and ctx.cx. A refusal is a result with `ok: false`, never a rejection. */
export class Orbit {
  /** Why a part of the plugin did not mount. @type {Map<string, string>} */
  faults = new Map();
  #ctx;
  #config;
  #unloading = new AbortController();

  /** @param {Context} ctx @param {Config} config */
  constructor(ctx, config) {
    this.#ctx = ctx;
    this.#config = config;
    ctx.effect(() => () => this.#unloading.abort());
  }

  /** @param {object} input of orbit_controller @param {CallOptions} [options] */
  async controller(input, options) {
    const { value, text } = await this.call({ method: "controller", input }, options);
    return { ...value, text };
  }

  /** @param {object} input @param {CallOptions} [options] */
  run = (input, options) => this.controller({ ...input, action: "run" }, options);
  /** @param {object} [input] @param {CallOptions} [options] */
  resume = (input, options) => this.controller({ ...input, action: "resume" }, options);
  /** @param {CallOptions} [options] */
  stop = (options) => this.controller({ action: "stop" }, options);
  /** @param {CallOptions} [options] */
  status = (options) => this.controller({ action: "status" }, options);
  /** @param {CallOptions} [options] */
  doctor = (options) => this.controller({ action: "doctor" }, options);
  /** The outline of the run that the agent's session owns, or null. @param {CallOptions} [options] */
  snapshot = async (options) => (await this.call({ method: "view" }, options)).value?.snapshot ?? null;

  /** What the user has to mend before Orbit can be used, if anything. */
  problem() {
    return this.#program() ? this.#misplacedSettings() : howToInstall(this.#named());
  }

  /**
   * Makes one call of the link.
   * @param {{ method: string, input?: object, name?: string, text?: string, brief?: boolean }} call
   * @param {CallOptions} [options]
   */
  async call(call, options = {}) {
    const ctx = this.#ctx;
    const { agent, signal, onProgress } = options;
    const dir = workspaceOf(options);
    const program = this.#program(dir ?? process.cwd());
    if (!program) return refusal(howToInstall(this.#named()));
    const misplaced = this.#misplacedSettings();
    if (misplaced && call.method !== "fence") return refusal(misplaced);

    const model = options.model ?? (agent && (await this.#modelOf(agent)));
    const permission = () => ctx.get("sandboxPolicy")?.resolve({ session: agent?.session }).mode;
    const session = {
      id: agent?.session.id,
      model,
      default: ctx.get("agentDefaultModel")?.currentSelection(),
      permission: permission(),
      goal_active: agent && ctx.get("goals")?.get(agent)?.phase === "active",
      search: Boolean(ctx.get("web")),
      headless: isHeadless(ctx),
    };
    // A driver keeps the confinement that it began with, so a change of mode interrupts it.
    const outdated = new AbortController();
    const unwatch = ctx.on("session/event", (changed) => {
      if (changed === agent?.session && permission() !== session.permission) outdated.abort();
    });
    try {
      const outcome = await callHost(
        { ...call, dir, launch_dir: process.cwd(), session, findings: examineDsh(ctx, this.faults) },
        {
          program,
          env: trustedEnvironment(ctx),
          lender: lend(ctx),
          signal: AbortSignal.any([this.#unloading.signal, outdated.signal, ...(signal ? [signal] : [])]),
          onProgress,
        },
      );
      return outdated.signal.aborted && !outcome.ok ? { ...outcome, text: `The session's permission mode changed.\n\n${outcome.text}` } : outcome;
    } finally {
      unwatch();
    }
  }

  #named() {
    return this.#config.binary ?? trustedEnvironment(this.#ctx).ORBIT_BIN;
  }

  /** @param {string} [workspace] */
  #program(workspace) {
    // A session opened in the home folder is no repository, and ~/go/bin is the user's own.
    return findProgram(this.#named(), workspace === homedir() ? undefined : workspace);
  }

  /** Ignoring a tool list or a route in silence would be worse than refusing to run. */
  #misplacedSettings() {
    const keys = Object.keys(this.#config).filter((key) => !ownKeys.includes(key));
    if (keys.length === 0) return undefined;
    return `ORBIT_SETTINGS_INVALID: move ${keys.join(", ")} from the plugin's row in cordis.patch.yml to the \`orbit:\` section of DSH's settings.yaml, where the orbit program reads them.`;
  }

  /**
   * The picker's choice, or else the model of the last request. agent.options follows neither.
   * @param {Agent} agent
   */
  async #modelOf({ session }) {
    const picked = await this.#ctx.get("apiProxy")?.sessions?.models?.({ rpcId: randomUUID(), payload: { sessionId: session.id } });
    return picked?.result.ok ? picked.result.value.current : session.requestHeader()?.config;
  }
}
