// Random conditions, each with a plain function that says what SQL makes of it for a row: true, false or null.

const rootOf = (type) => /^[A-Z]+/.exec(type.type ?? type)[0];
const order = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
const bytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
const floats = (a, b) => Number.isNaN(a) - Number.isNaN(b) || order(a, b);
const decimals = (a, b) => order(BigInt(a.replace(".", "")), BigInt(b.replace(".", "")));
const dates = (a, b) => order(Number.parseInt(a, 10), Number.parseInt(b, 10)) || order(a, b);
const ORDERS = {
  ...Object.fromEntries(["CHAR", "VARCHAR", "STRING", "BINARY", "VARBINARY", "BYTES"].map((name) => [name, bytes])),
  ...Object.fromEntries(["BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "TIME"].map((name) => [name, order])),
  FLOAT: floats,
  DOUBLE: floats,
  DECIMAL: decimals,
  DATE: dates,
  TIMESTAMP: dates,
};
const OPERATORS = { "=": [0], "<>": [-1, 1], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1] };

const not = (truth) => (truth === null ? null : !truth);
const or = (truths) => truths.includes(true) || (truths.includes(null) ? null : false);
const and = (truths) => not(or(truths.map(not)));

export const quoted = (name) => `"${name.replaceAll('"', '""')}"`;

/** `fields` are a schema file's, and the values are drawn from `rows`. */
export function randomCondition(random, fields, rows, depth = random.below(3)) {
  if (depth === 0) return question(random, random.pick(fields), rows);
  const parts = [0, 1].map(() => randomCondition(random, fields, rows, random.below(depth)));
  const [word, join] = random.pick([
    ["AND", and],
    ["OR", or],
  ]);
  const isNegated = random.chance(25);
  return {
    sql: `${isNegated ? "NOT " : ""}(${parts.map(({ sql }) => sql).join(` ${word} `)})`,
    params: parts.flatMap(({ params }) => params),
    holds: (row) => (isNegated ? not : (truth) => truth)(join(parts.map(({ holds }) => holds(row)))),
  };
}

function question(random, { name, type }, rows) {
  const [compare, column] = [ORDERS[rootOf(type)], quoted(name)];
  const draw = () => (rows.length === 0 || random.chance(4) ? null : random.pick(rows)[name]);
  const is = (row, signs, value) =>
    row[name] === null || value === null ? null : signs.includes(compare(row[name], value));
  const negatable = (rest, params, holds) =>
    random.chance(30)
      ? { sql: `${column} ${rest.replace("~", "NOT ")}`, params, holds: (row) => not(holds(row)) }
      : { sql: `${column} ${rest.replace("~", "")}`, params, holds };
  const [choice, a, b] = [compare ? random.below(10) : 0, draw(), draw()];
  if (choice === 0) return negatable("IS ~NULL", [], (row) => row[name] === null);
  if (choice === 1) return negatable("~IN (?, ?)", [a, b], (row) => or([is(row, [0], a), is(row, [0], b)]));
  if (choice === 2)
    return negatable("~BETWEEN ? AND ?", [a, b], (row) => and([is(row, [0, 1], a), is(row, [-1, 0], b)]));
  if (choice === 3 && compare === bytes && typeof a === "string") {
    const start = [...a].slice(0, random.below(4)).join("");
    return negatable(
      "~LIKE ?",
      [`${start.replace(/[%_\\]/g, "\\$&")}%`],
      (row) => row[name]?.startsWith(start) ?? null,
    );
  }
  const operator = choice < 7 ? "=" : random.pick(Object.keys(OPERATORS));
  return { sql: `${column} ${operator} ?`, params: [a], holds: (row) => is(row, OPERATORS[operator], a) };
}
