// A small MCP server with bad habits: it logs to standard output, and its tools can die or hang.
const word = { type: "object", properties: { word: { type: "string" } }, required: ["word"] };
const methods = {
  initialize: () => ({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "test", version: "1" } }),
  "tools/list": ({ cursor } = {}) =>
    cursor
      ? { tools: [{ name: "process.id", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }] }
      : { tools: [{ name: "shout", inputSchema: word }], nextCursor: "next" },
  "tools/call": ({ name, arguments: { word } }) => {
    if (word === "die") process.exit(1);
    while (word === "spin");
    if (word === "wait") return;
    const text = name === "shout" ? word.toUpperCase() : String(process.pid);
    return { content: [{ type: "text", text }], isError: word === "fail" };
  },
};

console.log("listening on stdio");
require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) return;
    const reply = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: "no such method" } };
    if (reply.result || reply.error) process.stdout.write(JSON.stringify({ jsonrpc: "2.0", id, ...reply }) + "\n");
  });
