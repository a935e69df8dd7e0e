// Node imports the decoder only when it is needed, so a build without it runs everything else.

import type { ParquetBuild } from "../input/parquet.js";

export const loadBuild = async (): Promise<ParquetBuild | undefined> => (await import("#parquet-build")).build;
