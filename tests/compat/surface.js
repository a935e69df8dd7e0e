// Lists what users can name. Run as a program, it adds what is new to the listings in surface/, and removes nothing.

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { output, ROOT } from "../support/tables.js";

const read = (path) => readFileSync(path, "utf8");
const oneLine = (text) => text.replace(/\s+/g, " ").trim();
const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, ...groups]) => groups);
const listingOf = (name) => join(ROOT, "tests/compat/surface", `${name}.txt`);

export const SURFACES = { javascript, rust, commands };

export function listed(name) {
  return existsSync(listingOf(name)) ? read(listingOf(name)).split("\n").filter(Boolean) : [];
}

function commands() {
  return matches(output("--help"), /^ {2}(\w+) /gm).flatMap(([name]) => {
    const help = output(name, "--help");
    const flags = matches(help, /^ {2}(--[\w-]+(?: [A-Z=,]+\b)?)/gm).map(([flag]) => `${name} ${flag}`);
    return [/^Usage: lithify (.*) \[FLAGS\]/.exec(help)[1], ...flags];
  });
}

/** The lint `unreachable_pub` sees to it that whatever is `pub` is exported. rustfmt sees to the indents. */
function rust() {
  const paths = readdirSync(join(ROOT, "src"), { recursive: true });
  const sources = paths.filter((path) => path.endsWith(".rs") && !/^(wasm|fuzzing)/.test(path));
  return sources.flatMap((path) => {
    const text = read(join(ROOT, "src", path)).replace(/^\s*(\/\/|#\[).*\n/gm, "");
    const items = matches(text, /^(pub (?:struct|enum|trait|type) [^{;]*|impl\b[^{]*)(?:;|\{\}|\{\n([\s\S]*?)^\})/gm);
    return items.flatMap(([head, body = ""]) => {
      const owner = /^(?:pub \w+|impl(?:<[^>]*>)?) (\w+)/.exec(head)[1];
      const member = head.startsWith("pub enum")
        ? /^ {4}([A-Z]\w*)/gm
        : /^ {4}(?:pub |(?=fn ))((?:const )?fn (?:[^{;[]|\[[^\]]*\])*|\w+: .*(?=,))/gm;
      const isOpen = /^pub (enum|trait)/.test(head);
      const members = [...body.matchAll(member)].filter(([whole]) => isOpen || whole.startsWith("    pub "));
      const lines = members.map(([, text]) => `${owner}: ${oneLine(text).replace(/\( /, "(").replace(/, \)/, ")")}`);
      return head.startsWith("pub") ? [oneLine(head).replace(/\(.*/, ""), ...lines] : lines;
    });
  });
}

function javascript() {
  const entries = Object.entries(JSON.parse(read(join(ROOT, "package.json"))).exports).filter(([, to]) => to.types);
  return entries.flatMap(([entry, { types }]) => {
    const path = join(ROOT, types);
    return exportsOf(path).flatMap((name) => [`lithify${entry.slice(1)} exports ${name}`, ...describe(path, name)]);
  });
}

function declarations(path) {
  return read(path).replace(/^ *\/\*\*[\s\S]*?\*\/\n/gm, "");
}

/** The names that a declaration file imports or passes on, each with its file. */
function links(path, keyword) {
  const pattern = new RegExp(`^${keyword} (?:type )?(\\*|\\{[^}]*\\})(?: from "(.*)\\.js")?`, "gm");
  return matches(declarations(path), pattern).flatMap(([names, from]) => {
    const file = from && join(dirname(path), `${from}.d.ts`);
    return (names === "*" ? exportsOf(file) : (names.match(/\b(?!type\b)\w+/g) ?? [])).map((name) => ({ name, file }));
  });
}

function exportsOf(path) {
  const own = matches(declarations(path), /^export (?:declare )?(?:function|class|interface|type|const) (\w+)/gm);
  return [...own.flat(), ...links(path, "export").map(({ name }) => name)];
}

/** One line for each member, inherited ones included. */
function describe(path, name, owner = name) {
  const statements = declarations(path).split(/\n(?=[a-z])/);
  const found = statements.find((text) =>
    new RegExp(`^(\\w+ )*(function|class|interface|type|const) ${name}\\b`).test(text),
  );
  if (!found) {
    const link = [...links(path, "export"), ...links(path, "import")].find((link) => link.name === name && link.file);
    return link ? describe(link.file, name, owner) : [];
  }
  const [, bases = "", body] = /^[\w ]*?(?:class|interface) \w+(?: extends ([^{]*))? ?\{([\s\S]*)\}/.exec(found) ?? [];
  if (body === undefined) return [oneLine(found.replace(/^export (declare )?/, ""))];
  const members = body
    .split(/\n {4}(?=[\w[#])/)
    .map(oneLine)
    .filter(Boolean);
  const inherited = (bases.match(/\w+/g) ?? []).flatMap((base) => describe(path, base, owner));
  return [...members.map((member) => `${owner}: ${member}`), ...inherited];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [name, list] of Object.entries(SURFACES)) {
    writeFileSync(listingOf(name), `${[...new Set([...listed(name), ...list()])].sort().join("\n")}\n`);
  }
}
