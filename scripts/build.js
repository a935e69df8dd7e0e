// `npm run build`. With `-- --quick` it skips link-time optimisation and, unless `--plan` is given, the metadata build
// and the preview page; and unless `--parquet` is given, the decoder of users' Parquet files.

import { build } from "./lib/build.js";

const quick = process.argv.includes("--quick");
build({
  quick,
  plan: !quick || process.argv.includes("--plan"),
  parquet: !quick || process.argv.includes("--parquet"),
});
