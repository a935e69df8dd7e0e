// A dynamic import would split the bundle, which not every Web Worker can load. The module itself is still fetched
// only when it is needed.

import { build } from "#parquet-build";
import type { ParquetBuild } from "../input/parquet.js";

export const loadBuild = async (): Promise<ParquetBuild | undefined> => build;
