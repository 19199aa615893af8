import { readFileSync, readdirSync } from "node:fs";

/** @import { Orbit } from "./service.js" */
/** @import { Context } from "./types.js" */

const folder = new URL("../web/", import.meta.url);

/**
 * Serves the web control: its modules, which DSH would want bundled into one, and its view of a session.
 * @param {Context} ctx
 * @param {Orbit} orbit
 */
export function serveControl(ctx, orbit) {
  for (const file of readdirSync(folder).filter((name) => /\.(js|css)$/.test(name))) {
    const headers = { "content-type": `text/${file.endsWith(".js") ? "javascript" : "css"}; charset=utf-8`, "cache-control": "no-cache" };
    const body = readFileSync(new URL(file, folder));
    ctx.effect(() =>
      ctx.webServer.register({ kind: "exact", path: `/orbit-web/${file}`, handler: (_, response) => response.writeHead(200, headers).end(body) }),
    );
  }
  ctx.connection.rpc.handle(
    "/orbit",
    async (_endpoint, payload) => {
      const agent = ctx.agents.get(String(payload?.sessionId));
      const outcome = agent && (await orbit.call({ method: "view" }, { agent }));
      return { ok: true, value: outcome?.ok ? outcome.value : { problem: outcome?.text } };
    },
    { authority: "trusted-host" },
  );
}
