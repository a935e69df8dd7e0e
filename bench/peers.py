"""The contenders that Python drives, and the reader that checks every result. Each command prints JSON.

paimon-rust TABLE               reads the table and overwrites it
duckdb TABLE FILE               merges the table's data files into one Parquet file, on one thread
duckdb-write TABLE ROWS FILE    turns a file of CSV or Arrow IPC into one of Parquet, on one thread
convert TABLE PARQUET ROWS      makes such a file
digests RESULT...               what the rows of each table or Parquet file come to
scans RUNS TABLE...             times DuckDB's scans of each compacted table
"""

import glob
import json
import os
import sys
from collections.abc import Callable

import duckdb
import pyarrow as pa
from cost import cost_of
from pypaimon_rust.datafusion import Table


def schema_text(table):
    with open(f"{table}/schema/schema-0", encoding="utf-8") as file:
        return file.read()


def open_table(table):
    return Table.from_resolved_schema(table, schema_text(table))


def batches(table):
    builder = table.new_read_builder()
    return builder.new_read().read_arrow(builder.new_scan().plan().splits())


def one_thread():
    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def paimon_rust(folder):
    def overwrite():
        table = open_table(folder)
        builder = table.new_batch_write_builder().with_overwrite()
        writer = builder.new_write()
        for batch in batches(table):
            writer.write_arrow(batch)
        builder.new_commit().commit(writer.prepare_commit())

    return cost_of(overwrite)


def merge_query(schema):
    """The files that Paimon would write, with their key copies, sequence numbers and kinds. No workload deletes."""
    keys, options = schema["primaryKeys"], schema["options"]
    if not keys:
        return "FROM read_parquet($files)"

    def merged(field):
        name = field["name"]
        if name in keys:
            return f'"{name}"'
        function = options.get(f"fields.{name}.aggregate-function")
        if function:
            return f'{function}("{name}")::{field["type"]} AS "{name}"'
        latest = "arg_max" if "merge-engine" in options else "arg_max_null"
        return f'{latest}("{name}", _SEQUENCE_NUMBER) AS "{name}"'

    system = [f'"{key}" AS "_KEY_{key}"' for key in keys]
    system += ["max(_SEQUENCE_NUMBER) AS _SEQUENCE_NUMBER", "0::TINYINT AS _VALUE_KIND"]
    columns = ", ".join(system + [merged(field) for field in schema["fields"]])
    key_list = ", ".join(f'"{key}"' for key in keys)
    return f"SELECT {columns} FROM read_parquet($files) GROUP BY {key_list} ORDER BY {key_list}"


def duckdb_merge(folder, target):
    query, connection = merge_query(json.loads(schema_text(folder))), one_thread()
    copy = f"COPY ({query}) TO $target (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1)"
    files = glob.glob(f"{glob.escape(folder)}/bucket-*/*.parquet")
    return cost_of(lambda: connection.execute(copy, {"files": files, "target": target}))


def column_types(folder):
    fields = json.loads(schema_text(folder))["fields"]
    return {field["name"]: field["type"].removesuffix(" NOT NULL") for field in fields}


def duckdb_write(folder, rows, target):
    """DuckDB is told the columns' types, as lithify is by the table."""
    connection = one_thread()

    def write():
        if rows.endswith(".csv"):
            source = connection.read_csv(rows, columns=column_types(folder), header=True)
        else:
            source = connection.from_arrow(pa.ipc.open_stream(rows))
        source.create_view("source")
        options = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1"
        connection.execute(f"COPY source TO $target ({options})", {"target": target})

    return cost_of(write)


def convert(folder, source, target):
    columns = ", ".join(f"{name}::{kind} AS {name}" for name, kind in column_types(folder).items())
    connection = one_thread()
    rows = connection.read_parquet(source).project(columns)
    if target.endswith(".csv"):
        rows.write_csv(target)
        return
    batches = rows.to_arrow_reader(65_536)
    with pa.ipc.new_stream(target, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def digest(result):
    """`rounded` allows for DuckDB's sums, which add in another order."""
    connection = duckdb.connect()
    if os.path.isdir(result):
        stream = batches(open_table(result))
        first = next(stream)
        chained = (batch for part in ([first], stream) for batch in part)
        rows = connection.from_arrow(pa.RecordBatchReader.from_batches(first.schema, chained))
    else:
        rows = connection.read_parquet(result)
    columns = [(f'"{name}"', str(kind)) for name, kind in zip(rows.columns, rows.types) if not name.startswith("_")]
    forms = {"DOUBLE": "round({}, 6)", "TIMESTAMP_MS": "{}::TIMESTAMP"}
    exact = ", ".join(name for name, _ in columns)
    rounded = ", ".join(forms.get(kind, "{}").format(name) for name, kind in columns)
    count, *sums = rows.aggregate(f"count(*), sum(hash({exact})), sum(hash({rounded}))").fetchall()[0]
    return {"rows": count, "exact": str(sums[0]), "rounded": str(sums[1])}


def scans(runs, *folders):
    """Each table was compacted into one file, which is its largest."""
    connection, millis = one_thread(), [[] for _ in folders]
    largest = [max(glob.glob(f"{glob.escape(folder)}/bucket-0/*.parquet"), key=os.path.getsize) for folder in folders]
    for _ in range(int(runs)):
        for file, times in zip(largest, millis):
            query = "SELECT sum(hash(COLUMNS('^[^_]'))) FROM read_parquet(?)"
            times.append(cost_of(lambda: connection.execute(query, [file]).fetchall())["wallMs"])
    return millis


COMMANDS: dict[str, Callable[..., object]] = {
    "paimon-rust": paimon_rust,
    "duckdb": duckdb_merge,
    "duckdb-write": duckdb_write,
    "convert": convert,
    "digests": lambda *results: [digest(result) for result in results],
    "scans": scans,
}
print(json.dumps(COMMANDS[sys.argv[1]](*sys.argv[2:])))
