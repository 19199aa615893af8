// Calls to the HTTP API.

import { t } from "./words.js";

/** @import {Overview, Page} from "./types.js" */

/** An answer in which the server says no. Anything else that is thrown never reached it. */
export class Refusal extends Error {
  /** @param {string} message @param {number} [status] */
  constructor(message, status = 409) {
    super(message);
    this.status = status;
  }
}

/** Keeps a token if the server takes it, so that a stale link cannot displace a good one. @param {string} token */
export async function signIn(token) {
  const accepted = /^[!-~]+$/.test(token) && (await fetch("api/workspaces", { headers: { Authorization: `Bearer ${token}` } })).ok;
  if (accepted) localStorage.setItem("token", token);
  return accepted;
}

/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** One workspace's API, for as long as one page is shown. */
export class Api {
  /** @param {string} workspace @param {AbortSignal} signal */
  constructor(workspace, signal) {
    this.workspace = workspace;
    this.signal = signal;
  }

  /** @param {string[]} path @param {Record<string, string|number>} [query] @param {RequestInit} [options] */
  async request(path, query = {}, options = {}) {
    const search = new URLSearchParams({ ...query, workspace: this.workspace });
    const headers = { Authorization: `Bearer ${localStorage.getItem("token")}`, "Content-Type": "application/json" };
    const response = await fetch(`api/${path.map(encodeURIComponent).join("/")}?${search}`, { headers, signal: this.signal, ...options });
    if (response.ok) return response;
    const { message } = await response.json().catch(() => ({ message: t("The server answered with status {0}.", response.status) }));
    throw new Refusal(message, response.status);
  }

  /** @param {string[]} path @param {Record<string, string|number>} [query] */
  async get(path, query) {
    return (await this.request(path, query)).json();
  }

  /** Leaving the page does not cancel an action. @param {string[]} path @param {object} body */
  async send(path, body, method = "POST") {
    return (await this.request(path, {}, { method, body: JSON.stringify(body), signal: null })).json();
  }

  /** Sends an action whose answer is a controller result, and throws if that was refused. @param {string[]} path @param {object} body */
  async act(path, body) {
    const result = await this.send(path, body);
    if (result.exit_code === 2) throw new Refusal(result.message);
    return result;
  }

  /** Repeats some work, with a rest between, until the page is left. @param {number} ms @param {() => unknown} work */
  async every(ms, work) {
    for (await pause(ms); !this.signal.aborted; await pause(ms)) await work();
  }

  /**
   * Follows a run until the page is left, and reconnects by itself. A hidden tab
   * lets go, since a browser has only six connections to a server.
   * @param {string} run
   * @param {number} after the last record already seen
   * @param {{events: (page: Page) => void, status: (overview: Overview) => void, error: (failure: {message: string}) => void}} listeners
   */
  async follow(run, after, listeners) {
    for (; !this.signal.aborted; await pause(1000)) {
      if (document.hidden) continue;
      const connection = new AbortController();
      const signal = AbortSignal.any([this.signal, connection.signal]);
      document.addEventListener("visibilitychange", () => connection.abort(), { signal });
      try {
        for await (const { event, id, data } of messages(await this.request(["runs", run, "events"], { after }, { signal }))) {
          after = Number(id);
          listeners[/** @type {keyof typeof listeners} */ (event)](JSON.parse(data));
          if (event === "error") return;
        }
      } catch (error) {
        // A run that another program began has no journal until it is resumed.
        if (error instanceof Refusal && error.status === 404) await this.get(["runs", run]).then(listeners.status, () => {});
      } finally {
        connection.abort();
      }
    }
  }
}

/** Reads server-sent events. EventSource cannot send a token. @param {Response} response */
async function* messages(response) {
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", read = await reader.read(); !read.done; read = await reader.read()) {
    const blocks = (rest + read.value).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const block of blocks) {
      const [event, id, data] = block.split("\n").map((line) => line.slice(line.indexOf(": ") + 2));
      if (data) yield { event, id, data };
    }
  }
}
