// `node tests/compat/store.js NAME` stores the cases as this build writes them, in a folder that must be new.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createTable, messagesToJava } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { ROOT } from "../support/tables.js";
import { CASES } from "./cases.js";

const release = join(ROOT, "tests/compat/stored", process.argv[2]);
mkdirSync(release);
for (const [name, { definition, steps, pending }] of Object.entries(CASES)) {
  const folder = join(release, name);
  const save = (file, value) => writeFileSync(join(folder, file), `${JSON.stringify(value)}\n`);
  const table = await createTable(fsStore(join(folder, "table")), definition);
  for (const step of steps) {
    if (Array.isArray(step)) await table.commit(await table.write(step));
    else await table.compact(step === "compact" ? {} : { strategy: step });
  }
  const plan = await table.plan();
  const compacted = await table.execute({ plan });
  save("plan.json", plan);
  save("compacted.json", compacted);
  writeFileSync(join(folder, "compacted.bin"), await messagesToJava(compacted));
  save("written.json", await table.write(pending));
}
