// Converts between Orbit's chat messages and DSH's content blocks.

import { randomUUID } from "node:crypto";

/** @import { Block, Message, OrbitMessage, Route } from "./types.js" */

/** @param {string} text @returns {Block} */
const textBlock = (text) => ({ type: "text", text });

/** @param {string} text @returns {Message} */
export const userMessage = (text) => ({ id: randomUUID(), role: "user", source: { kind: "user" }, content: [textBlock(text)] });

/** @param {Block[]} blocks @param {"text" | "reasoning"} type */
export const textsOf = (blocks, type = "text") => blocks.flatMap((block) => (block.type === type ? [block.text] : []));

/**
 * @param {OrbitMessage} message
 * @param {Route} route
 * @param {(dataUrl: string) => Promise<unknown>} attach
 * @returns {Promise<Message>}
 */
export async function toDsh(message, { provider, model }, attach) {
  const id = randomUUID();
  const text = message.content ?? "";
  if (message.role === "assistant") {
    const source = { kind: "model", provider, model, replayState: message.host_state?.replayState };
    return { id, role: "assistant", source, content: assistantBlocks(message) };
  }
  if (message.role === "tool") {
    const callId = message.tool_call_id;
    const content = [textBlock(text)];
    return { id, role: "user", source: { kind: "tool", callId }, content: [{ type: "tool-result", toolCallId: callId, content }] };
  }
  const said = { ...userMessage(text), role: message.role };
  for (const url of message.images ?? []) {
    try {
      said.content.push({ type: "image", attachment: await attach(url) });
    } catch (error) {
      said.content.push(textBlock(`[The image cannot be shown: ${error}]`));
    }
  }
  return said;
}

/**
 * A provider's signatures belong to blocks by position, so the reply is cut up as it came.
 * @param {OrbitMessage} message
 * @returns {Block[]}
 */
function assistantBlocks(message) {
  const calls = (message.tool_calls ?? []).map(({ id, name, arguments: args }) => ({ id, name, arguments: args }));
  const rest = { reasoning: message.reasoning ?? "", text: message.content ?? "" };
  const layout = message.host_state?.layout ?? [
    ...Object.entries(rest).flatMap(([type, text]) => (text ? [{ type, length: text.length }] : [])),
    ...calls.map(() => ({ type: "tool-call", length: 0 })),
  ];
  return layout.flatMap(
    /** @returns {Block[]} */ ({ type, length }, index) => {
      if (type !== "text" && type !== "reasoning") return calls.splice(0, 1).map((call) => ({ type: "tool-call", ...call }));
      // Masking may have changed the length, so the last block of a kind takes all that is left.
      const isLast = index === layout.findLastIndex((block) => block.type === type);
      const text = isLast ? rest[type] : rest[type].slice(0, length);
      rest[type] = rest[type].slice(text.length);
      return [{ type, text }];
    },
  );
}

/**
 * @param {Block[]} blocks
 * @param {unknown} replayState
 * @returns {OrbitMessage}
 */
export function fromDsh(blocks, replayState) {
  const layout = blocks.map((block) => ({ type: block.type, length: "text" in block ? block.text.length : 0 }));
  return {
    role: "assistant",
    content: textsOf(blocks).join(""),
    reasoning: textsOf(blocks, "reasoning").join(""),
    tool_calls: blocks.filter((block) => block.type === "tool-call"),
    host_state: replayState === undefined ? undefined : { replayState, layout },
  };
}
