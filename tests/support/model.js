// Paimon's merge engines a row at a time, as plainly as they can be put. Values are row JSON.

const isRetraction = (row) => row._kind[0] === "-";
const skipNull = (combine) => (held, value) =>
  held === null || value === null ? (held ?? value) : combine(held, value);

/** Nulls first; NaN last; -0.0 before 0.0. */
function compare(type, a, b) {
  if (a === null || b === null) return (b === null) - (a === null);
  if (!/^(DOUBLE|INT|BIGINT)$/.test(type)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  const [x, y] = [Number(a), Number(b)];
  if (Number.isNaN(x) || Number.isNaN(y)) return Number.isNaN(x) - Number.isNaN(y);
  return x === y ? Object.is(y, -0) - Object.is(x, -0) : x - y;
}

/** For each function, from its column's type: how a value is added, and how it is retracted. */
const FUNCTIONS = {
  sum: () => [skipNull((a, b) => a + b), (held, value) => (value === null ? held : (held ?? 0) - value)],
  min: (type) => [skipNull((a, b) => (compare(type, a, b) < 0 ? a : b))],
  max: (type) => [skipNull((a, b) => (compare(type, a, b) < 0 ? b : a))],
  bool_and: () => [skipNull((a, b) => a && b)],
  bool_or: () => [skipNull((a, b) => a || b)],
  last_value: () => [(_, value) => value, () => null],
  last_non_null_value: () => [(held, value) => value ?? held, (held, value) => (value === null ? held : null)],
  first_value: () => firstOf(() => true),
  first_non_null_value: () => firstOf((value) => value !== null),
  listagg: () => [(held, value) => (value?.trim() ? (held?.trim() ? `${held},${value}` : value) : held)],
  collect: () => [skipNull((a, b) => [...a, ...b]), (held, gone) => held && (gone ?? []).reduce(withoutOne, held)],
  merge_map: () => [
    skipNull((a, b) => [...new Map([...a, ...b])]),
    (held, gone) => held?.filter(([key]) => !gone?.some(([other]) => other === key)) ?? null,
  ],
};

function withoutOne(items, item) {
  return items.includes(item) ? items.toSpliced(items.indexOf(item), 1) : items;
}

function firstOf(counts) {
  let isSet = false;
  const add = (held, value) => {
    if (isSet || !counts(value)) return held;
    isSet = true;
    return value;
  };
  return [add];
}

export class Model {
  /** Each holds a record for each of its keys. */
  #files = [];
  #compacted = [];
  #next = 0;

  constructor({ columns, options }) {
    this.columns = columns;
    this.options = options;
    this.sequence = options["sequence.field"]?.split(",") ?? [];
  }

  commit(rows) {
    const kept = rows.filter((row) => !(this.options["ignore-delete"] && isRetraction(row)));
    this.#files.push(this.#merge(kept.map((row) => ({ ...row, _number: this.#next++ }))));
  }

  compact() {
    this.#compacted = this.#merge([...this.#compacted, ...this.#files.splice(0).flat()]).filter(
      (row) => !isRetraction(row),
    );
  }

  rows() {
    const visible = this.options["merge-engine"] === "first-row" ? [] : this.#files.flat();
    const rows = this.#merge([...this.#compacted, ...visible]).filter((row) => !isRetraction(row));
    return rows.map(({ _kind, _number, ...row }) => row);
  }

  #merge(records) {
    const descending = this.options["sequence.field.sort-order"] === "descending";
    const byKey = new Map();
    for (const record of records.toSorted(
      (a, b) => this.#order(this.sequence, a, b, descending) || a._number - b._number,
    )) {
      byKey.set(record.id, [...(byKey.get(record.id) ?? []), record]);
    }
    return [...byKey.values()].map((group) => (group.length === 1 ? group[0] : this.#fold(group)));
  }

  #order(names, a, b, descending = false) {
    const sign = (name) => (descending && a[name] !== null && b[name] !== null ? -1 : 1);
    return names.map((name) => sign(name) * compare(this.columns[name], a[name], b[name])).find(Boolean) ?? 0;
  }

  #fold(records) {
    const empty = { id: records[0].id, ...Object.fromEntries(Object.keys(this.columns).map((name) => [name, null])) };
    const engine = this.options["merge-engine"];
    if (engine === "deduplicate") return records.at(-1);
    if (engine === "first-row") return records[0];
    const row = engine === "aggregation" ? this.#aggregate(records, empty) : this.#update(records, empty);
    return { ...row, _number: records.at(-1)._number };
  }

  #function(name, fallback) {
    const chosen = this.options[`fields.${name}.aggregate-function`] ?? fallback;
    if (!chosen) return undefined;
    const [add, retract] = FUNCTIONS[chosen](this.columns[name]);
    const ignores = this.options[`fields.${name}.ignore-retract`];
    const addOlder = chosen === "collect" && !ignores ? add : (held, value) => add(value, held);
    return { add, addOlder, retract: ignores ? (held) => held : retract };
  }

  #aggregate(records, empty) {
    const fallback = (name) => (this.sequence.includes(name) ? "last_value" : "last_non_null_value");
    const functions = Object.keys(this.columns).map((name) => [name, this.#function(name, fallback(name))]);
    let row = empty;
    for (const record of records) {
      if (record._kind === "-D" && this.options["aggregation.remove-record-on-delete"]) {
        row = { ...record };
        continue;
      }
      row._kind = "+I";
      for (const [name, { add, retract }] of functions)
        row[name] = (isRetraction(record) ? retract : add)(row[name], record[name]);
    }
    return row;
  }

  #update(records, empty) {
    const groups = Object.entries(this.options).flatMap(([key, members]) => {
      const sequence = /^fields\.(.*)\.sequence-group$/.exec(key)?.[1].split(",");
      return sequence ? [{ sequence, members: members.split(",").map((name) => [name, this.#function(name)]) }] : [];
    });
    const grouped = groups.flatMap(({ sequence, members }) => [...sequence, ...members.map(([name]) => name)]);
    let row = isRetraction(records[0]) ? { ...records[0] } : empty;
    let isDeleted = false;
    for (const record of records) {
      const retracts = isRetraction(record);
      isDeleted = record._kind === "-D" && !!this.options["partial-update.remove-record-on-delete"];
      for (const name of Object.keys(this.columns)) {
        if (!retracts && !grouped.includes(name)) row[name] = record[name] ?? row[name];
      }
      for (const { sequence, members } of groups) {
        if (sequence.every((name) => record[name] === null)) continue;
        const isNewer = this.#order(sequence, record, row) >= 0;
        const removes = sequence.includes(this.options["partial-update.remove-record-on-sequence-group"]);
        isDeleted ||= isNewer && removes && record._kind === "-D";
        for (const name of isNewer ? sequence : []) row[name] = record[name];
        for (const [name, apply] of members) {
          if (apply) row[name] = apply[retracts ? "retract" : isNewer ? "add" : "addOlder"](row[name], record[name]);
          else if (isNewer) row[name] = retracts ? null : record[name];
        }
      }
      if (isDeleted) row = { ...record };
    }
    return { ...row, _kind: isDeleted || records.every(isRetraction) ? "-D" : "+I" };
  }
}

const COMPARABLE = ["INT", "BIGINT", "DOUBLE", "STRING", "DATE"];

/** The part of the random tables' functions and types that the model has. */
export function modelled(functions) {
  const types = { sum: ["INT", "BIGINT"], min: COMPARABLE, max: COMPARABLE };
  const known = Object.keys(FUNCTIONS).map((name) => [
    name,
    { ...functions[name], types: types[name] ?? functions[name].types, options: [{}] },
  ]);
  return { functions: Object.fromEntries(known), sequenceTypes: COMPARABLE };
}
