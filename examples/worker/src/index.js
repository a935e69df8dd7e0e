// Keeps every table of an R2 bucket, or of a REST catalog, healthy. wrangler.jsonc holds the settings.

import { maintain, restCatalog } from "lithify";
import { r2Store } from "lithify/stores/r2";
import { s3OptionsOf, s3Store } from "lithify/stores/s3";

function warehouseOf(env) {
  if (!env.CATALOG) return r2Store(env.BUCKET, env.WAREHOUSE);
  return restCatalog({
    uri: env.CATALOG,
    options: { ...env.CATALOG_OPTIONS, ...(env.CATALOG_TOKEN && { token: env.CATALOG_TOKEN }) },
    storeAt: (access) => s3Store(access.address, { env, ...s3OptionsOf(access) }),
  });
}

export default {
  async scheduled(_controller, env) {
    const { tables } = await maintain(warehouseOf(env), { ...env.MAINTAIN, onTable: (table) => console.log(table) });
    const failed = tables.filter(({ outcome }) => outcome === "failed").map(({ name }) => name);
    if (failed.length > 0) throw new Error(`could not maintain ${failed.join(", ")}`);
  },
};
