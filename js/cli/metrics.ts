// Serves what the runs of `maintain --every` have done, in Prometheus's text format.

import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../errors.js";
import type { Done, MaintainResult, TableReport } from "../warehouse-types.js";
import { usageError } from "./command.js";
import { OUTCOMES } from "./maintain-report.js";

type Sample = [labels: Record<string, string>, value: number];

const COUNTERS: [name: string, help: string, amount: (done: Done) => number][] = [
  ["partitions_dropped", "Partitions that expired.", (done) => done.partitionsDropped.length],
  ["files_compacted", "Files that compactions merged or moved.", (done) => done.filesCompacted],
  ["rewritten_bytes", "Bytes of the files that compactions merged.", (done) => done.bytesRewritten],
  ["tags_created", "Automatic tags that were made.", (done) => done.tagsCreated.length],
  ["tags_expired", "Tags that expired.", (done) => done.tagsExpired.length],
  ["consumers_expired", "Consumers that expired.", (done) => done.consumersExpired.length],
  ["snapshots_expired", "Snapshots that expired.", (done) => done.snapshotsExpired],
  ["orphans_removed", "Orphan files that were removed.", (done) => done.orphansRemoved],
  ["freed_bytes", "Bytes of all the files that were removed.", (done) => done.bytesFreed],
];

export class Metrics {
  readonly #server: Server = createServer((request, response) => {
    if (request.url?.split("?")[0] !== "/metrics") return void response.writeHead(404).end();
    response.writeHead(200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" }).end(this.#text());
  });
  readonly #totals = new Map<string, number>();
  /** Those of the last run that could list them. */
  #tables: TableReport[] = [];
  #last: { endMillis: number; seconds: number } | undefined;

  /** Gives the address that it listens on. */
  async listen(host: string, port: number): Promise<string> {
    await once(this.#server.listen(port, host), "listening").catch((cause: unknown) => {
      throw usageError(`cannot serve metrics on port ${port}: ${messageOf(cause)}`);
    });
    const bound = this.#server.address() as AddressInfo;
    return `http://${bound.family === "IPv6" ? `[${bound.address}]` : bound.address}:${bound.port}/metrics`;
  }

  close(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  /** Without a result, the run failed as a whole. */
  record(result: MaintainResult | undefined, seconds: number): void {
    this.#add("runs", 1);
    if (result === undefined) return void this.#add("failed_runs", 1);
    this.#tables = result.tables;
    this.#last = { endMillis: Date.now(), seconds };
    this.#add("requests", result.requests);
    for (const { done } of result.dryRun ? [] : result.tables) {
      for (const [name, , amount] of COUNTERS) this.#add(name, amount(done));
    }
  }

  #add(name: string, amount: number): void {
    this.#totals.set(name, (this.#totals.get(name) ?? 0) + amount);
  }

  #text(): string {
    const counter = (name: string, help: string): string =>
      family(`${name}_total`, "counter", help, [[{}, this.#totals.get(name) ?? 0]]);
    const last = (value: number | undefined): Sample[] => (value === undefined ? [] : [[{}, value]]);
    const tally = OUTCOMES.map(
      (outcome): Sample => [{ outcome }, this.#tables.filter((one) => one.outcome === outcome).length],
    );
    const failures = this.#tables.map(({ name, outcome }): Sample => [{ table: name }, Number(outcome === "failed")]);
    return [
      counter("runs", "Runs that have ended."),
      counter("failed_runs", "Runs that could not list the tables."),
      counter("requests", "Requests to stores and the catalog."),
      ...COUNTERS.map(([name, help]) => counter(name, help)),
      family(
        "last_run_timestamp_seconds",
        "gauge",
        "When a run last went through the tables.",
        last(this.#last && this.#last.endMillis / 1000),
      ),
      family("last_run_duration_seconds", "gauge", "How long that run took.", last(this.#last?.seconds)),
      family("tables", "gauge", "The tables of that run, by outcome.", tally),
      family("table_failed", "gauge", "Whether the table failed in that run.", failures),
    ].join("");
  }
}

function family(name: string, type: string, help: string, samples: Sample[]): string {
  const lines = samples.map(([labels, value]) => {
    const pairs = Object.entries(labels).map(
      ([key, text]) => `${key}="${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`,
    );
    return `lithify_${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
  });
  return `# HELP lithify_${name} ${help}\n# TYPE lithify_${name} ${type}\n${lines.join("")}`;
}
