// Words for an error reply: its code, the server's message, and what to do.

import { escaped } from "../shared/paths.js";
import type { S3Credentials } from "./options.js";
import { textOf } from "./xml.js";

const MOST_MESSAGE_CHARACTERS = 400;
/** As long as a signature, or a telling part of a token. */
const LONG_CODE = /[\w+/=%]{40,}/g;
const USE_VIRTUAL_HOST = "set AWS_VIRTUAL_HOSTED_STYLE_REQUEST=true";
const ADVICE = new Map([
  ["InvalidAccessKeyId", "check the access key"],
  ["SignatureDoesNotMatch", "check the secret key"],
  ["ExpiredToken", "the credentials have expired"],
  ["RequestTimeTooSkewed", "check this machine's clock"],
  ["NoSuchBucket", "there is no such bucket"],
  ["SecondLevelDomainForbidden", USE_VIRTUAL_HOST],
  ["PathStyleDomainForbidden", USE_VIRTUAL_HOST],
  ["VirtualHostDomainRequired", USE_VIRTUAL_HOST],
  [
    "AccessDenied",
    "lithify needs s3:GetObject and s3:ListBucket, and to write s3:PutObject and s3:DeleteObject; " +
      "a bucket may also ask for AWS_SERVER_SIDE_ENCRYPTION or AWS_REQUEST_PAYER",
  ],
]);

export function codeOf(xml: string): string | undefined {
  return /^[\w.]{1,64}$/.exec(textOf(xml, "Code") ?? "")?.[0];
}

/** `movedTo` is the bucket's region, if the request went to another. */
export function explain(xml: string, credentials: S3Credentials | undefined, movedTo: string | undefined): string {
  const code = codeOf(xml);
  const message = withoutCredentials(textOf(xml, "Message") ?? "", credentials);
  const advice = movedTo ? `the bucket is in ${movedTo}; set AWS_REGION` : ADVICE.get(code ?? "");
  return `${code ? ` ${code}` : ""}${message ? ` (${message})` : ""}${advice ? `: ${advice}` : ""}`;
}

/** The server may quote the request. */
function withoutCredentials(message: string, credentials: S3Credentials | undefined): string {
  const secrets = [credentials?.sessionToken, credentials?.secretAccessKey, credentials?.accessKeyId];
  const spellings = secrets.flatMap((secret) => (secret ? [secret, escaped(secret)] : []));
  return spellings
    .reduce((text, spelling) => text.replaceAll(spelling, "…"), message)
    .replace(LONG_CODE, "…")
    .replace(/[\p{C}\s]+/gu, " ")
    .trim()
    .slice(0, MOST_MESSAGE_CHARACTERS);
}
