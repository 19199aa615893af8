import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join, relative } from "node:path";

/** @import { Context } from "./types.js" */

/** @param {string | undefined} named */
export const howToInstall = (named) =>
  `ORBIT_BINARY_MISSING: ${named ? `${named} is not the absolute path of a program` : "the orbit program is not on DSH's PATH"}. ` +
  "Take it from the release that holds this plugin, or build it with `go install ./cmd/orbit` in Orbit's source. " +
  "Then put it on PATH, or give its absolute path in ORBIT_BIN.";

/**
 * DSH copies the launch folder's .env into its own environment. Orbit must not
 * inherit that, or a repository could choose its program, settings and hooks.
 * @param {Context} ctx
 */
export function trustedEnvironment(ctx) {
  const launch = ctx.get("launchEnvironment");
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => launch?.get(name)?.source !== "project-env"));
}

/**
 * Finds the program that the user named, or else one on PATH that the workspace does not supply.
 * @param {string | undefined} named
 * @param {string} [workspace]
 */
export function findProgram(named, workspace) {
  if (named) return isAbsolute(named) && isProgram(named) ? named : undefined;
  const file = process.platform === "win32" ? "orbit.exe" : "orbit";
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !(workspace && isInside(workspace, folder)))
    .map((folder) => join(folder, file))
    .find(isProgram);
}

/** @param {string} parent @param {string} path */
function isInside(parent, path) {
  const route = relative(parent, path);
  return !isAbsolute(route) && route.split(/[/\\]/)[0] !== "..";
}

/** @param {string} path */
function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
