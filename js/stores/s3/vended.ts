// Reads a store's options as a catalog gives them, in the spellings of Paimon, Hadoop and pypaimon.

import type { StoreAccess } from "../../catalog.js";
import { LithifyError } from "../../errors.js";
import type * as core from "../../generated.js";
import type { S3Credentials, S3StoreOptions } from "./options.js";

/** The server and the credentials that a catalog names for a table. What it leaves out keeps its default. */
export function s3OptionsOf(access: StoreAccess): S3StoreOptions {
  const option = readerOf(access);
  const [endpoint, pathStyle] = [option("endpoint"), option("pathstyleaccess")];
  const options = {
    // It is commonly a bare host.
    endpoint: endpoint === undefined || endpoint.includes("://") ? endpoint : `https://${endpoint}`,
    region: option("region", "endpointregion"),
    pathStyle: pathStyle === undefined ? undefined : pathStyle.toLowerCase() === "true",
    credentials: renewing(access),
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

function renewing(access: StoreAccess): S3StoreOptions["credentials"] {
  // Vended credentials that cannot be read must not give way to the machine's own, which may permit more.
  if (access.expiresAtMillis === null) return credentialsIn(access);
  let first: core.StoreAccess | undefined = access;
  return async () => {
    const held = first;
    first = undefined;
    const credentials = credentialsIn(held ?? (await access.renew()));
    if (credentials) return credentials;
    throw new LithifyError("unsupported", "the catalog vends no access key and secret under a known name");
  };
}

function credentialsIn(access: core.StoreAccess): S3Credentials | undefined {
  const option = readerOf(access);
  const accessKeyId = option("accesskey", "accesskeyid");
  const secretAccessKey = option("secretkey", "accesskeysecret", "secretaccesskey");
  if (accessKeyId === undefined || secretAccessKey === undefined) return undefined;
  const expiration = access.expiresAtMillis === null ? undefined : new Date(access.expiresAtMillis);
  return { accessKeyId, secretAccessKey, sessionToken: option("sessiontoken", "securitytoken"), expiration };
}

/** Finds an option by its letters alone, among those of the address's own vendor. */
function readerOf({ address, options }: core.StoreAccess): (...names: string[]) => string | undefined {
  const prefix = /^oss:/i.test(address) ? /^(fs\.)?oss\./ : /^(fs\.)?s3a?\./;
  const own = Object.entries(options).filter(([key, value]) => prefix.test(key) && value !== "");
  const lettersOf = (key: string): string => key.replace(prefix, "").replace(/[._-]/g, "").toLowerCase();
  return (...names) => own.find(([key]) => names.includes(lettersOf(key)))?.[1];
}
