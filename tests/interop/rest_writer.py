"""Commits one row at a time through a REST catalog with pypaimon, and prints each id that was acknowledged."""

import sys

import pyarrow as pa
from pypaimon import CatalogFactory


def main():
    uri, token, name, first, count = sys.argv[1:]
    options = {"metastore": "rest", "uri": uri, "warehouse": "wh", "token.provider": "bear", "token": token}
    table = CatalogFactory.create(options).get_table(name)
    for row_id in range(int(first), int(first) + int(count)):
        builder = table.new_batch_write_builder()
        writer = builder.new_write()
        writer.write_arrow(pa.table({"part": pa.array([row_id % 2], pa.int32()), "id": pa.array([row_id], pa.int32())}))
        builder.new_commit().commit(writer.prepare_commit())
        writer.close()
        print(row_id, flush=True)


if __name__ == "__main__":
    main()
