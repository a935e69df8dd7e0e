"""Arrow's streams, in and out."""

from datetime import date, datetime
from decimal import Decimal

import duckdb
import lithify
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.tables import files_in

SCHEMA = "id BIGINT, name STRING, day DATE, seen TIMESTAMP(6), price DECIMAL(10, 2), tags ARRAY<STRING>"
ROWS = [
    {
        "id": key,
        "name": None if key % 7 == 0 else f"a name of more than twelve bytes {key}",
        "day": date(2026, 3, 1 + key % 28),
        "seen": datetime(2026, 3, 4, 5, 6, 7, key),
        "price": Decimal(key) / 100,
        "tags": ["é"] * (key % 3),
    }
    for key in range(20_000)
]


def connection():
    return duckdb.connect(config={"autoinstall_known_extensions": False})


@pytest.fixture
def table(tmp_path):
    return lithify.create_table(tmp_path, SCHEMA, primary_keys="id")


SOURCES = {
    "pyarrow": lambda rows: rows,
    "a batch": lambda rows: rows.combine_chunks().to_batches()[0],
    "a generator": lambda rows: pa.RecordBatchReader.from_batches(rows.schema, iter(rows.to_batches(999))),
    "polars": pl.from_arrow,
    "pandas": lambda rows: rows.to_pandas().sample(frac=1, random_state=1),
    "duckdb": lambda rows: connection().from_arrow(rows),
}


@pytest.mark.parametrize("source", SOURCES)
def test_each_library_is_written_and_read(source, table):
    assert table.append(SOURCES[source](pa.Table.from_pylist(ROWS))).records == len(ROWS)
    assert pa.table(table.scan()).to_pylist() == ROWS


def test_each_library_reads(table, tmp_path_factory):
    table.append(pa.Table.from_pylist(ROWS))
    assert pl.DataFrame(table.scan()).to_dicts() == ROWS
    assert connection().from_arrow(table.scan()).fetchall() == [tuple(row.values()) for row in ROWS]
    assert table.scan(["id", "day"]).to_pandas().equals(pd.DataFrame(ROWS)[["id", "day"]])
    joined = connection()
    joined.register("scan", table.scan("id"))
    assert joined.sql("SELECT count(*) FROM scan a JOIN scan b USING (id)").fetchall() == [(len(ROWS),)]
    other = lithify.create_table(tmp_path_factory.mktemp("other"), SCHEMA)
    assert other.append(table.scan(where="id < 10")).records == 10


def test_no_rows_still_have_their_columns(table):
    assert pl.DataFrame(table.scan(["day", "id"])).schema == {"day": pl.Date, "id": pl.Int64}


def test_pyarrow_takes_the_buffers_without_a_copy(table):
    table.append(pa.Table.from_pylist(ROWS))
    before = pa.total_allocated_bytes()
    rows = pa.table(table.scan())
    assert pa.total_allocated_bytes() - before < rows.nbytes / 100


def test_a_source_that_fails_leaves_no_file(table, tmp_path):
    def batches():
        yield pa.record_batch({"id": range(500_000)})
        raise RuntimeError("the source broke")

    before = files_in(tmp_path)
    with pytest.raises(lithify.InvalidInputError, match="the source broke"):
        table.append(pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches()), memory_bytes=4 << 20)
    with pytest.raises(lithify.InvalidInputError):
        table.append(pa.chunked_array([[1]]))
    broken = pa.Array.from_buffers(
        pa.string(), 1, [None, pa.array([0, 1], pa.int32()).buffers()[1], pa.py_buffer(b"\xff")]
    )
    with pytest.raises(lithify.InvalidInputError, match="(?i)utf"):
        table.append(pa.table({"id": [1], "name": broken}))
    assert files_in(tmp_path) == before
