"""pypaimon's binary messages. `save TABLE ROWS.json FILE` writes rows and saves the messages instead of committing
them; `commit TABLE ROWS.json` commits them; `describe TABLE FILE` prints what pypaimon reads in a file of one message."""

import json
import struct
import sys

import pyarrow as pa
from pypaimon.schema.data_types import PyarrowFieldParser
from pypaimon.table.file_store_table import FileStoreTable
from pypaimon.write.commit_message_serializer import VERSION, deserialize_commit_message, serialize_commit_message


def prepare(table, rows_path):
    with open(rows_path) as rows:
        batch = pa.Table.from_pylist(json.load(rows), PyarrowFieldParser.from_paimon_schema(table.fields))
    builder = table.new_batch_write_builder()
    writer = builder.new_write()
    writer.write_arrow(batch)
    return builder, writer.prepare_commit()


def save(table, rows_path, path):
    _, messages = prepare(table, rows_path)
    with open(path, "wb") as out:
        out.write(struct.pack(">ii", VERSION, len(messages)))
        for message in messages:
            out.write(serialize_commit_message(message, table.partition_keys_fields))
    return [summary(message) for message in messages]


def commit(table, rows_path):
    builder, messages = prepare(table, rows_path)
    builder.new_commit().commit(messages)


def describe(table, path):
    with open(path, "rb") as file:
        data = file.read()
    assert struct.unpack(">ii", data[:8]) == (VERSION, 1)
    return summary(deserialize_commit_message(data[8:], table.partition_keys_fields, table.trimmed_primary_keys_fields))


def summary(message):
    def files(metas):
        return [[meta.file_name, meta.file_size, meta.row_count, meta.level] for meta in metas]

    return {
        "partition": list(message.partition),
        "bucket": message.bucket,
        "checkFromSnapshot": message.check_from_snapshot,
        "newFiles": files(message.new_files),
        "compactBefore": files(message.compact_before),
        "compactAfter": files(message.compact_after),
    }


if __name__ == "__main__":
    command = {"save": save, "commit": commit, "describe": describe}[sys.argv[1]]
    print(json.dumps(command(FileStoreTable.from_path(sys.argv[2]), *sys.argv[3:])))
