// Words for an error reply: its code, the server's message, and what to do.

import { withoutSecrets } from "../shared/secrets.js";
import type { Signer } from "./signer.js";
import { textOf } from "./xml.js";

/** What to do, by the code of the error. */
export type Advice = ReadonlyMap<string, string>;

const USE_VIRTUAL_HOST = "set AWS_VIRTUAL_HOSTED_STYLE_REQUEST=true";
export const S3_ADVICE: Advice = new Map([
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
export function explain(
  xml: string,
  secrets: Signer["secrets"],
  adviceByCode: Advice,
  movedTo: string | undefined,
): string {
  const code = codeOf(xml);
  const message = withoutSecrets(textOf(xml, "Message") ?? "", secrets);
  const advice = movedTo ? `the bucket is in ${movedTo}; set AWS_REGION` : adviceByCode.get(code ?? "");
  return `${code ? ` ${code}` : ""}${message ? ` (${message})` : ""}${advice ? `: ${advice}` : ""}`;
}
