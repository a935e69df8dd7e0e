"""`iceberg_rows.py FOLDER [FILTER…]`: the rows that pyiceberg reads, first all and then with each filter."""

import json
import sys
from pathlib import Path

from pyiceberg.table import StaticTable

metadata = Path(sys.argv[1]) / "metadata"
version = (metadata / "version-hint.text").read_text().strip()
table = StaticTable.from_metadata(str(metadata / f"v{version}.metadata.json"))
reads = [table.scan(row_filter=wanted).to_arrow().to_pylist() for wanted in ["true", *sys.argv[2:]]]
print(json.dumps([sorted(json.dumps(row, default=str) for row in rows) for rows in reads]))
