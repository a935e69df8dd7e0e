// The dialog that maintains every table of a folder.

import type { MaintainResult, TableReport } from "../../index.js";
import { doneClauses } from "../../warehouse-wording.js";
import { Figures } from "./figures.js";
import { JobDialog, type JobSite } from "./job-dialog.js";
import { count, plural, sentences, size } from "./wording.js";

const MOST_LISTED = 100;
const OUTCOMES: Record<TableReport["outcome"], string> = {
  failed: "Failed",
  postponed: "Postponed",
  done: "Done",
  "nothing-to-do": "Nothing to do",
};

export function Maintenance({ site, tables: total }: { site: JobSite; tables: number }) {
  return (
    <JobDialog<"maintain">
      site={site}
      verb="Maintain"
      noun="maintenance"
      shared="these tables"
      jobOf={() => ({ name: "maintain" })}
      measure={({ tablesDone: done }) => ({ done, total, text: `${count(done)} of ${plural(total, "table")}` })}
      describe={(result) => <Result result={result} />}
    >
      <p>
        This goes through {plural(total, "table")}, and does all that each one's own options ask for, on every branch.
      </p>
      <p class="note">
        Expired partitions, tags and snapshots, and old files that nothing refers to, are deleted for good. Each
        compaction is read back before it is committed.
      </p>
    </JobDialog>
  );
}

function Result({ result: { tables, stopped } }: { result: MaintainResult }) {
  const groups = Object.entries(OUTCOMES).map(([outcome, name]) => {
    return { name, reports: tables.filter((table) => table.outcome === outcome) };
  });
  const tally = groups.flatMap(({ name, reports }) =>
    reports.length > 0 ? [[name, plural(reports.length, "table")]] : [],
  );
  const freed = tables.reduce((bytes, { done }) => bytes + done.bytesFreed, 0);
  const listed = groups.flatMap(({ reports }) => reports).filter(({ outcome }) => outcome !== "nothing-to-do");
  return (
    <>
      <p role="status">
        <b>{stopped ? "Stopped. What was finished stays, and the rest is postponed." : "The maintenance has ended."}</b>
      </p>
      <Figures byName={{ ...Object.fromEntries(tally), Freed: size(freed) }} />
      {listed.length > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: It scrolls, so a keyboard must reach it.
        <ul class="reports" aria-label="Tables" tabIndex={0}>
          {listed.slice(0, MOST_LISTED).map((report) => (
            <Report key={report.name} report={report} />
          ))}
          {listed.length > MOST_LISTED && <li class="muted">And {count(listed.length - MOST_LISTED)} more.</li>}
        </ul>
      )}
    </>
  );
}

function Report({ report: { name, outcome, done, error, notes } }: { report: TableReport }) {
  return (
    <li>
      <span class={`kind ${outcome}`}>{OUTCOMES[outcome]}</span>{" "}
      <b>
        <bdi>{name}</bdi>
      </b>
      <p class="muted">{sentences([doneClauses(done).join(", "), error?.message, error?.hint, ...notes])}</p>
    </li>
  );
}
