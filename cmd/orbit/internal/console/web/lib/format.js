// Numbers and times, as people read them.

import { language } from "./words.js";

/** @import {Route, Tokens} from "./types.js" */

/** Stands for a figure that is not known, which is not the same as zero. */
export const unknown = "—";

/** @param {number} n */
export const whole = (n) => n.toLocaleString("en");

/** @param {number} n */
export const compact = (n) => n < 10_000 ? whole(n) : n.toLocaleString(language(), { notation: "compact", maximumFractionDigits: 1 });

/** @param {number|undefined} usd */
export function dollars(usd) {
  if (usd === undefined) return unknown;
  return "$" + usd.toLocaleString("en", usd > 0 && usd < 0.1 ? { maximumSignificantDigits: 2 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 });
}

/** The share of input that came from the provider's cache. @param {Tokens} tokens */
export const hitRate = (tokens) => tokens.cache_read_tokens / (tokens.input_tokens + tokens.cache_read_tokens);

/** @param {number} share */
export const percent = (share) => Number.isFinite(share) ? `${Math.round(share * 100)}%` : unknown;

/** @param {number} ms */
export function duration(ms) {
  if (!Number.isFinite(ms)) return unknown;
  const seconds = Math.floor(Math.max(ms, 0) / 1000), minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
  if (minutes > 0) return `${minutes}m ${seconds % 60}s`;
  return `${seconds}s`;
}

/** A duration that may be under a second. @param {number} ms */
export const lapse = (ms) => ms < 1000 ? `${ms}ms` : ms < 10_000 ? `${(ms / 1000).toFixed(1)}s` : duration(ms);

/** @param {number} at */
export const clock = (at) => new Date(at).toTimeString().slice(0, 8);

/** @param {string} at */
export const date = (at) => new Date(at).toLocaleString(language(), { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

/** @param {Route} route */
export const routeName = (route) => route.model ? `${route.provider}/${route.model}` : unknown;
