import { fromDsh, textsOf, toDsh } from "./messages.js";

/** @import { Block, Context, Continuation, Lender, Message, Route } from "./types.js" */

/**
 * What Orbit may ask of DSH during one call. No credential crosses the link.
 * @param {Context} ctx
 * @returns {Lender}
 */
export function lend(ctx) {
  /** Orbit sends a message once, and then names its place here. @type {{ messages: Promise<Message>[], tools?: object[] }[]} */
  const slots = [];
  /** @param {string} dataUrl */
  const attach = async (dataUrl) => {
    const [mediaType, base64] = dataUrl.slice("data:".length).split(";base64,");
    return ctx.get("attachments")?.saveImage({ mediaType, data: Buffer.from(base64, "base64") });
  };

  return {
    /** @param {Route} route */
    async describe({ provider, model }) {
      if (!ctx.llm.listProviders().some(({ id }) => id === provider)) return null;
      const models = (await ctx.llm.listModels(provider)).map(({ id }) => id);
      if (models.length > 0 && !models.includes(model)) return { models };
      const info = await ctx.llm.resolveModelInfo(provider, model);
      return {
        models,
        efforts: info.reasoning?.efforts.map(({ id }) => id),
        context_window: info.context?.contextWindow,
        images: Boolean(ctx.get("attachments") && info.inputModalities?.includes("image")),
      };
    },

    /** @param {Continuation} request @param {AbortSignal} signal */
    async complete({ provider, model, effort, slot, keep, messages: added, tools }, signal) {
      const held = keep === 0 ? (slots[slot] = { messages: [], tools }) : slots[slot];
      held.messages.length = keep;
      for (const message of added) held.messages.push(toDsh(message, { provider, model }, attach));
      const messages = await Promise.all(held.messages);
      const system = messages.filter(({ role }) => role === "system").flatMap(({ content }) => textsOf(content));
      const stream = ctx.llm.stream({
        provider,
        model,
        reasoningEffort: effort,
        system: system.join("\n\n") || undefined,
        messages: messages.filter(({ role }) => role !== "system"),
        tools: held.tools,
        signal,
      });
      /** @type {Block[]} */
      const blocks = [];
      let usage;
      for await (const chunk of stream) {
        if (chunk.type === "block-end") {
          blocks[chunk.index] = chunk.block;
        } else if (chunk.type === "usage") {
          const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = chunk.usage;
          usage = { input_tokens: inputTokens, output_tokens: outputTokens, cache_read_tokens: cacheReadTokens, cache_write_tokens: cacheWriteTokens };
        } else if (chunk.type === "finish") {
          const { kind, failure } = chunk.reason;
          if (failure) return { failure: { code: failure.code, message: failure.message, status: failure.status, retry_after_ms: failure.providerRetryAfterMs } };
          return { message: fromDsh(blocks.filter(Boolean), chunk.replayState), usage, cut_off: kind === "max-tokens" };
        }
      }
      return { failure: { code: "STREAM_CLOSED", message: "the reply ended before it was finished" } };
    },

    /** @param {{ query: string }} request @param {AbortSignal} signal */
    async search({ query }, signal) {
      return (await ctx.get("web")?.search({ query }, signal))?.sources ?? [];
    },
  };
}
