import { LithifyError } from "../../errors.js";

/** An error about a file given as input. One that came as plain bytes has no name. */
export function refusal(
  file: string | undefined,
  cause: string,
  { code = "invalid-input", hint }: { code?: LithifyError["code"]; hint?: string | undefined } = {},
): LithifyError {
  return new LithifyError(code, file === undefined ? cause : `${file}: ${cause}`, { file, hint });
}
