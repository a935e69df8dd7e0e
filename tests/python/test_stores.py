"""Real servers where there are any, and mocks of the rest."""

import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import lithify
import pyarrow as pa
import pytest
from support.bucket import KEY_ID, SECRET
from support.tables import Fixture, assert_counts, counts, files_in


@pytest.fixture(scope="module", params=["seaweed", "azurite", "hdfs"])
def server(request, servers):
    found = servers(request.param)
    if request.param == "hdfs":
        return f"hdfs://{found}/lake", {}
    return {"seaweed": "s3://bucket/lake", "azurite": "az://container/lake"}[request.param], found


def test_a_warehouse_is_kept(server):
    address, options = server
    retention = {"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1}
    table = counts(f"{address}/kept/shop.db/orders", commits=6, options=retention, storage_options=options)
    table.create_branch("trial")
    table.delete_branch("trial")
    (report,) = lithify.open_warehouse(f"{address}/kept", storage_options=options).maintain(threads=2).tables
    assert (report.name, report.outcome, report.done.files_compacted) == ("shop.orders", "done", 24)
    assert_counts(table, commits=6)
    assert table.validate(deep=True).findings == []
    assert table.clean(older_than=timedelta(0), dry_run=True).paths == []
    with pytest.raises(lithify.NotATableError):
        lithify.open_table(f"{address}/nothing", storage_options=options)


def test_racing_commits_all_stay(server):
    address, options = server
    table = lithify.create_table(f"{address}/race", "id INT", storage_options=options)
    messages = [table.write([{"id": key}]) for key in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert sorted(result.snapshot for result in pool.map(table.commit, messages)) == list(range(1, 9))
    assert sorted(row["id"] for row in table.scan().rows()) == list(range(8))


def test_odd_names_and_files_of_many_parts_are_kept(server):
    address, options = server
    table = lithify.create_table(f"{address}/odd é", "p STRING, b BYTES", partition_keys="p", storage_options=options)
    names, noise = ["a b+c", "%2F/?#", "é&<", "x:y="], random.Random(1)
    rows = [{"p": name, "b": b""} for name in names] + [{"p": "big", "b": noise.randbytes(1 << 18)} for _ in range(80)]
    table.append(pa.Table.from_pylist(rows))
    assert table.scan().to_pyarrow().sort_by("p").to_pylist() == sorted(rows, key=lambda row: row["p"])
    assert table.clean(older_than=timedelta(0), dry_run=True).paths == []


@pytest.mark.parametrize("vendor", ["s3", "oss", "gs"])
def test_javas_table_is_compacted_in_each_vendors_bucket(vendor, serve_bucket, tmp_path):
    fixture = Fixture("basic/partition-odd-strings")
    folder = fixture.copy_to(tmp_path / "table")
    table = lithify.open_table(f"{vendor}://bucket/table", storage_options=serve_bucket(vendor).options)
    assert table.compact(verify=True).snapshot == fixture.facts["compacted"]["snapshot"]
    table.expire(retain=1)
    fixture.assert_rows(lithify.open_table(folder).scan().rows())
    assert sum(name.endswith(".parquet") for name in files_in(folder)) == len(fixture.facts["compacted"]["files"])


@pytest.mark.parametrize("vendor", ["s3", "oss", "gs"])
def test_a_server_that_ignores_conditions_gets_no_commit(vendor, serve_bucket, tmp_path):
    counts(tmp_path / "table")
    bucket, before = serve_bucket(vendor), files_in(tmp_path)
    bucket.ignores_conditions = True
    table = lithify.open_table(f"{vendor}://bucket/table", storage_options=bucket.options)
    for change in (table.compact, lambda: table.append([{"id": 1, "n": 1}])):
        with pytest.raises(lithify.UnsupportedError, match="ignores the condition"):
            change()
        assert files_in(tmp_path) == before
    assert_counts(table)


@pytest.mark.parametrize("vendor", ["s3", "oss", "gs"])
def test_a_commit_whose_reply_is_lost_counts_once(vendor, serve_bucket):
    bucket = serve_bucket(vendor)
    bucket.loses_reply_to = {"table/schema/schema-0", "table/snapshot/snapshot-2", "table/snapshot/snapshot-4"}
    table = counts(f"{vendor}://bucket/table", storage_options=bucket.options)
    assert table.compact().snapshot == 4
    assert bucket.loses_reply_to == set()
    assert_counts(table)
    assert table.validate(deep=True).findings == []


def test_requests_overlap(serve_bucket, tmp_path):
    counts(tmp_path / "table", commits=8)
    bucket, together = serve_bucket(), threading.Barrier(8, timeout=60)
    bucket.meddle = lambda method, key: "/manifest-" in key and "list" not in key and together.wait()
    assert lithify.open_table("s3://bucket/table", storage_options=bucket.options).info().files == 32
    assert not together.broken


def test_options_have_the_usual_spellings_and_come_from_the_environment(serve_bucket, tmp_path, monkeypatch):
    counts(tmp_path / "table")
    bucket = serve_bucket()
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "another")
    for names in (
        ["endpoint", "access_key_id", "secret_access_key"],
        ["s3.endpoint", "s3.access-key", "s3.secret-key"],
    ):
        options = dict(zip(names, [bucket.endpoint, KEY_ID, SECRET]))
        assert lithify.open_table("s3a://bucket/table", storage_options=options).info().files == 12
    with pytest.raises(lithify.InvalidInputError, match="aws_acess_key"):
        lithify.open_table("s3://bucket/table", storage_options={**bucket.options, "aws_acess_key": "x"})
    for name, value in bucket.options.items():
        monkeypatch.setenv(name, value)
    table = lithify.open_table("s3://bucket/table")
    assert SECRET.encode() not in pickle.dumps(table)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "withdrawn")
    with pytest.raises(lithify.StorageError, match="403"):
        table.info()


def test_credentials_reach_no_plan_message_or_error(serve_bucket, tmp_path):
    counts(tmp_path / "table")
    table = lithify.open_table("s3://bucket/table", storage_options=serve_bucket().options)
    plan = table.plan()
    shown = [pickle.dumps([plan, table.execute(plan)]), repr([table, table.scan(), vars(table)]).encode()]
    for address, options in [
        ("gs://bucket/table", {**serve_bucket("gs").options, "google_bearer_token": SECRET}),
        (f"s3://{KEY_ID}:{SECRET}@bucket/table", {}),
        ("s3://bucket/table", {"aws_secret_access_key": SECRET + "\n"}),
    ]:
        with pytest.raises(lithify.LithifyError) as caught:
            lithify.open_table(address, storage_options=options)
        shown.append(repr(caught.value).encode())
    assert [text for text in shown if SECRET.encode() in text] == []


def test_a_catalog_lends_its_credentials(servers, serve_bucket, tmp_path):
    counts(tmp_path / "shop.db/orders", commits=6)
    token = {"s3.endpoint": serve_bucket().endpoint, "s3.access-key": KEY_ID, "s3.secret-key": SECRET}
    catalog = servers("vendingCatalog", str(tmp_path), "s3://bucket", token)
    assert lithify.open_warehouse(catalog=catalog).maintain(threads=2).tables[0].done.files_compacted == 24
    assert_counts(lithify.open_table("shop.orders", catalog=catalog), commits=6)
    with pytest.raises(lithify.StorageError) as caught:
        lithify.open_table("shop.orders", catalog={**catalog, "token": SECRET})
    assert SECRET not in repr(caught.value)
