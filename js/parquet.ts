import { build } from "#parquet-build";

/** The decoder of Parquet files, for `table.write(file, { parquet })`. Only a Cloudflare Worker has to import it. */
export const parquet: object = build;
