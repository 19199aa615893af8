export const name = "greeter";
export const inject = ["tools"];

export function apply(ctx, config) {
  ctx.tools.register({
    name: "greet",
    description: "Greets somebody.",
    parameters: { type: "object", properties: { who: { type: "string" } }, required: ["who"] },
    output: { render: (_, value) => [{ type: "text", text: `${value.greeting}!` }] },
    execute: async ({ who }) => ({ greeting: `${config.word}, ${who}` }),
  });
}
