// `TABLE COPY WARM_UPS`: compacts copies of the table in one process, and prints what the last compaction used.

import { cpSync, rmSync } from "node:fs";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";

const [table = "", copy = "", warmUps] = process.argv.slice(2);
let cost;
for (let run = 0; run <= Number(warmUps); run++) {
  rmSync(copy, { recursive: true, force: true });
  cpSync(table, copy, { recursive: true });
  const [started, before] = [performance.now(), process.cpuUsage()];
  await (await openTable(fsStore(copy))).compact();
  const { user, system } = process.cpuUsage(before);
  const peakRssBytes = process.resourceUsage().maxRSS * 1024;
  cost = { wallMs: performance.now() - started, cpuMs: (user + system) / 1000, peakRssBytes };
}
console.log(JSON.stringify(cost));
