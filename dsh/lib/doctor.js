import { createRequire } from "node:module";

/** @import { Context, Finding, Services } from "./types.js" */

const testedVersions = ["0.1.0-rc.8"];

/** @type {{ service: keyof Services, methods: string[], lost: string, vital?: boolean, web?: boolean }[]} */
const needs = [
  { service: "llm", methods: ["stream", "listProviders", "listModels", "resolveModelInfo"], lost: "DSH's models cannot be borrowed", vital: true },
  { service: "tools", methods: ["register"], lost: "there is no orbit_controller", vital: true },
  { service: "sandboxPolicy", methods: ["resolve"], lost: "the permission mode is unknown, so every run is read-only", vital: true },
  { service: "settings", methods: ["register", "get"], lost: "there is no orbit_controller, / menu entry or web control", vital: true },
  { service: "launchEnvironment", methods: ["get"], lost: "variables from a project's .env cannot be kept from Orbit" },
  { service: "commands", methods: ["register"], lost: "Orbit's commands are not in the / menu" },
  { service: "agentDefaultModel", methods: ["currentSelection"], lost: "each role needs a model in the settings" },
  { service: "goals", methods: ["get"], lost: "an active Goal goes unnoticed" },
  { service: "web", methods: ["search"], lost: "web_search needs orbit.web.search in the settings" },
  { service: "attachments", methods: ["saveImage"], lost: "models are shown no images" },
  { service: "apiProxy", methods: ["sessions.models"], lost: "the tool's Executor follows the last request and not the picker", web: true },
  { service: "connection", methods: ["rpc.handle"], lost: "there is no web control", web: true },
  { service: "sessionProjections", methods: ["register"], lost: "the web control cannot show the toggle", web: true },
];

/**
 * The plugin's part of doctor's report.
 * @param {Context} ctx
 * @param {Map<string, string>} faults
 * @returns {Finding[]}
 */
export function examineDsh(ctx, faults) {
  /** @type {Finding[]} */
  const findings = [];
  for (const { service, methods, lost, vital, web } of needs) {
    if (web && !ctx.get("webServer")) continue;
    const missing = methods.filter((path) => typeof path.split(".").reduce(member, ctx.get(service)) !== "function");
    if (missing.length > 0) {
      findings.push({ name: `dsh-${service}`, status: vital ? "fail" : "warn", detail: `this DSH has no ${service}.${missing.join(", ")}: ${lost}` });
    }
  }
  for (const [part, fault] of faults) findings.push({ name: `dsh-${part}`, status: "fail", detail: `did not load: ${fault}` });
  if (findings.length === 0) findings.push({ name: "dsh-services", status: "pass", detail: "every service that Orbit uses is there" });

  const version = dshVersion(ctx);
  const tested = testedVersions.includes(version);
  const detail = tested ? version : `this is ${version}, and the plugin was tested on ${testedVersions.join(", ")}`;
  return [...findings, { name: "tested-dsh-version", status: tested ? "pass" : "warn", detail }];
}

/** @param {unknown} owner @param {string} key @returns {unknown} */
const member = (owner, key) => Object(owner)[key];

/** @param {Context} ctx @returns {string} */
function dshVersion(ctx) {
  try {
    return createRequire(ctx.baseUrl)("@deepseek-ai/dsh-base/package.json").version;
  } catch {
    return "an unknown version";
  }
}
