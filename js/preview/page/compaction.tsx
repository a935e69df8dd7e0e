// The dialog that runs a plan.

import type { CompactionResult, EstimatedPlan } from "../../plan.js";
import { Figures } from "./figures.js";
import { JobDialog, type JobSite, type Measure } from "./job-dialog.js";
import { sum } from "./layout.js";
import type { JobProgress } from "./messages.js";
import { Notes } from "./notes.js";
import { count, plural, size } from "./wording.js";

export function Compaction({ site, plan }: { site: JobSite; plan: EstimatedPlan }) {
  const estimates = plan.tasks.map(({ estimate }) => estimate);
  return (
    <JobDialog<"compact">
      site={site}
      verb="Compact"
      noun="compaction"
      shared="this table"
      jobOf={(form) => ({ name: "compact", plan, verify: form.has("verify") })}
      measure={recordsDone}
      describe={(result) => <Result result={result} />}
    >
      <p>
        This runs {plural(plan.tasks.length, "task")}, rewrites {size(sum(estimates, "bytes"))} and commits one
        snapshot. The old files stay until their snapshots expire.
      </p>
      <Notes notes={plan.notes} />
      <label class="check">
        <input type="checkbox" name="verify" defaultChecked />
        Read the rows back, and commit only if they are the same
      </label>
    </JobDialog>
  );
}

function recordsDone({ progress }: JobProgress): Measure {
  const { done = 0, total = 0 } = progress ?? {};
  return { done, total, text: `${count(done)} of ${plural(total, "record")}` };
}

function Result({ result }: { result: CompactionResult }) {
  const { committed, snapshot, before, after, verified } = result;
  if (!committed) return <p role="status">There was nothing to commit.</p>;
  const figures = {
    Files: `${count(before.files)} → ${count(after.files)}`,
    Size: `${size(before.bytes)} → ${size(after.bytes)}`,
    "Stored records": `${count(before.records)} → ${count(after.records)}`,
  };
  return (
    <>
      <p role="status">
        <b>Committed snapshot {snapshot}.</b> {verified && "The rows were read back, and are the same."}
      </p>
      <Figures byName={figures} />
    </>
  );
}
