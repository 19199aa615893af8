// The toggle is stored nowhere. DSH logs each command and message, so the last
// /orbit-toggle in a session's log is its state, also after a restart.

import { textsOf } from "./messages.js";

/** @import { Context, Message, Session, SessionEvent } from "./types.js" */

/**
 * The slash command that starts one of a user's text blocks, and what follows it.
 * @param {Partial<Message>} message
 */
export function commandsIn({ source, content = [] }) {
  return (source?.kind === "user" ? textsOf(content) : []).flatMap((text) => {
    const match = /^\s*(\/[a-z-]+)(?=\s|$)/.exec(text);
    return match ? [{ name: match[1], text: text.slice(match[0].length) }] : [];
  });
}

/** @param {string | undefined} word */
const parse = (word = "") => new Map([["on", true], ["off", false]]).get(word.trim().toLowerCase());

/** What to answer to /orbit-toggle. @param {string} word */
export function setToggle(word) {
  const enabled = parse(word);
  if (enabled === undefined) return { ok: false, text: "ORBIT_USAGE: say /orbit-toggle on or /orbit-toggle off" };
  return { ok: true, text: enabled ? "Orbit is on: it takes every message of this session." : "Orbit is off: it takes only /agent-orbit." };
}

/** @param {boolean} enabled @param {SessionEvent} event */
function follow(enabled, { type, data }) {
  if (type === "command/run" && data.name === "orbit-toggle") return parse(data.args) ?? enabled;
  if (type === "user/message") return parse(commandsIn(data).findLast(({ name }) => name === "/orbit-toggle")?.text) ?? enabled;
  return enabled;
}

/** @param {Session} session */
export const isToggledOn = (session) => session.events.reduce(follow, false);

/** @param {Context} ctx */
export function projectToggle(ctx) {
  ctx.sessionProjections.register({
    key: "orbitSession",
    stateVersion: 1,
    schema: { parse: (/** @type {unknown} */ view) => view },
    init: () => false,
    apply: follow,
    view: (/** @type {boolean} */ enabled) => ({ enabled }),
  });
}
