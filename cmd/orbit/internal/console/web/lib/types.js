// The shapes that the API sends, as far as the console reads them.

/**
 * @typedef {"PLAN"|"EXECUTE"|"EVALUATE"|"CORRECT"|"RECOVER"|"NEEDS_USER"|"SUCCESS"|"BUDGET_EXHAUSTED"|"STOPPED"} Phase
 * @typedef {{provider: string, model: string, reasoningEffort?: string}} Route
 * @typedef {{input_tokens: number, cache_read_tokens: number, output_tokens: number, total_tokens: number, cost_usd?: number}} Tokens
 * @typedef {Tokens & {calls: number, estimated_calls?: number}} Spend
 * @typedef {Spend & {by_role: Record<string, Spend>}} Usage
 * @typedef {{command: string, source: string, exit_code: number, passed: boolean, output?: string, stale?: boolean}} Check
 */

/**
 * @typedef {object} Step
 * @property {string} id
 * @property {string} goal
 * @property {"pending"|"running"|"passed"|"needs_correction"} status
 * @property {string[]} [capabilities]
 * @property {string[]} [checks]
 * @property {string} [execution_mode]
 * @property {boolean} [edits_tests]
 * @property {string} [why]
 */

/**
 * @typedef {object} State
 * @property {string} run_id
 * @property {string} goal
 * @property {Phase} phase
 * @property {number} state_revision
 * @property {string} [updated_at]
 * @property {{used: number, max: number}} loop
 * @property {{max_calls?: number, max_tokens?: number, max_cost_usd?: number}} [limits]
 * @property {{summary: string, steps: Step[]|null, checks?: string[], unchecked_reason?: string}} plan
 * @property {Record<string, Route>} routes
 * @property {{kind: "question"|"limit"|"approval"|"obstacle"}} [pause]
 * @property {string|null} last_error
 * @property {string[]|null} changed_files
 * @property {string[]} [changed_tests]
 * @property {string[]|null} user_hard_constraints
 * @property {string[]} [user_checks]
 * @property {string[]} [only]
 * @property {string[]} [protect]
 * @property {Check[]} [check_results]
 * @property {{command: string, failing: boolean}[]} [replaced_checks]
 * @property {boolean} verified
 * @property {boolean} [undone]
 */

/**
 * @typedef {{index: number, provider: string, model: string, ok: boolean, summary: string, diff?: string, checks?: Check[], usage?: Tokens, error?: string}} Candidate
 * @typedef {{candidates: Candidate[]|null, judge_summary?: string, winning_candidate?: number, last_error?: string}} Contest
 * @typedef {{seq: number, at: string, phase: Phase, step?: string}} Turn
 * @typedef {{records: number, turns: Turn[], steps: Record<string, {checks?: Check[], moa?: Contest}>}} Outline
 * @typedef {{ok: boolean, run_id?: string, message?: string, driver_alive: boolean, exit_code: number, final_output?: {text: string}, usage?: Usage, warnings?: string[], data?: State}} Result
 * @typedef {{result: Result, current: boolean, outline: Outline}} Overview
 * @typedef {Overview & {state: State}} Run an overview whose state could be read
 * @typedef {{run_id: string, goal: string, phase: Phase, verified: boolean, undone?: boolean, started_at: string, usage?: Usage, problem?: string}} Listed
 * @typedef {{name: string, dir: string, run_id?: string, phase?: Phase, verified: boolean, undone?: boolean, driver_alive: boolean, problem?: string}} Workspace
 */

/**
 * @typedef {{seq: number, at: number, kind: string, stream?: string, role?: string, step?: string, title?: string, text?: string, reasoning?: string, calls?: {name: string, arguments: string}[], failed?: boolean, ms?: number}} RunEvent
 * @typedef {{events: RunEvent[], earlier: number, last: number}} Page
 * @typedef {{seq: number, type: string, at: number, stream?: string, index: number, channel?: string, method?: string, args?: unknown, result?: unknown, error?: unknown, hash: string}} JournalRecord
 * @typedef {{record: JournalRecord, events: RunEvent[], state?: State}} Moment
 * @typedef {{from: Phase, to: Phase, name: string}} Transition
 */

/**
 * @typedef {{kind: string, name: string}} Named
 * @typedef {Named & {depends_on?: Named[], impact: Named[]}} GraphNode
 * @typedef {{name: string, route: Route, price?: {input: number, output: number, cacheHit?: number}}} Agent
 * @typedef {{accounts: {source: string, target: string, states: Record<string, number>}[]|null}} Ledger
 * @typedef {{governance: string, graph: {nodes: GraphNode[]}, agents: Agent[], units: (Named & {domain: string, trip: string})[], ledger?: Ledger, problem?: string}} System
 */

/**
 * @typedef {{workspace: string, page: string, run: string, tab: string, step: string}} Place
 * @typedef {{element: HTMLElement, move?: (place: Place) => void}} View a page; move follows a change of tab or step
 */

export {};
