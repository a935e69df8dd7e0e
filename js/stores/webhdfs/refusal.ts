// What an error reply means: its exception, whether it may pass, and what to do.

import { LithifyError } from "../../errors.js";
import { PassingFailure } from "../shared/attempts.js";
import { statusPasses } from "../shared/network.js";
import { withoutSecrets } from "../shared/secrets.js";
import type { Reply } from "./exchange.js";
import type { Settings } from "./settings.js";

/** Hadoop answers these with 403, as it does every `IOException`. */
const PASSING = /^(Retriable|SafeMode|Connect|ConnectTimeout|SocketTimeout)Exception$/;
const KERBEROS =
  "the cluster asks for Kerberos, which lithify does not speak; set WEBHDFS_DELEGATION_TOKEN to a valid delegation token";
const NOT_WEBHDFS = "check that the address names the HTTP port of a name node";
const STANDBY = "name the active name node, or all of them, as in webhdfs://ONE:9870,TWO:9870/PATH";
const ADVICE = new Map([
  ["AccessControlException", "check the user, which HADOOP_USER_NAME sets"],
  ["InvalidToken", "the delegation token is wrong or has expired"],
]);

/** An error reply that will not pass. */
export class Refusal extends Error {
  constructor(
    message: string,
    /** The simple name of Hadoop's exception. */
    readonly exception: string | undefined,
  ) {
    super(message);
  }
}

/** A 404 without the exception is not enough: a wrong port or a server that failed to start gives one for every file. */
export function saysMissing(thrown: unknown): boolean {
  return thrown instanceof Refusal && thrown.exception === "FileNotFoundException";
}

export function saysStandby(reply: Reply): boolean {
  const { exception, message } = remoteExceptionOf(reply);
  // A standby that cannot check a token wraps its refusal in another.
  const isWrapped = /^(SecurityException|InvalidToken)$/.test(exception ?? "") && message.includes("StandbyException");
  return isWrapped || exception === "StandbyException";
}

export function errorOf(reply: Reply, { identity, nameNodes }: Settings): Error {
  const { status, headers } = reply;
  if (status === 401 && /\bNegotiate\b/i.test(headers["www-authenticate"] ?? "")) {
    return new LithifyError("unsupported", KERBEROS);
  }
  const { exception, message } = remoteExceptionOf(reply);
  const isStandby = saysStandby(reply);
  const detail = withoutSecrets(message.replace(/delegation=\S+/gi, "…"), [identity.delegation]);
  const advice = isStandby
    ? STANDBY
    : exception === undefined && status < 500
      ? NOT_WEBHDFS
      : ADVICE.get(exception ?? "");
  const text = `the server answered ${status}${exception ? ` ${exception}` : ""}${detail && ` (${detail})`}`;
  const advised = advice ? `${text}: ${advice}` : text;
  const passes = isStandby ? nameNodes.length > 1 : PASSING.test(exception ?? "") || statusPasses(status);
  return passes ? new PassingFailure(advised) : new Refusal(advised, exception);
}

/** The parser's error is dropped, since it quotes the text. */
export function jsonOf<T>({ body }: Reply): Partial<T> | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(body)) ?? undefined;
  } catch {
    return undefined;
  }
}

export function notWebHdfs(): Error {
  return new Error(`the server's answer is not one of WebHDFS: ${NOT_WEBHDFS}`);
}

function remoteExceptionOf(reply: Reply): { exception: string | undefined; message: string } {
  if (reply.status < 400) return { exception: undefined, message: "" };
  const remote = jsonOf<{ RemoteException: { exception?: unknown; message?: unknown } }>(reply)?.RemoteException;
  // A data node appends the stack trace.
  const [message = ""] = String(remote?.message ?? "").split("\n");
  return { exception: /^\w{1,64}$/.exec(String(remote?.exception ?? ""))?.[0], message };
}
