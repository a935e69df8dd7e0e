// Puts figures into Markdown tables, and those between the marks of docs/performance.md.

import { cpus } from "node:os";
import { fail } from "../scripts/lib/run.js";
import { MEMORY_CAP, WORKER_CAP } from "./contenders.js";
import { ORACLE, output } from "./programs.js";
import { targetRows } from "./targets.js";

/** @type {Record<string, string>} */
export const LABELS = {
  wasm: "lithify, wasm",
  "wasm-warm": "lithify, wasm, warm",
  "wasm-jobs": "lithify, wasm, 2 jobs",
  "wasm-capped": `lithify, wasm, ${MEMORY_CAP} budget`,
  "wasm-worker": `lithify, wasm, ${WORKER_CAP} budget`,
  native: "lithify, native",
  python: "lithify, Python",
  "python-threads": "lithify, Python, 2 threads",
  "python-plan": "lithify, Python",
  "python-load": "lithify, Python, loading for a task",
  "python-commit": "lithify, Python, one commit",
  "java-warm": "Java, warm",
  "java-cold": "Java, cold",
  "paimon-rust": "paimon-rust",
  duckdb: "DuckDB",
  floor: "the floor",
  "wasm-write": "lithify, wasm",
  "python-write": "lithify, Python",
  "duckdb-write": "DuckDB",
  "wasm-idle": "Node, doing nothing",
};

const TARGETS_HEAD = ["Measure", "Target", "Worst", "Verdict"];

/**
 * @param {import("./measure.js").Outcome} outcome
 * @returns {string}
 */
export function figuresTable({ figures }) {
  /** @type {(value: number | undefined, unit: string, size: number, digits: number) => string} */
  const cell = (value, unit, size, digits) => (value ? `${(value / size).toFixed(digits)}${unit}` : "");
  const rows = Object.entries(figures).map(([name, { wallMs, cpuMs, peakRssBytes, outputBytes = 0, requests }]) => [
    LABELS[name] ?? name,
    ...[wallMs, cpuMs].map((millis) => cell(millis, " s", 1000, millis < 100 ? 3 : 2)),
    cell(peakRssBytes, " MiB", 2 ** 20, 0),
    outputBytes < 2 ** 20 ? cell(outputBytes, " KiB", 2 ** 10, 1) : cell(outputBytes, " MiB", 2 ** 20, 1),
    cell(requests, "", 1, 0),
  ]);
  return markdownTable([["Contender", "Wall", "CPU", "Peak memory", "Output", "Requests"], ...rows]);
}

/** @type {(outcomes: import("./targets.js").Outcomes) => string} */
export const targetsTable = (outcomes) => markdownTable([TARGETS_HEAD, ...targetRows(outcomes)]);

/**
 * What was not measured stays as it is.
 * @param {string} page
 * @param {import("./targets.js").Outcomes} outcomes
 * @param {string} method
 * @returns {string}
 */
export function withFigures(page, outcomes, method) {
  const cells = (/** @type {string} */ line) => line.split(/\s*\|\s*/).slice(1, -1);
  const kept = (marked("targets").exec(page)?.[2] ?? "").split("\n").filter(Boolean).slice(2).map(cells);
  const blocks = [
    ["machine", `${machine()}\n${method}`],
    ["targets", markdownTable([TARGETS_HEAD, ...targetRows(outcomes, kept)])],
    ...workerBlock(outcomes.large),
    ...Object.entries(outcomes).map(([name, outcome]) => [name, figuresTable(outcome)]),
  ];
  return blocks.reduce((text, [name = "", block]) => {
    if (!marked(name).test(text)) fail(`docs/performance.md has no place for "${name}"`);
    return text.replace(marked(name), (_, start, __, end) => `${start}\n\n${block}\n\n${end}`);
  }, page);
}

/** @type {(large: import("./measure.js").Outcome | undefined) => string[][]} */
function workerBlock(large) {
  const runs = ["wasm-capped", "wasm-worker"].flatMap((name) => large?.figures[name] ?? []);
  const inputBytes = large?.inputBytes;
  if (runs.length < 2 || !inputBytes) return [];
  const fitting = (/** @type {number} */ share) => `${Math.floor((inputBytes * share) / 2 ** 20 / 10) * 10} MiB`;
  const rows = [
    ["A paid Worker's limit", `Largest bucket, ${MEMORY_CAP} budget`, `${WORKER_CAP} budget`],
    ["30 s of CPU, the default", ...runs.map((run) => fitting(30_000 / run.cpuMs))],
    ["10,000 subrequests", ...runs.map((run) => fitting(10_000 / (run.requests ?? Number.NaN)))],
  ];
  return [["worker", markdownTable(rows)]];
}

/** @type {(name: string) => RegExp} */
const marked = (name) => new RegExp(`(<!-- ${name} -->)(.*?)(<!-- end -->)`, "s");

/** @returns {string} */
function machine() {
  const { paimon, java } = JSON.parse(output([ORACLE, "version"]));
  const processor = `${cpus().length} cores of ${cpus()[0]?.model.trim()}`;
  return `Measured on ${processor}, with Node ${process.versions.node}, JDK ${java} and Java Paimon ${paimon}.`;
}

/** @type {(rows: string[][]) => string} */
export function markdownTable([head = [], ...body]) {
  const widths = head.map((_, column) => Math.max(...[head, ...body].map((row) => row[column]?.length ?? 0)));
  const line = (/** @type {string[]} */ row) =>
    `| ${row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...body].map(line).join("\n");
}
