// Seeded random tables, and rows to write to them.

/** LITHIFY_SEED names one seed to run; LITHIFY_SEEDS, how many. */
export function seeds(usual) {
  const { LITHIFY_SEED, LITHIFY_SEEDS = usual } = process.env;
  return LITHIFY_SEED ? [Number(LITHIFY_SEED)] : Array.from({ length: Number(LITHIFY_SEEDS) }, (_, index) => index + 1);
}

export function seeded(seed) {
  let state = Math.imul(seed, 0x9e3779b9) | 0;
  const below = (limit) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed);
    return ((mixed ^ (mixed >>> 14)) >>> 0) % limit;
  };
  const pick = (items) => items[below(items.length)];
  return {
    below,
    pick,
    chance: (percent) => below(100) < percent,
    list: (most, make) => Array.from({ length: below(most + 1) }, make),
  };
}

const WORDS = ["a", "b", "a,b", "", " ", "é", "zz", "a long word that needs a pointer"];
const maybe = (random, value) => (random.chance(20) ? null : value);
const distinctKeys = (pairs) => [...new Map(pairs)];
const nestedRow = (r) => ({ k: maybe(r, r.below(25)), v: maybe(r, r.pick(WORDS)), t: maybe(r, `${r.below(4)}`) });

/** Values as row JSON, from ranges so small that they often meet. */
export const VALUES = {
  BOOLEAN: (r) => r.chance(50),
  TINYINT: (r) => r.below(5) - 2,
  INT: (r) => r.below(9) - 3,
  BIGINT: (r) => r.below(41) - 20,
  FLOAT: (r) => r.pick([0.5, -1.25, 3, 0.1, "NaN", "-0.0", 0]),
  DOUBLE: (r) => r.pick([0.5, -1.25, 3, 0.1, 1e100, "NaN", "-Infinity", "-0.0", 0]),
  "DECIMAL(6, 2)": (r) => r.pick(["0.50", "-1.25", "2.00", "0.05", "999.99"]),
  "DECIMAL(20, 4)": (r) => r.pick(["0.5000", "-1.2500", "0.0008", "4000000000000000.0000", "2.0000"]),
  STRING: (r) => r.pick(WORDS),
  BYTES: (r) => r.pick(["", "AA==", "/w==", "AAECAwQFBgcICQ=="]),
  DATE: (r) => r.pick(["1969-12-31", "2026-03-04", "0001-01-01"]),
  "TIMESTAMP(3)": (r) => r.pick(["1969-12-31T23:59:59.999", "2026-03-04T05:06:00.000", "2026-03-04T05:06:07.120"]),
  "TIMESTAMP(9)": (r) => r.pick(["1969-12-31T23:59:59.999999999", "2026-03-04T05:06:07.000000001"]),
  "ARRAY<INT>": (r) => r.list(3, () => maybe(r, r.below(40) - 5)),
  "ARRAY<STRING>": (r) => r.list(6, () => maybe(r, r.pick(WORDS) + r.below(3))),
  "ARRAY<DECIMAL(6, 2)>": (r) => r.list(3, () => `${r.below(90) - 30}.25`),
  "ARRAY<TIMESTAMP(3)>": (r) => r.list(3, () => `2026-03-04T05:06:0${r.below(9)}.000`),
  "MAP<STRING NOT NULL, INT>": (r) => distinctKeys(r.list(3, () => [r.pick(WORDS), maybe(r, r.below(9))])),
  "MAP<INT NOT NULL, ROW<k INT, v STRING, t STRING>>": (r) =>
    distinctKeys(r.list(3, () => [r.below(4), maybe(r, nestedRow(r))])),
  "ARRAY<ROW<k INT, v STRING, t STRING>>": (r) => r.list(4, () => maybe(r, nestedRow(r))),
};

const ORDERED = [
  "TINYINT",
  "INT",
  "BIGINT",
  "FLOAT",
  "DOUBLE",
  "DECIMAL(20, 4)",
  "STRING",
  "BYTES",
  "DATE",
  "TIMESTAMP(9)",
];
const ROWS = ["ARRAY<ROW<k INT, v STRING, t STRING>>"];
const ANY = Object.keys(VALUES);

/** Each function's types, whether it takes retractions, and its options. */
export const FUNCTIONS = {
  sum: { types: ["INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(6, 2)", "DECIMAL(20, 4)"], retracts: true },
  product: { types: ["BIGINT", "DOUBLE", "DECIMAL(6, 2)", "DECIMAL(20, 4)"], retracts: true },
  min: { types: ORDERED },
  max: { types: ORDERED },
  last_value: { types: ANY, retracts: true },
  last_non_null_value: { types: ANY, retracts: true },
  first_value: { types: ANY },
  first_non_null_value: { types: ANY },
  bool_and: { types: ["BOOLEAN"] },
  bool_or: { types: ["BOOLEAN"] },
  listagg: { types: ["STRING"], options: [{}, { distinct: "true" }, { "list-agg-delimiter": "--" }] },
  collect: {
    types: ANY.filter((type) => /^ARRAY<(?!ROW)/.test(type)),
    retracts: true,
    options: [{}, { distinct: "true" }],
  },
  merge_map: { types: ["MAP<STRING NOT NULL, INT>"], retracts: true },
  merge_map_with_keytime: {
    types: ["MAP<INT NOT NULL, ROW<k INT, v STRING, t STRING>>"],
    options: [{}, { "ts-field": "v" }],
  },
  nested_update: {
    types: ROWS,
    retracts: true,
    options: [
      {},
      { "count-limit": "3" },
      { "nested-key": "k" },
      { "nested-key": "k,v", "nested-key-null-strategy": "ignore" },
      { "nested-key": "k", "nested-sequence-field": "t", "count-limit": "6" },
    ],
  },
  nested_partial_update: {
    types: ROWS,
    options: [{ "nested-key": "k" }, { "nested-key": "v", "nested-key-null-strategy": "ignore" }],
  },
};

