#!/usr/bin/env node
import { readFile } from "node:fs/promises";
import { LithifyError, messageOf } from "../errors.js";
import { type Command, helpOf, parse, usageError } from "./command.js";
import { alter } from "./commands/alter.js";
import { branch } from "./commands/branch.js";
import { clean } from "./commands/clean.js";
import { commit } from "./commands/commit.js";
import { compact } from "./commands/compact.js";
import { create } from "./commands/create.js";
import { deleteRows } from "./commands/delete.js";
import { demo } from "./commands/demo.js";
import { diff } from "./commands/diff.js";
import { erase } from "./commands/erase.js";
import { execute } from "./commands/execute.js";
import { expire } from "./commands/expire.js";
import { history } from "./commands/history.js";
import { info } from "./commands/info.js";
import { maintain } from "./commands/maintain.js";
import { plan } from "./commands/plan.js";
import { preview } from "./commands/preview.js";
import { read } from "./commands/read.js";
import { repair } from "./commands/repair.js";
import { rescale } from "./commands/rescale.js";
import { rollback } from "./commands/rollback.js";
import { status } from "./commands/status.js";
import { tag } from "./commands/tag.js";
import { validate } from "./commands/validate.js";
import { write } from "./commands/write.js";
import { EXIT_STATUS } from "./exit-status.js";
import { recordedOutcome } from "./outcome.js";
import { flushWarnings, print, printJson, warn } from "./output.js";
import { columns, nearest } from "./text.js";
import { tuneCompiler } from "./tuning.js";

const COMMANDS: Command[] = [
  maintain,
  status,
  info,
  history,
  read,
  diff,
  plan,
  compact,
  execute,
  commit,
  create,
  write,
  deleteRows,
  erase,
  rollback,
  alter,
  rescale,
  tag,
  branch,
  validate,
  repair,
  expire,
  clean,
  preview,
  demo,
];

const OVERVIEW = [
  "lithify keeps Apache Paimon tables healthy without a JVM.",
  "",
  "Usage: lithify COMMAND [TABLE] [FLAGS]",
  "",
  ...columns(COMMANDS.map((command) => [command.name, command.summary])),
  "",
  "TABLE is a table's folder, s3://BUCKET/PATH, oss://…, gs://…, webhdfs://HOST:PORT/PATH or https://… (to read).",
  "WHERE is the same for a warehouse, a database or a table. With --catalog they are DB.TABLE, and DB or nothing.",
  "`lithify COMMAND --help` lists a command's flags.",
  "Exit status: 0 done, 1 corrupt table, 2 usage or bad input, 3 unsupported, 4 conflict, 5 storage.",
];

async function main([name, ...words]: string[]): Promise<void> {
  if (name === "--version" || name === "-V") {
    return print([JSON.parse(await readFile(new URL("../../package.json", import.meta.url), "utf8")).version]);
  }
  if (name === "help" && words[0]) return main([words[0], "--help"]);
  if (name === undefined || ["help", "--help", "-h"].includes(name)) {
    process.exitCode = name === undefined ? EXIT_STATUS["invalid-input"] : 0;
    return print(OVERVIEW);
  }
  const command = COMMANDS.find((known) => known.name === name) ?? refuse(name);
  const invocation = parse(command, words);
  if (invocation.has("help")) return print(helpOf(command));
  await command.run(invocation);
}

function refuse(name: string): never {
  const names = COMMANDS.map((command) => command.name);
  const guess = nearest(name, names);
  throw usageError(`there is no command "${name}"`, guess ? `Did you mean ${guess}?` : "See lithify --help.");
}

async function report(thrown: unknown, asJson: boolean): Promise<void> {
  const outcome = recordedOutcome();
  if (outcome !== undefined) return warn([`lithify: ${outcome}, but its report failed: ${messageOf(thrown)}`]);
  const { code, message, file, hint } =
    thrown instanceof LithifyError ? thrown : new LithifyError("internal", messageOf(thrown));
  process.exitCode = EXIT_STATUS[code];
  warn([`lithify: ${message}`, ...(hint ? [hint] : [])]);
  if (asJson) await printJson({ error: { code, message, file, hint } }).catch(() => {});
}

tuneCompiler();
const words = process.argv.slice(2);
await main(words).catch((thrown: unknown) => report(thrown, words.includes("--json")));
if (recordedOutcome() !== undefined) {
  await flushWarnings();
  // Left to end by itself, Node drops its listeners first, and a signal could still set the status.
  process.exit(0);
}
