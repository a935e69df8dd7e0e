// Holds the figures to the project's targets.

/**
 * @typedef {Record<string, import("./measure.js").Outcome>} Outcomes by workload
 * @typedef {"wallMs" | "cpuMs" | "peakRssBytes" | "outputBytes"} Part
 */

const AGAINST_JAVA = [
  "dedup",
  "aggregate",
  "wide",
  "updates",
  "commits",
  "appends",
  "strings",
  "lineitem",
  "lineitem-append",
  "large",
  "small",
];

/**
 * A row for each target whose workloads were all measured: what is measured, the target, the figure, and the verdict.
 * @param {Outcomes} outcomes
 * @returns {string[][]}
 */
export function targetRows(outcomes) {
  /** @type {(workload: string, contender: string, part: Part) => number} */
  const of = (workload, contender, part) => outcomes[workload]?.figures[contender]?.[part] ?? Number.NaN;
  /** @type {(workloads: string[], ours: string, theirs: string, part: Part) => number} */
  const worst = (workloads, ours, theirs, part) =>
    Math.max(...workloads.map((name) => of(name, ours, part) / of(name, theirs, part)));
  const growth = (/** @type {Part} */ part) => of("large", "wasm-capped", part) / of("dedup", "wasm-capped", part);
  const merges = ["dedup", "aggregate", "lineitem"];
  /** @type {[string, "≤" | "≥", number, number | undefined][]} */
  const targets = [
    ["CPU, wasm ÷ warm Java, on dedup, aggregate and lineitem", "≤", 0.2, worst(merges, "wasm", "java-warm", "cpuMs")],
    ["CPU, warm wasm ÷ warm Java, on those", "≤", 0.2, worst(merges, "wasm-warm", "java-warm", "cpuMs")],
    ["CPU, native ÷ warm Java, on those", "≤", 0.1, worst(merges, "native", "java-warm", "cpuMs")],
    ["Wall, wasm ÷ DuckDB, on those", "≤", 1, worst(merges, "wasm", "duckdb", "wallMs")],
    ["Wall, wasm ÷ paimon-rust, on those", "≤", 1, worst(merges, "wasm", "paimon-rust", "wallMs")],
    ["Wall, warm wasm ÷ paimon-rust, on those", "≤", 1, worst(merges, "wasm-warm", "paimon-rust", "wallMs")],
    ["Wall, Python ÷ paimon-rust, on those", "≤", 1, worst(merges, "python", "paimon-rust", "wallMs")],
    ["CPU, wasm ÷ warm Java, on lineitem-append", "≤", 0.1, worst(["lineitem-append"], "wasm", "java-warm", "cpuMs")],
    ["CPU, native ÷ warm Java, on that", "≤", 0.05, worst(["lineitem-append"], "native", "java-warm", "cpuMs")],
    ["CPU, wasm ÷ warm Java, on all but small", "≤", 1, worst(AGAINST_JAVA.slice(0, -1), "wasm", "java-warm", "cpuMs")],
    ["CPU, wasm ÷ warm Java, on small", "≤", 1, worst(["small"], "wasm", "java-warm", "cpuMs")],
    ["Output, lithify ÷ Java, on all", "≤", 1.1, worst(AGAINST_JAVA, "wasm", "java-warm", "outputBytes")],
    ["Java's scan, of lithify's output ÷ of its own", "≤", 1, outcomes.dedup?.scans?.Java],
    ["DuckDB's scan, of lithify's output ÷ of Java's", "≤", 1, outcomes.dedup?.scans?.DuckDB],
    ["Wall, cold Java ÷ wasm, on small", "≥", 20, worst(["small"], "java-cold", "wasm", "wallMs")],
    ["Wall, large ÷ dedup, under one memory cap", "≤", 11, growth("wallMs")],
    ["Wall, one job ÷ two, on buckets", "≥", 1.7, worst(["buckets"], "wasm", "wasm-jobs", "wallMs")],
    [
      "Wall, one thread ÷ two, in Python, on buckets",
      "≥",
      1.7,
      worst(["buckets"], "python", "python-threads", "wallMs"),
    ],
    ["Wall, lithify's plan ÷ cold Java's listing", "≤", 1, worst(["planning"], "wasm", "java-cold", "wallMs")],
    ["Peak MiB of that plan, with Node's own", "≤", 96, of("planning", "wasm", "peakRssBytes") / 2 ** 20],
  ];
  return targets.flatMap(([what, relation, bound, figure = Number.NaN]) => {
    const isMet = relation === "≤" ? figure <= bound : figure >= bound;
    const row = [what, `${relation} ${Number(bound.toFixed(2))}`, figure.toFixed(figure < 20 ? 2 : 0)];
    return Number.isNaN(figure) ? [] : [[...row, isMet ? "met" : "**missed**"]];
  });
}
