"""pypaimon writes and reads, and lithify does the upkeep."""

import lithify
import pyarrow as pa
import pytest
from pypaimon import CatalogFactory, Schema
from support.tables import counts, files_in

COLUMNS = pa.schema([pa.field("id", pa.int64(), nullable=False), ("n", pa.int64())])
OPTIONS = {"bucket": "2", "snapshot.num-retained.min": "1", "snapshot.num-retained.max": "3"}


@pytest.fixture(params=["folder", "rest"])
def catalog(request, tmp_path):
    options = {"warehouse": str(tmp_path)}
    if request.param == "rest":
        server = request.getfixturevalue("servers")("paimonCatalog")
        token = server["env"]["LITHIFY_CATALOG_TOKEN"]
        options = {
            "metastore": "rest",
            "uri": server["uri"],
            "warehouse": "wh",
            "token.provider": "bear",
            "token": token,
        }
    catalog = CatalogFactory.create(options)
    catalog.create_database("shop", False)
    return catalog


def write(table, rows):
    builder = table.new_batch_write_builder()
    writer = builder.new_write()
    writer.write_arrow(pa.Table.from_pylist(rows, COLUMNS))
    builder.new_commit().commit(writer.prepare_commit())
    writer.close()


def read(table):
    builder = table.new_read_builder()
    return sorted(
        tuple(row.values()) for row in builder.new_read().to_arrow(builder.new_scan().plan().splits()).to_pylist()
    )


@pytest.mark.parametrize("keys", [["id"], []], ids=["keyed", "append"])
def test_a_loop_that_maintains_keeps_its_table_bounded(keys, catalog):
    options = OPTIONS if keys else {**OPTIONS, "bucket": "-1"}
    catalog.create_table("shop.orders", Schema.from_pyarrow_schema(COLUMNS, primary_keys=keys, options=options), False)
    table = catalog.get_table("shop.orders")
    upkeep, written, stored = lithify.open_table(table), [], []
    for turn in range(24):
        rows = [(key, turn) for key in range(turn, turn + 10)]
        write(table, [{"id": key, "n": n} for key, n in rows])
        written += rows
        upkeep.maintain()
        stored.append(len(files_in(table.table_path.removeprefix("file:"))))
        assert upkeep.info().files <= 10
        assert len(upkeep.history().snapshots) <= 3
    assert max(stored[12:]) <= max(stored[:12]) + 10
    assert read(table) == sorted(dict(written).items() if keys else written)


def test_a_table_brings_its_catalog_and_its_branch(catalog):
    catalog.create_table(
        "shop.orders", Schema.from_pyarrow_schema(COLUMNS, primary_keys=["id"], options=OPTIONS), False
    )
    table = catalog.get_table("shop.orders")
    for turn in range(2):
        write(table, [{"id": 1, "n": turn}])
    assert lithify.open_table(table).compact().snapshot == 3
    # Behind a catalog, this asks the catalog.
    assert table.snapshot_manager().get_latest_snapshot().commit_kind == "COMPACT"
    lithify.open_table(table).create_branch("trial")
    branch = catalog.get_table("shop.orders$branch_trial")
    lithify.open_table(branch).append([{"id": 2, "n": 2}])
    assert (read(table), read(branch)) == ([(1, 1)], [(1, 1), (2, 2)])


def test_a_table_brings_its_credentials(servers):
    keys = servers("seaweed")
    counts("s3://bucket/shop.db/orders", storage_options=keys)
    options = {
        "warehouse": "s3://bucket",
        "fs.s3.endpoint": keys["AWS_ENDPOINT_URL"],
        "fs.s3.accessKeyId": keys["AWS_ACCESS_KEY_ID"],
        "fs.s3.accessKeySecret": keys["AWS_SECRET_ACCESS_KEY"],
        "fs.s3.region": "us-east-1",
        "fs.s3.path.style.access": "true",
    }
    table = CatalogFactory.create(options).get_table("shop.orders")
    assert lithify.open_table(table).compact().committed
    assert read(table) == [(key, 3 * key) for key in range(40)]


def test_a_system_table_is_refused(tmp_path):
    counts(tmp_path / "shop.db/orders")
    with pytest.raises(lithify.UnsupportedError, match="Snapshots"):
        lithify.open_table(CatalogFactory.create({"warehouse": str(tmp_path)}).get_table("shop.orders$snapshots"))
