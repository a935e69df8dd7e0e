// A Worker's bundle holds every module that it could import, so there the program itself imports `lithify/parquet`.

import type { ParquetBuild } from "../input/parquet.js";

export const loadBuild = async (): Promise<ParquetBuild | undefined> => undefined;
