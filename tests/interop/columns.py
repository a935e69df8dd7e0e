"""pypaimon on a table with data evolution. `update TABLE ROWS.json` sets columns of the rows that `_ROW_ID` names;
`read TABLE` prints the rows with their ids."""

import json
import sys

import pyarrow as pa
from pypaimon.table.file_store_table import FileStoreTable


def update(table, rows_path):
    with open(rows_path) as rows:
        changes = pa.Table.from_pylist(json.load(rows))
    builder = table.new_batch_write_builder()
    columns = [name for name in changes.column_names if name != "_ROW_ID"]
    builder.new_commit().commit(builder.new_update().with_update_type(columns).update_by_arrow_with_row_id(changes))


def read(table):
    builder = table.new_read_builder().with_projection([*table.field_names, "_ROW_ID"])
    return builder.new_read().to_arrow(builder.new_scan().plan().splits()).sort_by("_ROW_ID").to_pylist()


if __name__ == "__main__":
    print(
        json.dumps({"update": update, "read": read}[sys.argv[1]](FileStoreTable.from_path(sys.argv[2]), *sys.argv[3:]))
    )
