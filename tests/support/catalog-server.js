// A model of a REST catalog over any store, for what Paimon's own test server never does: small pages, failures and
// vended credentials. tests/rest-catalog has that server.

import { buffer } from "node:stream/consumers";
import { serve } from "./servers.js";
import { within } from "./warehouses.js";

export const TOKEN = "s3cr3t-t0ken";
const PAGE_SIZE = 2;

/**
 * Serves the tables of `store`, which is laid out as a warehouse, until the test ends. `meddle(exchange, answer)` may
 * give a reply of its own, or "drop" to cut the connection.
 */
export async function startCatalog(t, store, { address = "memory:", config = {}, vend } = {}) {
  const catalog = { exchanges: [], external: new Set(), ids: new Map(), options: {}, meddle: (_, answer) => answer() };
  const route = async ({ method, path, query, body }) => {
    if (path === "/v1/config") return [200, { ...config, defaults: { prefix: "a b/c", ...config.defaults } }];
    const [, , prefix, , database, , name, part] = path
      .split("/")
      .map((part) => decodeURIComponent(part.replaceAll("+", " ")));
    if (prefix !== "a b/c") return [404, {}];
    if (database === undefined) return page("databases", await foldersIn(store, ""), query, /\.db$/);
    if (name === undefined) return page("tables", await foldersIn(store, `${database}.db`), query);
    const [table, branch] = name.split("$branch_");
    const [key, folder] = [`${database}.${table}`, `${database}.db/${table}`];
    const files = within(store, branch ? `${folder}/branch/branch-${branch}` : folder);
    const [schema, latest, id] = [
      await newest(files, "schema"),
      await newest(files, "snapshot"),
      catalog.ids.get(key) ?? key,
    ];
    if (!schema || (method === "POST" && JSON.parse(body).tableId !== id))
      return [404, { code: 404, resourceType: "TABLE" }];
    if (part === "token") return [200, vend(key)];
    if (part === "snapshot")
      return latest ? [200, `{"snapshot":{"snapshot":${latest}}}`] : [404, { resourceType: "SNAPSHOT" }];
    if (part === "commit") return [200, { success: await commit(files, latest, body) }];
    const { id: schemaId, fields, partitionKeys, primaryKeys, options } = JSON.parse(schema);
    const told = { fields, partitionKeys, primaryKeys, options: { ...options, ...catalog.options } };
    return [200, { id, path: `${address}/${folder}`, isExternal: catalog.external.has(key), schemaId, schema: told }];
  };
  catalog.uri = await serve(t, async (request, response) => {
    const [path, search] = request.url.split("?");
    const { method, headers } = request;
    const exchange = { method, path, headers, query: new URLSearchParams(search), body: String(await buffer(request)) };
    catalog.exchanges.push(exchange);
    const refusal = [401, { message: `no access for ${headers.authorization}` }];
    const reply = await catalog.meddle(exchange, () =>
      headers.authorization === `Bearer ${TOKEN}` ? route(exchange) : refusal,
    );
    if (reply === "drop") return response.destroy();
    const [status, body, more] = reply;
    response.writeHead(status, more).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  return catalog;
}

/** The snapshot passes through as text, since `JSON.parse` would round its identifier. */
async function commit(files, latest, body) {
  const { baseSnapshotUuid, snapshot } = JSON.parse(body);
  const base = JSON.parse(latest ?? '{"id":0}');
  if (baseSnapshotUuid !== (base.uuid ?? null) || snapshot.id !== base.id + 1) return false;
  const [, text] = /"snapshot":(\{.*\}),"statistics"/.exec(body);
  return files.createIfAbsent(`snapshot/snapshot-${snapshot.id}`, Buffer.from(text));
}

async function foldersIn(store, path) {
  return (await store.list(path)).filter(({ isDirectory }) => isDirectory).map(({ name }) => name);
}

/** Even the last full page has a token, as Paimon's server gives it. */
function page(field, all, query, suffix = "") {
  const start = Number(query.get("pageToken")?.replace("after &", "") ?? 0);
  const names = all
    .sort()
    .slice(start, start + PAGE_SIZE)
    .map((name) => name.replace(suffix, ""));
  return [200, { [field]: names, nextPageToken: `after &${start + PAGE_SIZE}` }];
}

async function newest(files, kind) {
  const ids = (await files.list(kind)).flatMap(({ name }) => new RegExp(`^${kind}-(\\d+)$`).exec(name)?.[1] ?? []);
  return ids.length === 0 ? undefined : String(Buffer.from(await files.get(`${kind}/${kind}-${Math.max(...ids)}`)));
}
