import { createTable } from "../../table.js";
import { placeOf } from "../catalog.js";
import { type Command, JSON_FLAG, usageError } from "../command.js";
import { holdSignals, recordOutcome } from "../outcome.js";
import { print, printJson } from "../output.js";
import { describeTable } from "./info.js";

export const create: Command = {
  name: "create",
  summary: "Create a table",
  operands: ["TABLE"],
  flags: {
    schema: { value: "COLUMNS", help: "the columns in SQL, such as 'id BIGINT NOT NULL, n INT'" },
    "primary-key": { value: "A,B", repeats: true, help: "the key; without one, rows are only appended" },
    "partition-by": { value: "A,B", repeats: true, help: "the partition columns" },
    option: { value: "KEY=VALUE", repeats: true, help: "a Paimon table option; with a key, bucket defaults to 1" },
    json: JSON_FLAG,
  },
  async run(invocation) {
    const schema = invocation.text("schema");
    if (schema === undefined)
      throw usageError("create needs --schema", "For example: --schema 'id BIGINT, name STRING'");
    const options = invocation.pairs("option", "KEY=VALUE").map(([key, value]) => [key.trim(), value]);
    const store = await placeOf(invocation);
    holdSignals();
    const table = await createTable(store, {
      schema,
      primaryKeys: invocation.names("primary-key"),
      partitionKeys: invocation.names("partition-by"),
      options: Object.fromEntries(options),
    });
    recordOutcome("the table is created");
    const info = await table.info();
    await (invocation.has("json") ? printJson(info) : print(describeTable(`Created ${invocation.table}`, info)));
  },
};
