// A warehouse of tables that Java wrote, one of each health.

import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fixture, scratch } from "../support/tables.js";

export const LAKE = {
  "shop.db/crowded": "basic/many-small-commits",
  "shop.db/branched": "history/branch",
  "shop.db/empty": "basic/empty",
  "shop.db/rare codecs #1": "basic/manifest-codecs",
  "web.db/lacking": "basic/deletes",
  "web.db/refused": "basic/single-bucket",
};

export function sampleLake() {
  const lake = join(scratch(), "lake");
  for (const [folder, name] of Object.entries(LAKE))
    cpSync(fixture(name).table, join(lake, folder), { recursive: true });
  rmSync(join(lake, "web.db/lacking/bucket-0", fixture(LAKE["web.db/lacking"]).facts.stored.files[0].file));
  const path = join(lake, "web.db/refused/schema/schema-0");
  const schema = JSON.parse(readFileSync(path));
  writeFileSync(path, JSON.stringify({ ...schema, options: { ...schema.options, "commit.callbacks": "a.Class" } }));
  return lake;
}
