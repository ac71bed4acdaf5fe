// The data that data.c and gate/html.c write into the page. What was not measured is null or absent.
// Only the type checker reads this file.

/** @typedef {{label: string, text: string}} Fact An empty label continues the fact before. */
/** @typedef {{samples: number, local?: ?number, remote?: ?number, tier?: number}} Counts */
/** @typedef {{place: string, path?: string, line?: ?number}} Frame */
/** @typedef {Counts & {text: string, frame?: number}} Line */
/** @typedef {Counts & {thread: number, tid: number, node: ?number}} Thread */
/** @typedef {Counts & {pid: number, rank: ?number, host: string, program: string, threads: number}} Process */
/** @typedef {{id: number, tier: boolean, local_memory: number}} MemoryNode */
/** @typedef {{from_s: number, to_s: number, samples: number[], remote: ?number[]}} Timeline */
/** @typedef {{columns: number, rows: number[][], page_nodes: ?number[], page_node_percent: ?number[]}} OffsetMap */

/**
 * An object. `site`, `via`, `change` and `stack` are indexes into the report's frames.
 * @typedef {Counts & {
 *   id: string, name: string, kind: string, variable?: string, action: string, facts: Fact[], advice: Fact[],
 *   bytes?: number, allocations?: number, largest_block?: number,
 *   site?: number, via?: number, change?: number, stack: number[], first_touch: Line[], access_lines: Line[],
 *   matrix?: number[][], map?: OffsetMap, timeline?: Timeline, threads?: Thread[], thread_count?: number,
 * }} Item
 */

/**
 * `sources` holds text by path, then by line number.
 * @typedef {{
 *   program?: string, origin?: string, samples: number, addressed: number, placement: string,
 *   verdict?: {worth_acting: ?boolean, summary: string}, trust: Fact[], traffic: Fact[],
 *   matrix?: number[][], topology?: MemoryNode[], process_list?: Process[],
 *   sampled_objects?: number, idle_objects?: number,
 *   objects: Item[], frames: Frame[], sources: Record<string, Record<string, string>>,
 * }} RunReport
 */

/** @typedef {?{value: number, low: number, high: number}} Interval */
/** @typedef {Counts & {id?: string, remote_share: Interval, busiest_node: Interval}} Side */
/** @typedef {{id: string, name: string, match: string, outcome: string, base: ?Side, new: ?Side}} Pair */
/** @typedef {{outcome: string, subject: string, id: ?string, message: string, lines: Fact[]}} Finding */

/**
 * `table` has headings, then a row for each of `objects` or each limit.
 * @typedef {{
 *   kind: string, verdict: string, summary: string, findings: Finding[], notes: string[], table: string[][],
 *   objects?: Pair[],
 * }} Verdict
 */

/** @typedef {{report: RunReport, base?: RunReport, verdict?: Verdict}} PageData */
/** @typedef {Node | string | false | null | undefined} Child */
