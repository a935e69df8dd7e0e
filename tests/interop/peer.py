"""pypaimon as a peer. `read TABLE...` prints a line of JSON for each table; `write-big TABLE` creates one;
`export TABLE` saves its rows beside it, as pyarrow writes Parquet and Arrow files."""

import base64
import datetime
import decimal
import json
import math
import os
import re
import sys

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
from pypaimon import CatalogFactory, Schema
from pypaimon.table.file_store_table import FileStoreTable


def to_json(value, kind):
    """Row JSON, with numbers as strings so that none is rounded."""
    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, (datetime.datetime, datetime.time)):
        digits = int(re.search(r"\((\d)\)", kind.type).group(1))
        fraction = f".{value.microsecond:06}{getattr(value, 'nanosecond', 0):03}"[: digits + 1 if digits else 0]
        return value.isoformat(timespec="seconds").removesuffix("+00:00") + fraction + ("Z" if value.tzinfo else "")
    if isinstance(value, dict):
        return {field.name: to_json(value[field.name], field.type) for field in kind.fields}
    if isinstance(value, list) and hasattr(kind, "key"):
        return [[to_json(key, kind.key), to_json(item, kind.value)] for key, item in value]
    if isinstance(value, list):
        return [to_json(item, kind.element) for item in value]
    return str(value)


def scan(builder):
    return builder.new_read().to_arrow(builder.new_scan().plan().splits())


def filtered_counts(table, rows):
    """For filters on each plain column: how many rows pypaimon returns, and how many match."""
    predicates = table.new_read_builder().new_predicate_builder()
    for field in table.fields:
        values = [row[field.name] for row in rows if row[field.name] is not None]
        if not values or isinstance(values[0], (list, dict)) or any(value != value for value in values):
            continue
        middle, greatest = sorted(values)[len(values) // 2], max(values)
        for name, predicate, matching in (
            ("=", predicates.equal(field.name, middle), values.count(middle)),
            (">=", predicates.greater_or_equal(field.name, greatest), values.count(greatest)),
            ("is null", predicates.is_null(field.name), len(rows) - len(values)),
        ):
            found = scan(table.new_read_builder().with_filter(predicate)).num_rows
            yield {"filter": f"{field.name} {name}", "found": found, "matching": matching}


def read(path):
    try:
        table = FileStoreTable.from_path(path)
        rows = scan(table.new_read_builder()).to_pylist()
        return {"rows": [to_json(row, table) for row in rows], "filters": list(filtered_counts(table, rows))}
    except Exception as error:
        return {"error": repr(error)}


def write_big(path):
    """Three overlapping files, each one row group of over 50 MB without a page index."""
    database, name = os.path.split(path)
    catalog = CatalogFactory.create({"warehouse": os.path.dirname(database)})
    catalog.create_database("db", True)
    columns = pa.schema([pa.field("id", pa.int64(), False), ("text", pa.string()), ("round", pa.int32())])
    schema = Schema.from_pyarrow_schema(columns, primary_keys=["id"], options={"bucket": "1"})
    catalog.create_table(f"db.{name}", schema, False)
    for number in range(3):
        ids = range(number * 10_000, number * 10_000 + 100_000)
        data = {"id": ids, "text": [os.urandom(500).hex() for _ in ids], "round": [number] * len(ids)}
        builder = catalog.get_table(f"db.{name}").new_batch_write_builder()
        writer = builder.new_write()
        writer.write_arrow(pa.table(data, schema=columns))
        builder.new_commit().commit(writer.prepare_commit())
        writer.close()


def export(path):
    rows = scan(FileStoreTable.from_path(path).new_read_builder())
    pa.parquet.write_table(rows, f"{path}.parquet")
    pa.parquet.write_table(
        rows, f"{path}.v2.parquet", data_page_version="2.0", use_dictionary=False, compression="gzip"
    )
    pa.feather.write_feather(rows, f"{path}.feather")


if __name__ == "__main__":
    for operand in sys.argv[2:]:
        print(json.dumps({"read": read, "write-big": write_big, "export": export}[sys.argv[1]](operand)))