/**
 * A table's columns and merge options, and the row kinds that it can take. Its key is the column `id`.
 * `functions` is the part of FUNCTIONS to draw from.
 */
export function randomTable(random, { functions = FUNCTIONS, sequenceTypes = [...ORDERED, "ARRAY<INT>"] } = {}) {
  const { pick, chance, below } = random;
  const engine = pick(["deduplicate", "first-row", "partial-update", "partial-update", "aggregation", "aggregation"]);
  const [columns, options] = [{}, { "merge-engine": engine }];
  const add = (type) => {
    const name = `c${Object.keys(columns).length}`;
    columns[name] = type;
    return name;
  };
  const retracts = chance(60);
  const removes = retracts && chance(40);
  const addAggregated = () => {
    const allowed = Object.keys(functions).filter(
      (name) => !(removes && engine === "aggregation") || functions[name].retracts,
    );
    const name = pick(allowed);
    const column = add(pick(functions[name].types));
    const own = { "aggregate-function": name, ...pick(functions[name].options ?? [{}]) };
    if (retracts && (!functions[name].retracts || (!removes && chance(20)))) own["ignore-retract"] = "true";
    for (const [key, value] of Object.entries(own)) options[`fields.${column}.${key}`] = value;
    return column;
  };
  add(pick(ANY));
  if (engine === "aggregation") {
    for (let count = 2 + below(4); count > 0; count--) addAggregated();
    if (removes) options["aggregation.remove-record-on-delete"] = "true";
  } else if (engine === "partial-update" && chance(60)) {
    for (let count = 1 + below(2); count > 0; count--) {
      const members = [add(pick(ANY)), ...random.list(2, addAggregated)];
      const sequence = [add(pick(sequenceTypes)), ...random.list(1, () => add("INT"))];
      options[`fields.${sequence}.sequence-group`] = `${members}`;
      if (removes) options["partial-update.remove-record-on-sequence-group"] = sequence.at(-1);
    }
  } else {
    add(pick(ANY));
    const needsOption = engine !== "deduplicate" && retracts;
    if (engine === "partial-update" && removes) options["partial-update.remove-record-on-delete"] = "true";
    else if (needsOption || chance(15)) options["ignore-delete"] = "true";
  }
  if (engine !== "first-row" && chance(35)) {
    options["sequence.field"] = `${[add(pick(sequenceTypes)), ...random.list(1, () => add("INT"))]}`;
    if (chance(40)) options["sequence.field.sort-order"] = "descending";
  }
  return { columns, options, kinds: retracts ? ["+I", "+I", "+I", "+U", "+U", "-U", "-D"] : ["+I", "+U"] };
}

/**
 * The rows of one write, which Java's writer and lithify's store alike. `keyOf` gives the key and partition columns.
 * Java folds a retraction with its key's other records and lithify does not, so here such a key has no others.
 */
export function randomRows(random, { columns, kinds, options = {} }, count, keyOf) {
  const folds = /aggregation|partial-update/.test(options["merge-engine"]) && !options["ignore-delete"];
  const [rows, lastKinds] = [[], new Map()];
  for (let index = 0; index < count; index++) {
    const _kind = random.pick(kinds);
    const values = Object.entries(columns).map(([name, type]) => [name, maybe(random, VALUES[type](random))]);
    const key = keyOf();
    const name = JSON.stringify([key.id, key.id2, key.p]);
    if (folds && lastKinds.has(name) && `${lastKinds.get(name)}${_kind}`.includes("-")) continue;
    lastKinds.set(name, _kind);
    rows.push(admissible({ _kind, ...Object.fromEntries(values), ...key }, columns, options));
  }
  return rows;
}

/** A write refuses a retracted factor of zero, and a -D that can have no effect. */
function admissible(row, columns, options) {
  if (row._kind[0] !== "-") return row;
  const names = Object.keys(columns);
  for (const name of names) {
    if (options[`fields.${name}.aggregate-function`] === "product" && row[name] === 0) row[name] = 1;
  }
  const sequence = options["sequence.field"]?.split(",") ?? [];
  const ofGroups = Object.keys(options).flatMap(
    (key) => /^fields\.(.*)\.sequence-group$/.exec(key)?.[1].split(",") ?? [],
  );
  const retracted = options["merge-engine"] === "aggregation" ? names.filter((name) => !sequence.includes(name)) : [];
  const areNull = (needed) => needed.length > 0 && needed.every((name) => row[name] === null);
  return [sequence, ofGroups, retracted].some(areNull) ? { ...row, _kind: "-U" } : row;
}

export function columnList(columns) {
  return Object.entries(columns)
    .map(([name, type]) => `${name} ${type}`)
    .join(", ");
}
