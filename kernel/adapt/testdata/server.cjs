// A small MCP server with bad habits: it logs to standard output, and its tools can die or hang.
const word = { type: "object", properties: { word: { type: "string" } }, required: ["word"] };
let cancelled = 0;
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
    if (word === "refuse") return false;
    if (word === "odd") return { content: [{ type: "hologram" }, { type: "text", text: "rest" }], structuredContent: { id: "BIG" } };
    if (word === "cancelled") return { content: [{ type: "text", text: String(cancelled) }] };
    const text = name === "shout" ? word.toUpperCase() : String(process.pid);
    return { content: [{ type: "text", text }], isError: word === "fail" };
  },
};

console.log("listening on stdio");
require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    if (method === "notifications/cancelled") cancelled++;
    if (id === undefined) return;
    const result = method in methods && methods[method](params);
    if (result === undefined) return;
    const reply = result ? { result } : { error: { code: -32601, message: "no such method" } };
    process.stdout.write(JSON.stringify({ jsonrpc: "2.0", id, ...reply }).replace('"BIG"', "9007199254740993") + "\n");
  });
