// What a command is, and how its words are parsed.

import { parseArgs } from "node:util";
import { LithifyError } from "../errors.js";
import { columns, nearest } from "./text.js";

export interface Flag {
  help: string;
  /** What its value is called; without this it is a switch. */
  value?: string;
  repeats?: boolean;
}

export interface Command {
  name: string;
  summary: string;
  /** The last may end in `…`, for one or more. */
  operands: string[];
  flags: Record<string, Flag>;
  run(invocation: Invocation): Promise<void>;
}

export const JSON_FLAG: Flag = { help: "print one JSON document" };
export const DRY_RUN_FLAG: Flag = { help: "say what would be done, and change nothing" };
export const WHERE_FLAG: Flag = {
  value: "SQL",
  help: `the rows for which this is true, such as "id = 7 OR name LIKE 'A%'"`,
};
export const MEMORY_FLAG: Flag = { value: "SIZE", help: "the memory budget, such as 64MiB (default 1GiB)" };

/** Every command takes these, so that a job can pass the same ones to each. */
const COMMON_FLAGS: Record<string, Flag> = {
  catalog: { value: "URL", help: "the REST catalog that holds the tables, which are then named DB.TABLE" },
  "catalog-option": {
    value: "KEY=VALUE",
    repeats: true,
    help: "an option of it, such as warehouse=lake; the token may be in LITHIFY_CATALOG_TOKEN",
  },
  "time-zone": { value: "ZONE", help: "the time zone of the JVMs that write the table, such as Asia/Shanghai" },
  jdk: { value: "N", help: "the version of their JDK, such as 17" },
  help: { help: "show this" },
};
const MILLIS: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, min: 6e4, h: 36e5, d: 864e5, w: 6048e5 };
const UNITS = ["", "k", "m", "g", "t"];

export class Invocation {
  constructor(
    readonly operands: string[],
    private readonly values: Map<string, string[]>,
  ) {}

  get table(): string {
    return this.operands[0] ?? "";
  }

  /** For a command whose first operand says what to do with the table. */
  afterAction(): Invocation {
    return new Invocation(this.operands.slice(1), this.values);
  }

  has(flag: string): boolean {
    return this.values.has(flag);
  }

  text(flag: string): string | undefined {
    return this.values.get(flag)?.[0];
  }

  /** Every value of a flag that repeats. */
  all(flag: string): string[] {
    return this.values.get(flag) ?? [];
  }

  /** The names in a flag that repeats as `A,B`. */
  names(flag: string): string[] {
    return this.all(flag).flatMap((list) => list.split(",").map((name) => name.trim()));
  }

  /** The values of a flag that repeats as `NAME=VALUE`. `form` is how its help spells that. */
  pairs(flag: string, form: string): [name: string, value: string][] {
    return this.all(flag).map((pair) => {
      const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
      if (name === undefined) throw usageError(`--${flag} takes ${form}`);
      return [name, value];
    });
  }

  choice<T extends string>(flag: string, choices: readonly T[]): T | undefined {
    const text = this.text(flag);
    const chosen = choices.find((choice) => choice === text);
    if (text !== undefined && !chosen) throw usageError(`--${flag} takes one of ${choices.join(" ")}, not "${text}"`);
    return chosen;
  }

  integer(flag: string): number | undefined {
    const text = this.text(flag);
    if (text === undefined) return undefined;
    if (!/^\d{1,15}$/.test(text)) throw usageError(`--${flag} takes a whole number, not "${text}"`);
    return Number(text);
  }

  /** In milliseconds. */
  duration(flag: string): number | undefined {
    const text = this.text(flag);
    if (text === undefined) return undefined;
    const [, number, unit = ""] = /^(\d+(?:\.\d+)?) ?(ms|s|m|min|h|d|w)$/.exec(text.toLowerCase()) ?? [];
    const millis = Math.floor(Number(number) * (MILLIS[unit] ?? Number.NaN));
    if (!Number.isSafeInteger(millis)) throw usageError(`--${flag} takes a time such as 12h or 7d, not "${text}"`);
    return millis;
  }

  /** As in Paimon's own options, MB and MiB both mean 1024 × 1024 bytes. */
  size(flag: string): number | undefined {
    const text = this.text(flag);
    if (text === undefined) return undefined;
    const [, number, unit = ""] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/.exec(text.toLowerCase()) ?? [];
    const bytes = Math.floor(Number(number) * 1024 ** UNITS.indexOf(unit));
    if (!Number.isSafeInteger(bytes)) throw usageError(`--${flag} takes a size such as 64MiB, not "${text}"`);
    return bytes;
  }
}

export function usageError(message: string, hint?: string): LithifyError {
  return new LithifyError("invalid-input", message, { hint });
}

export function parse(command: Command, args: string[]): Invocation {
  const flags = new Map(Object.entries({ ...command.flags, ...COMMON_FLAGS }));
  const types = [...flags].map(([name, flag]) => [name, { type: flag.value ? "string" : "boolean" }]);
  const options = { ...Object.fromEntries(types), help: { type: "boolean", short: "h" } };
  const { tokens, positionals } = parseArgs({ args, options, strict: false, tokens: true });
  const seeHelp = `See lithify ${command.name} --help.`;
  const values = new Map<string, string[]>();
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const { name, rawName, value } = token;
    const flag = flags.get(name);
    if (!flag) {
      const guess = nearest(name, [...flags.keys()]);
      throw usageError(`${command.name} has no flag ${rawName}`, guess ? `Did you mean --${guess}?` : seeHelp);
    }
    const lacksValue = value === undefined || (!token.inlineValue && value.startsWith("--"));
    if (flag.value && lacksValue) throw usageError(`${rawName} needs a value`, seeHelp);
    if (!flag.value && value !== undefined) throw usageError(`${rawName} takes no value`, seeHelp);
    if (flag.value && !flag.repeats && values.has(name)) throw usageError(`${rawName} is given twice`, seeHelp);
    values.set(name, [...(values.get(name) ?? []), value ?? ""]);
  }
  if (!values.has("help")) {
    const extra = command.operands.at(-1)?.endsWith("…") ? undefined : positionals[command.operands.length];
    // Which operand was left out cannot be told, so all are named.
    const required = command.operands.filter((name) => !name.startsWith("["));
    if (required.some((_, index) => !positionals[index]))
      throw usageError(`${command.name} needs ${required.join(" ")}`, seeHelp);
    if (extra !== undefined)
      throw usageError(`${command.name} takes ${command.operands.join(" ") || "no operand"}, and got more`, seeHelp);
  }
  return new Invocation(positionals, values);
}

export function helpOf(command: Command): string[] {
  const flags = Object.entries({ ...command.flags, ...COMMON_FLAGS });
  return [
    `Usage: lithify ${[command.name, ...command.operands].join(" ")} [FLAGS]`,
    "",
    command.summary,
    "",
    ...columns(flags.map(([name, flag]) => [`--${name} ${flag.value ?? ""}`, flag.help])),
  ];
}
