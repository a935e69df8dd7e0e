// GET /plan?table=… and GET /validate?table=…, for whoever holds the secret TOKEN. Neither writes.

import { describe, open } from "./tables.js";

const ROUTES = new Map([
  ["/plan", (table, env) => table.plan(env.PLAN)],
  ["/validate", (table) => table.validate()],
]);
const STATUS = { "not-a-table": 404, corrupt: 422, unsupported: 422, storage: 502 };

export async function route(request, env) {
  if (!env.TOKEN) return refusal(403, "closed", "set the secret TOKEN to open these routes");
  if (!(await isSame(request.headers.get("authorization") ?? "", `Bearer ${env.TOKEN}`))) {
    return refusal(401, "unauthorized", "send Authorization: Bearer TOKEN", { "www-authenticate": "Bearer" });
  }
  const { pathname, searchParams } = new URL(request.url);
  const operation = ROUTES.get(pathname);
  if (!operation) return refusal(404, "no-route", "the routes are /plan?table=… and /validate?table=…");
  if (request.method !== "GET") return refusal(405, "wrong-method", "use GET", { allow: "GET" });
  try {
    return Response.json(await operation(await open(env, searchParams.get("table")), env));
  } catch (error) {
    return Response.json({ error: describe(error) }, { status: STATUS[error.code] ?? 500 });
  }
}

function refusal(status, code, message, headers) {
  return Response.json({ error: { code, message } }, { status, headers });
}

/** Digests are compared, so the time taken tells neither the token nor its length. */
async function isSame(...texts) {
  const digests = texts.map((text) => crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
  return crypto.subtle.timingSafeEqual(...(await Promise.all(digests)));
}
