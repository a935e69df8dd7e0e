"""pyarrow and DuckDB on Parquet files. `layout FILE` describes each column chunk; `rows FILE` prints a digest of the
rows as each of the two reads them; `probe FILE COLUMN VALUE…` tells for which values DuckDB's look at the bloom filters
excludes every row group."""

import hashlib
import json
import sys

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq


def layout(path):
    with open(path, "rb") as file:
        data = file.read()
    query = "SELECT row_group_id, path_in_schema, bloom_filter_offset, bloom_filter_length FROM parquet_metadata(?)"
    filters = {
        (group, name.replace(", ", ".")): data[offset : offset + length]
        for group, name, offset, length in duckdb.execute(query, [path]).fetchall()
        if offset is not None
    }
    metadata = pq.read_metadata(path)
    chunks = {}
    for group in range(metadata.num_row_groups):
        for position in range(metadata.num_columns):
            chunk = metadata.row_group(group).column(position)
            bloom = filters.get((group, chunk.path_in_schema))
            statistics = chunk.statistics
            chunks[f"{group} {chunk.path_in_schema}"] = {
                "codec": chunk.compression,
                # The encodings of levels are listed with those of values.
                "encodings": sorted(set(chunk.encodings) - {"RLE", "BIT_PACKED"}),
                "bounds": repr((statistics.min_raw, statistics.max_raw)) if statistics else None,
                "nulls": statistics.null_count if statistics else None,
                "hasColumnIndex": chunk.has_column_index,
                "hasOffsetIndex": chunk.has_offset_index,
                "bloom": bloom and f"{len(bloom)} {hashlib.sha256(bloom).hexdigest()}",
                "bytes": chunk.total_compressed_size,
            }
    return chunks


def digest(table):
    columns = [column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else column for column in table.columns]
    return f"{len(table)} " + hashlib.sha256(repr([column.to_pylist() for column in columns]).encode()).hexdigest()


def rows(path):
    # DuckDB cuts INT96 to microseconds, which rounds Java's negative times of day up. Only pyarrow compares those.
    cut = [column.name for column in pq.read_metadata(path).schema if column.physical_type == "INT96"]
    columns = "SELECT COLUMNS(lambda name: NOT list_contains($cut, name)) FROM read_parquet($path)"
    text = duckdb.execute(f"SELECT t::VARCHAR FROM ({columns}) t", {"cut": cut, "path": path}).fetchall()
    return {
        "pyarrow": digest(pq.ParquetFile(path, page_checksum_verification=True).read()),
        "duckdb": digest(pa.table({"row": [row for (row,) in text]})),
    }


def probe(path, column, *values):
    query = "SELECT bool_and(bloom_filter_excludes) FROM parquet_bloom_probe(?, ?, ?)"
    return [duckdb.execute(query, [path, column, value]).fetchone()[0] for value in values]


if __name__ == "__main__":
    print(json.dumps({"layout": layout, "rows": rows, "probe": probe}[sys.argv[1]](*sys.argv[2:])))
