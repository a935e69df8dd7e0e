import { setTimeout as sleep } from "node:timers/promises";
import { LithifyError } from "../../errors.js";
import { maintain as maintainAll } from "../../warehouse.js";
import type { MaintainResult, TableReport } from "../../warehouse-types.js";
import { type Command, type Invocation, JSON_FLAG, MEMORY_FLAG, usageError } from "../command.js";
import { EXIT_STATUS, statusOfWorst } from "../exit-status.js";
import { describeRun, describeTable } from "../maintain-report.js";
import type { Metrics } from "../metrics.js";
import { print, printJson, warn } from "../output.js";
import { die, onSignal } from "../signals.js";
import { namingWhere, TABLES_FLAGS, tablesOf } from "../tables.js";

/** A timer holds 31 bits. */
const LONGEST_INTERVAL_MILLIS = 24 * 86_400_000;

export const maintain: Command = {
  name: "maintain",
  summary: "Do all that each table's options ask for: compact, tag, expire and clean",
  operands: ["[WHERE]"],
  flags: {
    ...TABLES_FLAGS,
    "max-time": { value: "TIME", help: "the longest that a run goes on, such as 10m" },
    "max-bytes": { value: "SIZE", help: "the most that a run's compactions read, such as 20GiB" },
    "max-requests": { value: "N", help: "the most requests that a run makes" },
    memory: MEMORY_FLAG,
    every: { value: "TIME", help: "keep running, and begin a run this often, until SIGTERM" },
    "metrics-port": { value: "N", help: "with --every, serve Prometheus metrics on this port" },
    "metrics-host": { value: "HOST", help: "the address to serve them on (default 127.0.0.1)" },
    "dry-run": { help: "say what is due, and change nothing; fail where the run would" },
    json: { help: `${JSON_FLAG.help} for each run` },
  },
  async run(invocation) {
    const interval = intervalOf(invocation);
    const stopper = new AbortController();
    const runOnce = await runnerOf(invocation, stopper.signal);
    onSignal(() => {
      onSignal(die);
      warn(["Stopping. A commit that has begun is finished, and every table stays valid."]);
      stopper.abort();
    });
    if (interval !== undefined) return repeat(invocation, runOnce, interval, stopper.signal);
    const { tables, stopped } = await runOnce();
    const codes = tables.flatMap(({ error }) => error?.code ?? []);
    process.exitCode = statusOfWorst(codes) || (stopped ? EXIT_STATUS.aborted : 0);
  },
};

function intervalOf(invocation: Invocation): number | undefined {
  const interval = invocation.duration("every");
  if (interval === 0 || (interval ?? 0) > LONGEST_INTERVAL_MILLIS)
    throw usageError("--every takes a time above 0, up to 24d");
  if (interval === undefined && invocation.has("metrics-port")) throw usageError("--metrics-port needs --every");
  if (invocation.has("metrics-host") && !invocation.has("metrics-port"))
    throw usageError("--metrics-host needs --metrics-port");
  return interval;
}

/** The function that makes one run, and prints its report. */
async function runnerOf(invocation: Invocation, signal: AbortSignal): Promise<() => Promise<MaintainResult>> {
  const [dryRun, asJson] = [invocation.has("dry-run"), invocation.has("json")];
  const budgets = {
    maxTimeMillis: invocation.duration("max-time"),
    maxBytes: invocation.size("max-bytes"),
    maxRequests: invocation.integer("max-requests"),
    memoryBytes: invocation.size("memory"),
  };
  const [where, tables] = await tablesOf(invocation, "maintain");
  const onTable = asJson ? undefined : (report: TableReport) => print(describeTable(report, dryRun));
  return async () => {
    const started = Date.now();
    const result = await maintainAll(where, { ...tables, ...budgets, dryRun, signal, onTable }).catch(
      (error: unknown) => {
        throw namingWhere(invocation, error);
      },
    );
    await (asJson ? printJson(result) : print([describeRun(result, (Date.now() - started) / 1000)]));
    return result;
  };
}

async function repeat(
  invocation: Invocation,
  runOnce: () => Promise<MaintainResult>,
  interval: number,
  signal: AbortSignal,
): Promise<void> {
  const metrics = await metricsOf(invocation);
  try {
    for (let isFirst = true; !signal.aborted; isFirst = false) {
      const started = performance.now();
      const result = await runOnce().catch((error: unknown) => {
        if (signal.aborted) return undefined;
        // A first run that fails as a whole is most likely a mistake. Later, the store or catalog may only be down.
        if (isFirst || !(error instanceof LithifyError)) throw error;
        return void warn([`lithify: ${error.message}`, ...(error.hint ? [error.hint] : [])]);
      });
      const elapsed = performance.now() - started;
      metrics?.record(result, elapsed / 1000);
      // It rejects only when the signal fires, which ends the loop.
      await sleep(Math.max(interval - elapsed, 0), undefined, { signal }).catch(() => {});
    }
  } finally {
    metrics?.close();
  }
}

async function metricsOf(invocation: Invocation): Promise<Metrics | undefined> {
  const port = invocation.integer("metrics-port");
  if (port === undefined) return undefined;
  if (port > 65535) throw usageError(`--metrics-port takes a number up to 65535, not ${port}`);
  // Only this pays for loading HTTP.
  const metrics = new (await import("../metrics.js")).Metrics();
  warn([`Metrics are at ${await metrics.listen(invocation.text("metrics-host") ?? "127.0.0.1", port)}`]);
  return metrics;
}
