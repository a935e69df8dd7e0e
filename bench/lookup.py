"""`lookup.py TABLE KEY...` times pypaimon's search for each key, in one process."""

import json
import sys
import time

from pypaimon.table.file_store_table import FileStoreTable


def note_of(table: FileStoreTable, key: int) -> object:
    builder = table.new_read_builder()
    builder = builder.with_filter(builder.new_predicate_builder().equal("id", key))
    return builder.new_read().to_arrow(builder.new_scan().plan().splits())["note"][0].as_py()


def main(folder: str, *keys: str) -> None:
    table, notes, millis = FileStoreTable.from_path(folder), [], []
    for key in keys:
        start = time.perf_counter()
        notes.append(note_of(table, int(key)))
        millis.append(1000 * (time.perf_counter() - start))
    print(json.dumps({"notes": notes, "millis": millis}))


main(*sys.argv[1:])
