"""Writes TPC-H's lineitem from PARQUET into FOLDER, as COUNT files of JSON Lines whose keys interleave."""

import sys

import duckdb

source, folder, count = sys.argv[1:]
connection = duckdb.connect(config={"autoinstall_known_extensions": False})
rows = "SELECT * EXCLUDE (file_row_number) FROM read_parquet($source, file_row_number = true)"
for part in range(int(count)):
    query = f"COPY ({rows} WHERE file_row_number % $count = $part) TO $target (FORMAT json)"
    connection.execute(query, {"source": source, "count": int(count), "part": part, "target": f"{folder}/{part}.jsonl"})
