// The console's words. English is the key, so tsc refuses a phrase that has no Chinese.

import { chinese } from "./chinese.js";

/** @typedef {keyof typeof chinese} Phrase */

export const language = () => (localStorage.getItem("language") ?? navigator.language).startsWith("zh") ? "zh-CN" : "en";

/** @param {Phrase} phrase @param {...(string|number)} values for {0}, {1} and so on */
export function t(phrase, ...values) {
  return (language() === "en" ? phrase : chinese[phrase]).replace(/\{(\d)\}/g, (_, n) => values[n].toLocaleString(language()));
}

/** @param {number} n @param {Phrase} one @param {Phrase} several */
export const counted = (n, one, several) => t(n === 1 ? one : several, n);

/** @type {Record<string, Phrase>} */
const terms = {
  PLAN: "Plan", EXECUTE: "Execute", EVALUATE: "Evaluate", CORRECT: "Correct", RECOVER: "Recover",
  NEEDS_USER: "Needs you", SUCCESS: "Success", BUDGET_EXHAUSTED: "Exhausted", STOPPED: "Stopped",
  commander: "Commander", executor: "Executor", watchdog: "Watchdog", candidate: "Candidate", judge: "Judge", supervisor: "Supervisor",
  role: "Role", provider: "Provider", channel: "Channel", plugin: "Plugin", adapter: "Adapter",
  user: "Your check", plan: "Plan's check", step: "Step's check",
};

/** Names a phase, a role or a kind. "candidate 2" keeps its number. @param {string} name */
export const term = (name) => name.replace(/^\w+/, (word) => Object.hasOwn(terms, word) ? t(terms[word]) : word);

/** @type {Phrase[]} */
const milestones = [
  "Planning", "Plan: {0}", "Asking the candidates", "{0} usable proposals go to the Judge", "Candidate {0} wins ({1})",
  "No candidate was promoted", "Put back what the step was not allowed to change", "The Watchdog is looking at step {0}",
  "Step {0}: {1}", "Step {0} passed", "Step {0} needs a correction", "Final review",
];

/** Translates a milestone that the server has worded. One that is not known stays as it is. @param {string} title */
export function milestone(title) {
  for (const phrase of milestones) {
    const match = new RegExp(`^${phrase.replace(/[()]/g, "\\$&").replace(/\{\d\}/g, "(.*?)")}$`, "s").exec(title);
    if (match) return t(phrase, ...match.slice(1));
  }
  return title;
}
