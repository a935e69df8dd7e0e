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
  "narrow",
  "dictionaries",
  "commits",
  "appends",
  "strings",
  "lineitem",
  "lineitem-append",
  "large",
  "small",
];

/**
 * A row for each target: what is measured, the target, the figure, and the verdict. Where its workloads were not all
 * measured, the row is the one in `earlier`, if that has one.
 * @param {Outcomes} outcomes
 * @param {string[][]} earlier
 * @returns {string[][]}
 */
export function targetRows(outcomes, earlier = []) {
  /** @type {(workload: string, contender: string, part: Part) => number} */
  const of = (workload, contender, part) => outcomes[workload]?.figures[contender]?.[part] ?? Number.NaN;
  /** @type {(workloads: string[], ours: string, theirs: string, part: Part) => number} */
  const worst = (workloads, ours, theirs, part) =>
    Math.max(...workloads.map((name) => of(name, ours, part) / of(name, theirs, part)));
  const growth = (/** @type {Part} */ part) => of("large", "wasm-capped", part) / of("dedup", "wasm-capped", part);
  /** @type {(ours: string, theirs: string, contender: string) => number} */
  const between = (ours, theirs, contender) => of(ours, contender, "cpuMs") / of(theirs, contender, "cpuMs");
  /** @type {(workloads: string[], ours: string) => number} */
  const againstJava = (workloads, ours) => worst(workloads, ours, "java-warm", "cpuMs");
  const [merges, copies] = [
    ["dedup", "aggregate", "lineitem"],
    ["lineitem-append", "narrow"],
  ];
  const allButSmall = AGAINST_JAVA.filter((name) => name !== "small");
  const planBytes = of("planning", "wasm", "peakRssBytes") - of("planning", "wasm-idle", "peakRssBytes");
  /** @type {[string, "≤" | "≥", number, number | undefined][]} */
  const targets = [
    ["CPU, wasm ÷ warm Java, on dedup, aggregate and lineitem", "≤", 0.2, againstJava(merges, "wasm")],
    ["CPU, native ÷ warm Java, on those", "≤", 0.1, againstJava(merges, "native")],
    ["CPU, wasm ÷ warm Java, on lineitem-append and narrow", "≤", 0.1, againstJava(copies, "wasm")],
    ["CPU, native ÷ warm Java, on those two", "≤", 0.05, againstJava(copies, "native")],
    ["CPU, wasm ÷ warm Java, on all but small", "≤", 1, againstJava(allButSmall, "wasm")],
    ["CPU, wasm ÷ DuckDB, on all but small", "≤", 1, worst(allButSmall, "wasm", "duckdb", "cpuMs")],
    ["CPU, native ÷ DuckDB, on all but small", "≤", 1, worst(allButSmall, "native", "duckdb", "cpuMs")],
    ["CPU, wasm ÷ paimon-rust, on all but small", "≤", 1, worst(allButSmall, "wasm", "paimon-rust", "cpuMs")],
    ["CPU, native ÷ paimon-rust, on all but small", "≤", 1, worst(allButSmall, "native", "paimon-rust", "cpuMs")],
    ["CPU, wasm ÷ warm Java, on small", "≤", 1, againstJava(["small"], "wasm")],
    ["Wall, cold Java ÷ wasm, on small", "≥", 20, worst(["small"], "java-cold", "wasm", "wallMs")],
    ["Wall, wasm ÷ DuckDB, on csv", "≤", 1.5, worst(["csv"], "wasm-write", "duckdb-write", "wallMs")],
    ["Wall, Python ÷ DuckDB, on csv", "≤", 1.5, worst(["csv"], "python-write", "duckdb-write", "wallMs")],
    ["Output, lithify ÷ Java, on all", "≤", 1, worst(AGAINST_JAVA, "wasm", "java-warm", "outputBytes")],
    [
      "Output, the same under a memory cap",
      "≤",
      1,
      worst(["dedup", "large"], "wasm-capped", "java-warm", "outputBytes"),
    ],
    ["Java's scan, of lithify's output ÷ of its own", "≤", 1, outcomes.dedup?.scans?.wasm?.Java],
    ["Java's scan, the same under a memory cap", "≤", 1, outcomes.dedup?.scans?.["wasm-capped"]?.Java],
    ["DuckDB's scan, of lithify's output ÷ of Java's", "≤", 1, outcomes.dedup?.scans?.wasm?.DuckDB],
    ["DuckDB's scan, the same under a memory cap", "≤", 1, outcomes.dedup?.scans?.["wasm-capped"]?.DuckDB],
    ["Wall, large ÷ dedup, under one memory cap", "≤", 11, growth("wallMs")],
    ["CPU, 80 columns ÷ 8, natively", "≤", 11, between("dictionaries", "dictionaries-tenth", "native")],
    ["Wall, one job ÷ two, in wasm, on buckets", "≥", 1.7, worst(["buckets"], "wasm", "wasm-jobs", "wallMs")],
    [
      "Wall, one thread ÷ two, in Python, on buckets",
      "≥",
      1.7,
      worst(["buckets"], "python", "python-threads", "wallMs"),
    ],
    ["Wall, the same on the one bucket of large", "≥", 1.7, worst(["large"], "python", "python-threads", "wallMs")],
    ["Wall, lithify's plan ÷ cold Java's listing", "≤", 1, worst(["planning"], "wasm", "java-cold", "wallMs")],
    ["CPU, that plan with 70 columns ÷ with 7", "≤", 11, between("planning-wide", "planning", "wasm")],
    ["Peak MiB of that plan, over Node's own", "≤", 48, planBytes / 2 ** 20],
  ];
  return targets.flatMap(([what, relation, bound, figure = Number.NaN]) => {
    const isMet = relation === "≤" ? figure <= bound : figure >= bound;
    const row = [what, `${relation} ${Number(bound.toFixed(2))}`, figure.toFixed(figure < 20 ? 2 : 0)];
    return Number.isNaN(figure) ? earlier.filter(([name]) => name === what) : [[...row, isMet ? "met" : "**missed**"]];
  });
}
