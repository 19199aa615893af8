import { Control } from "./control.js";
import { borrowReact } from "./react.js";
import { words } from "./words.js";

/** @import { RpcResult } from "../lib/types.js" */
/** @import { ClientContext, React } from "./types.js" */

const slot = "conversation.input.right";

/** @param {ClientContext} ctx @param {React} react */
export function mount(ctx, react) {
  borrowReact(react);
  ctx.effect(() => ctx.locale.register("orbit", words));
  ctx.effect(() => {
    const sheet = Object.assign(document.createElement("link"), { rel: "stylesheet", href: new URL("style.css", import.meta.url).href });
    document.head.append(sheet);
    return () => sheet.remove();
  });
  const scope = ctx.settingsScope.bind({ namespace: "orbit" });
  /** @param {string} sessionId */
  const inject = (sessionId) => ({
    scope,
    directory: ctx.modelDirectories.directoryFor(sessionId),
    isSubagent: ctx.sessions.subagentAddress(sessionId) !== undefined,
    fetchView: () => ctx.connection.rpc.call("/orbit", "view", { sessionId }).then(unwrap),
    /** @param {boolean} enabled */
    toggle: (enabled) => ctx.remote.commands.execute(sessionId, `/orbit-toggle ${enabled ? "on" : "off"}`, []).then(unwrap),
  });
  ctx.slots.inject(slot, () => ctx.slots.register({ name: slot, id: "orbit", order: 100, locale: "orbit", inject }, Control));
}

/** @template T @param {RpcResult<T>} result */
function unwrap(result) {
  if (!result.ok) throw new Error(result.error.message);
  return result.value;
}
