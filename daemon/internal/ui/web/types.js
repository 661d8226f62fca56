// The parts of the server's JSON that the page reads. Package observe gives their meaning.

/**
 * @typedef {{name: string, id: string, status: string, version: number, num_tasks: number, num_workers: number,
 *   uptime_secs: number}} Summary
 * @typedef {{address: string, leader: boolean, started: string}} Nimbus
 * @typedef {{host: string, address: string, slots: number[] | null, used_slots: number, started: string,
 *   labels?: Record<string, string>}} Supervisor
 * @typedef {{local: boolean, nimbuses: Nimbus[] | null, supervisors: Supervisor[] | null,
 *   topologies: Summary[] | null, glances: Record<string, {level: string, text: string, rate: number}>}} Overview
 *
 * @typedef {{mean: number, p50: number, p99: number}} Latency
 * @typedef {{emitted: number, executed: number, failed: number}} Rates
 * @typedef {{emitted: number, acked: number, failed: number, dead_lettered: number, restarts: number}} Totals
 * @typedef {{running: number, total: Totals, rate: Rates, busy: number, blocked: number, execute: Latency,
 *   complete: Latency, queued: number, pending: number, cpu: number, memory: number, lag?: number, lag_unit?: string,
 *   checkpoint_age?: number, state_bytes: number, metrics?: Record<string, number>}} Figures
 * @typedef {Figures & {id: number, host: string, port: number}} Task
 * @typedef {Figures & {id: string, role: string, command: string, executors: number, stateful: boolean,
 *   outputs: Record<string, string[]> | null, tasks: Task[]}} Component
 * @typedef {{from: string, to: string, stream: string, grouping: string, fields?: string[], transferred: number,
 *   rate: number}} Edge
 * @typedef {{level: string, component?: string, text: string, advice?: string}} Finding
 * @typedef {{host: string, port: number, state: string, pid?: number, tasks: number[] | null, problem?: string}} Worker
 * @typedef {Summary & {guarantee: string, components: Component[], edges: Edge[] | null, workers: Worker[] | null,
 *   diagnosis: {level: string, bottleneck?: string, findings: Finding[]}}} Topology
 *
 * @typedef {{x: number, y: number}} Point
 * @typedef {{from: string, to: string, stream: string, label: Point, path: string}} Route
 * @typedef {{width: number, height: number, box: Point, nodes: (Point & {id: string})[], routes: Route[]}} Layout
 * @typedef {{title: string, svg: string, lines: {name: string, colour: string, last: string}[]}} Chart
 *
 * @typedef {{time: string, host: string, port: number, component?: string, task?: number, message: string,
 *   level?: string}} Message
 * @typedef {{time: string, component: string, task: number, stream: string, text: string, cut?: boolean}} Tapped
 * @typedef {{id: string, time: string, component: string, failed_in: string, text: string, replayable: boolean,
 *   attempts: number, cause: string}} Letter
 */

/**
 * What a tab of a topology's page is given.
 * @typedef {object} Scope
 * @property {string} path where the topology's routes begin
 * @property {AbortSignal} signal ends when the user leaves the tab
 * @property {URLSearchParams} params from the page's address
 * @property {() => Topology} topology the newest figures
 * @property {(draw: (top: Topology) => void) => void} onUpdate calls draw now, and with all later figures
 */

export {};
