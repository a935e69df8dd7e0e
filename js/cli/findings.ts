// What `validate` finds, for people.

import type { Finding } from "../validate-types.js";
import { count } from "../wording.js";

const MOST_OF_A_CODE = 10;

export function describeFindings(findings: Finding[]): string[] {
  const codes = [...new Set(findings.map(({ code }) => code))];
  return codes.flatMap((code) => describeAlike(findings.filter((finding) => finding.code === code)));
}

function describeAlike(same: Finding[]): string[] {
  const listed = same.slice(0, MOST_OF_A_CODE);
  const line = ({ file, message, usedBy }: Finding): string =>
    `  ${file}: ${message}${usedBy === null || usedBy === file ? "" : ` (last used by ${usedBy})`}`;
  return [
    `${same[0]?.severity} ${same[0]?.code}`,
    ...listed.map(line),
    ...(same.length > listed.length ? [`  and ${count(same.length - listed.length)} more, which --json lists`] : []),
    ...new Set(listed.map(({ remedy }) => `  ${remedy}`)),
    "",
  ];
}
