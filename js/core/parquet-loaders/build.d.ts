// The type of `#parquet-build`, which package.json resolves by runtime.

import type { ParquetBuild } from "../input/parquet.js";

export const build: ParquetBuild;
