"""pypaimon as a writer that races lithify. peers.js describes its commands."""

import os
import pathlib
import sys
import time
import traceback

import pyarrow as pa
from pypaimon.table.file_store_table import FileStoreTable

delays: list[int] = []
plain_rename = pathlib.Path.rename


def delayed_rename(source, target):
    """On a disk, pypaimon calls this right after its check."""
    if delays and target.name.startswith("snapshot-"):
        time.sleep(delays.pop(0) / 1000)
    return plain_rename(source, target)


def open_table(location):
    if not location.startswith("s3://"):
        return FileStoreTable.from_path(location)
    options = {
        "fs.s3.endpoint": os.environ["AWS_ENDPOINT_URL"],
        "fs.s3.region": os.environ["AWS_REGION"],
        "fs.s3.accessKeyId": os.environ["AWS_ACCESS_KEY_ID"],
        "fs.s3.accessKeySecret": os.environ["AWS_SECRET_ACCESS_KEY"],
        "fs.s3.path.style.access": "true",
    }
    return FileStoreTable.from_path(location, options)


def commit(table, row_id):
    builder = table.new_batch_write_builder()
    writer = builder.new_write()
    writer.write_arrow(pa.table({"id": pa.array([row_id], pa.int32())}))
    try:
        builder.new_commit().commit(writer.prepare_commit())
        print(row_id)
    except (OSError, RuntimeError):
        # SeaweedFS can forget one of pypaimon's uploads in parts.
        traceback.print_exc()
    writer.close()


def read(table):
    builder = table.new_read_builder()
    return builder.new_read().to_arrow(builder.new_scan().plan().splits())["id"].to_pylist()


def main():
    pathlib.Path.rename = delayed_rename
    for line in sys.stdin:
        command, *words = line.rstrip("\n").split("\t")
        if command == "open":
            table = open_table(words[0])
            delays[:] = map(int, words[1:])
        elif command == "commit":
            commit(table, int(words[0]))
        else:
            print(*read(table), sep="\n")
        print("end", flush=True)


if __name__ == "__main__":
    main()
