// Makes a server's message fit to show, since it may quote the request.

import { escaped } from "./paths.js";

const MOST_MESSAGE_CHARACTERS = 400;
/** As long as a signature, or a telling part of a token. */
const LONG_CODE = /[\w+/=%]{40,}/g;

export function withoutSecrets(message: string, secrets: (string | undefined)[]): string {
  const spellings = secrets.flatMap((secret) => (secret ? [secret, escaped(secret)] : []));
  return spellings
    .reduce((text, spelling) => text.replaceAll(spelling, "…"), message)
    .replace(LONG_CODE, "…")
    .replace(/[\p{C}\s]+/gu, " ")
    .trim()
    .slice(0, MOST_MESSAGE_CHARACTERS);
}
