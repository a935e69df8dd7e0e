// Derives the classes of Python's results from the TypeScript types, which come from the core's.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fail, ROOT } from "./run.js";

export const RESULTS_FILE = join(ROOT, "python/lithify/results.py");

const ROOTS =
  `Altered BranchInfo CleanResult CommitResult CompactionPlan CompactionResult CreatedBranch CreatedTag Deleted Edited
  Erased ExpireResult FileList History MaintainResult Progress Repaired Rescaled Status TableInfo Validation`.split(
    /\s+/,
  );
/** TypeScript has one type of number. */
const WITH_FRACTIONS = ["Overlap"];
const WIDTH = 120;
const HEAD = `"""What operations return. Generated from the core's types by \`npm run types\`. Do not edit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal
`;
const DECLARATION = /(?:\/\*\*\n((?: \*.*\n)*?) \*\/\n)?export type (\w+) = ([\s\S]*?);\n(?:\n|$)/g;
const FIELD = /(?:\/\*\*\n((?: \*.*\n)*?) \*\/\n)?(\w+)(\??): ((?:\[number, number\]|[^,])+),/g;

/** @returns {string} */
export function pythonResults() {
  const source = readFileSync(join(ROOT, "js/generated.ts"), "utf8");
  const declared = new Map([...source.matchAll(DECLARATION)].map(([, doc, name, body]) => [name, { doc, body }]));
  const wanted = new Set(ROOTS);
  const [aliases, classes] = [new Map(), new Map()];
  for (const name of wanted) {
    const { doc = "", body = "" } = declared.get(name) ?? fail(`js/generated.ts lacks ${name}`);
    if (!body.startsWith("{")) {
      const values = body.split(" | ").map((value) => `    ${value},\n`);
      aliases.set(name, `${wrapped(doc, "#: ")}${name} = Literal[\n${values.join("")}]\n`);
      continue;
    }
    const fields = [...body.matchAll(FIELD)].map(([, doc = "", field = "", optional, type = ""]) => {
      for (const [inner] of type.matchAll(/\b[A-Z]\w+/g)) if (inner !== "Array") wanted.add(inner);
      const hint = hintOf(type, WITH_FRACTIONS.includes(name) ? "float" : "int");
      const mayBeAbsent = optional && !hint.endsWith("| None") && !hint.startsWith("Sequence");
      return `${wrapped(doc, "    #: ")}    ${snakeCase(field)}: ${hint}${mayBeAbsent ? " | None" : ""}\n`;
    });
    const lines = wrapped(doc, "    ").trim();
    const fitsOneLine = lines.length + 10 <= WIDTH && !lines.includes("\n");
    const head = `@dataclass(frozen=True, kw_only=True)\nclass ${name}:\n    """${lines}${fitsOneLine ? "" : "\n    "}"""\n`;
    classes.set(name, `${head}\n${fields.join("")}`);
  }
  const inOrder = (/** @type {Map<string, string>} */ texts) => [...texts.keys()].sort().map((name) => texts.get(name));
  return `${HEAD}\n${inOrder(aliases).join("")}\n\n${inOrder(classes).join("\n\n")}`;
}

/** @type {(type: string, number: string) => string} */
function hintOf(type, number) {
  return type
    .replace("[number, number]", "tuple[float, float]")
    .replace(/\{ \[key in string\]: (.*?) \}/, "Mapping[str, $1]")
    .replaceAll("Array<", "Sequence[")
    .replaceAll(">", "]")
    .replace(
      /\b(string|number|boolean|null)\b/g,
      (word) => ({ string: "str", number, boolean: "bool" })[word] ?? "None",
    );
}

/** @type {(name: string) => string} */
function snakeCase(name) {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/** @type {(doc: string, prefix: string) => string} */
function wrapped(doc, prefix) {
  const text = doc
    .replace(/^ \* ?/gm, "")
    .replaceAll("`null`", "`None`")
    .replace(/\s+/g, " ")
    .trim();
  const lines = text.match(new RegExp(`\\S.{0,${WIDTH - prefix.length - 4}}(?= |$)`, "g")) ?? [];
  return lines.map((line) => `${prefix}${line}\n`).join("");
}
