import { fromDsh, toDsh } from "./messages.js";

/** @import { Block, Context, Lender, OrbitRequest, Route } from "./types.js" */

/**
 * What Orbit may ask of DSH during one call. No credential crosses the link.
 * @param {Context} ctx
 * @returns {Lender}
 */
export function lend(ctx) {
  /** @type {Map<string, Promise<unknown> | undefined>} */
  const attached = new Map();
  /** @param {string} dataUrl */
  const attach = async (dataUrl) => {
    if (!attached.has(dataUrl)) {
      const [mediaType, base64] = dataUrl.slice("data:".length).split(";base64,");
      attached.set(dataUrl, ctx.get("attachments")?.saveImage({ mediaType, data: Buffer.from(base64, "base64") }));
    }
    return attached.get(dataUrl);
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

    /** @param {OrbitRequest} request @param {AbortSignal} signal */
    async complete({ provider, model, effort, messages, tools }, signal) {
      const system = messages.filter(({ role }) => role === "system");
      const turns = messages.filter(({ role }) => role !== "system");
      const stream = ctx.llm.stream({
        provider,
        model,
        reasoningEffort: effort,
        system: system.map(({ content }) => content).join("\n\n") || undefined,
        messages: await Promise.all(turns.map((message) => toDsh(message, { provider, model }, attach))),
        tools,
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
