// What every runtime runs, from the installed package.

import { createTable } from "lithify";
import { openTable } from "lithify/plan";
import { memoryStore } from "lithify/stores/memory";

export async function exercise() {
  const store = memoryStore();
  const table = await createTable(store, { schema: "id INT, name STRING", primaryKeys: ["id"] });
  const commits = [
    [
      { id: 1, name: "old" },
      { id: 2, name: "gone" },
    ],
    [
      { id: 1, name: "new" },
      { id: 3, name: "größe" },
    ],
    [{ id: 2, _kind: "-D" }],
  ];
  for (const rows of commits) await table.commit(await table.write(rows));
  const plan = await (await openTable(store)).plan();
  const { before, after } = await table.compact({ plan, verify: true });
  const rows = [];
  for await (const row of table.rows()) rows.push(row);
  return JSON.stringify({ files: [before.files, after.files], rows });
}
