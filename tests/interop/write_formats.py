"""`WAREHOUSE FORMAT_CODEC...`: pypaimon writes a table of each name, in that format and codec."""

import datetime
import decimal
import random
import sys

import pyarrow as pa
from pypaimon import CatalogFactory, Schema

EPOCH = datetime.datetime(1970, 1, 1)
COLUMNS = {
    "flag": (pa.bool_(), lambda n: n % 3 == 0),
    "tiny": (pa.int8(), lambda n: n % 256 - 128),
    "big": (pa.int64(), lambda n: n**3 % 2**63 if n % 20 == 0 else n % 50),
    "single": (pa.float32(), lambda n: n / 4),
    "double": (pa.float64(), lambda n: n / 7),
    "money": (pa.decimal128(24, 3), lambda n: decimal.Decimal(n * 10**9).scaleb(-(n % 4))),
    "text": (pa.string(), lambda n: "é" * (n % 5) + str(n % 40)),
    "raw": (pa.binary(), lambda n: bytes([n % 256]) * (n % 4)),
    "day": (pa.date32(), lambda n: (EPOCH + datetime.timedelta(days=n % 40_000 - 20_000)).date()),
    "at": (pa.timestamp("us"), lambda n: EPOCH + datetime.timedelta(microseconds=n * 1_000_003_001)),
    "ints": (pa.list_(pa.int32()), lambda n: list(range(n % 4))),
    "point": (pa.struct([("x", pa.int32()), ("label", pa.string())]), lambda n: {"x": n, "label": None}),
}

warehouse, *names = sys.argv[1:]
catalog = CatalogFactory.create({"warehouse": warehouse})
catalog.create_database("db", True)
columns = pa.schema([pa.field("id", pa.int64(), False), *((name, kind) for name, (kind, _) in COLUMNS.items())])
for name in names:
    draw = random.Random(name)
    file_format, codec = name.split("_")
    options = {"bucket": "1", "file.format": file_format, "file.compression": codec}
    catalog.create_table(f"db.{name}", Schema.from_pyarrow_schema(columns, primary_keys=["id"], options=options), False)
    for _ in range(2):
        ids = sorted(draw.sample(range(900), 600))
        data = {
            column: [None if draw.random() < 0.1 else value(draw.randrange(-(10**6), 10**6)) for _ in ids]
            for column, (_, value) in COLUMNS.items()
        }
        builder = catalog.get_table(f"db.{name}").new_batch_write_builder()
        writer = builder.new_write()
        writer.write_arrow(pa.table({"id": ids, **data}, schema=columns))
        builder.new_commit().commit(writer.prepare_commit())
        writer.close()
