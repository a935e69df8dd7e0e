"""Saves the same rows as pandas, polars and DuckDB do by default, for tests/js/input-tools.test.js.

To renew the files, install those three and pyarrow, and run this in its folder.
"""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import duckdb
import pandas
import polars

COLUMNS = {
    "id": [9007199254740993, 2, 3],
    "name": ["Zoë €", 'Smith, "Al"', None],
    "qty": [1200, None, -7],
    "price": [1234.5, -0.25, None],
    "amount": [Decimal("12.30"), None, Decimal("-0.05")],
    "day": [date(2026, 3, 4), date(1969, 12, 31), None],
    "clock": [time(17, 6, 7), None, time(0, 0)],
    "at": [datetime(2026, 3, 4, 17, 6, 7, 120000), None, datetime(1969, 12, 31)],
    "instant": [datetime(2026, 3, 4, 17, 6, 7, tzinfo=UTC), None, None],
    "ok": [True, False, None],
    "uuid": ["00010203-0405-0607-0809-0a0b0c0d0e0f", None, None],
}

# A filter leaves an index that is no range, which pandas saves as a column.
frame = pandas.DataFrame(COLUMNS).set_axis([0, 2, 7]).astype({"name": "category"})
frame.to_csv("pandas.csv")
frame.to_parquet("pandas.parquet")
frame.to_feather("pandas.feather")
frame.to_json("pandas.json", date_format="iso")

table = polars.DataFrame(COLUMNS)
table.write_csv("polars.csv")
table.write_parquet("polars.parquet")
table.write_ipc("polars.arrow")
table.write_ipc_stream("polars.arrows")
table.write_json("polars.json")
table.write_ndjson("polars.jsonl")

duckdb.sql("SET TimeZone = 'Asia/Kolkata'")
duckdb.sql("CREATE TABLE rows AS SELECT * REPLACE (uuid::UUID AS uuid) FROM 'polars.parquet'")
for name in ["duckdb.csv", "duckdb.json", "duckdb.parquet"]:
    duckdb.sql(f"COPY rows TO '{name}'")
# From a few rows on, this version stores doubles as BYTE_STREAM_SPLIT.
duckdb.sql("COPY (SELECT range / 4 AS x FROM range(300)) TO 'doubles.parquet' (PARQUET_VERSION V2)")
