"""A real Ray on this machine."""

import os
import shutil
import signal
import tempfile
import threading
import time
from datetime import timedelta
from pathlib import Path

import lithify
import lithify.ray
import psutil
import pytest
import ray
from support.bucket import SECRET
from support.manual import examples
from support.tables import Fixture, assert_counts, counts, files_in, json_lines, python

SMALL = {"memory_bytes": 64 << 20}


@pytest.fixture(scope="module", autouse=True)
def cluster():
    """Keeps Ray on loopback. Without a cluster file in its home, it asks clouds' metadata services where it runs."""
    assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER
    # The paths of its sockets must be short.
    home = Path(tempfile.mkdtemp(prefix="ray"))
    (home / "ray_bootstrap_config.yaml").write_text("provider: { type: local }")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        context = ray.init("local", num_cpus=2, include_dashboard=False, _temp_dir=str(home), _memory=4 << 30)
        patch.setenv("RAY_ADDRESS", context.address_info["gcs_address"])
        yield home
        ray.shutdown()
    shutil.rmtree(home)


def test_javas_table_is_compacted(servers, tmp_path):
    fixture = Fixture("basic/several-buckets")
    folder = fixture.copy_to(tmp_path / "table")
    (commit,) = lithify.ray.compact(lithify.open_table(folder), verify=True).commits
    compacted = fixture.facts["compacted"]
    assert (commit.snapshot, commit.files) == (compacted["snapshot"], len(compacted["files"]))
    fixture.assert_rows(json_lines(servers("javaRead", str(folder))))
    assert lithify.ray.compact(lithify.open_table(folder)).commits == []


def test_workers_get_the_drivers_credentials_and_their_memory(cluster, serve_bucket, tmp_path, monkeypatch):
    counts(tmp_path / "table")
    bucket, reserved = serve_bucket(), []
    for name, value in bucket.options.items():
        monkeypatch.setenv(name, value)

    def await_reservation(method, key):
        deadline = time.monotonic() + 30
        while key.endswith(".parquet") and not reserved and time.monotonic() < deadline:
            if taken := ray.cluster_resources()["memory"] - ray.available_resources().get("memory", 0):
                reserved.append(taken)

    table = lithify.open_table("s3://bucket/table")
    bucket.meddle = await_reservation
    lithify.ray.compact(table, memory_bytes=3 << 30)
    assert 3 << 30 <= reserved[0] < 4 << 30
    assert table.info().files == 4
    assert [name for name, content in files_in(cluster).items() if SECRET.encode() in content] == []


def test_a_killed_workers_task_is_run_again_and_counts_once(serve_bucket, tmp_path):
    counts(tmp_path / "table")
    bucket, first = serve_bucket(), threading.Lock()

    def kill_workers(method, key):
        if method == "PUT" and key.endswith(".parquet") and first.acquire(blocking=False):
            for child in ray_workers():
                os.kill(child, signal.SIGKILL)

    bucket.meddle = kill_workers
    table = lithify.open_table("s3://bucket/table", storage_options=bucket.options)
    lithify.ray.compact(table, **SMALL)
    assert table.info().files == 4
    assert_counts(table)
    assert table.clean(older_than=timedelta(0), dry_run=True).files >= 1


def ray_workers():
    """Those of this test's own cluster that are running a task."""
    children = psutil.Process().children(recursive=True)
    return [child.pid for child in children if "_execute" in " ".join(child.cmdline())]


def test_a_killed_driver_keeps_what_it_committed(tmp_path):
    table = counts(tmp_path, buckets=8)
    code = """import datetime, lithify, lithify.ray, os, ray, sys
ray.init()
lithify.ray.compact(
    lithify.open_table(sys.argv[1]),
    commit_every=datetime.timedelta(0),
    remote_options={"num_cpus": 2},
    on_commit=lambda _: os.kill(os.getpid(), 9),
)"""
    assert python(code, tmp_path).returncode == -signal.SIGKILL
    left = sum(bucket.sorted_runs > 1 for bucket in table.info().buckets)
    assert 0 < left < 8
    assert len(lithify.ray.compact(table, **SMALL).plan.tasks) == left
    assert table.info().files == 8
    assert_counts(table)


def test_a_task_that_fails_or_is_overtaken_costs_only_itself(serve_bucket, tmp_path):
    local = counts(tmp_path / "table", keys=400)
    bucket, first = serve_bucket(), threading.Lock()

    def overtake(method, key):
        if method == "PUT" and "bucket-0/" in key and first.acquire(blocking=False):
            local.compact(strategy=lambda files: [lithify.Selection(files.buckets[0].files)])

    bucket.meddle = overtake
    table = lithify.open_table("s3://bucket/table", storage_options=bucket.options)
    with pytest.raises(lithify.ConflictError, match="1 of 4 tasks"):
        lithify.ray.compact(table, **SMALL)
    assert table.info().files == 4
    assert_counts(table, keys=400)


def test_a_warehouse_is_maintained(tmp_path):
    retention = {"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1}
    tables = [counts(tmp_path / f"shop.db/{name}", commits=6, options=retention) for name in ("a", "b", "broken")]
    (tmp_path / "shop.db/broken" / tables[2].files().buckets[0].files[0].path).write_bytes(b"")
    commits = []
    *sound, broken = lithify.ray.maintain(lithify.open_warehouse(tmp_path), on_commit=commits.append, **SMALL)
    assert len(commits) == 3
    for report, table, name in zip(sound, tables, ["shop.a", "shop.b"]):
        assert (report.name, report.outcome) == (name, "done")
        assert (report.done.files_compacted, report.done.files_written, report.done.snapshots_expired) == (24, 4, 6)
        assert_counts(table, commits=6)
    assert (broken.outcome, broken.error.code) == ("failed", "corrupt")
    assert lithify.ray.maintain(tables[0], **SMALL).outcome == "nothing-to-do"
    with pytest.raises(lithify.CorruptError):
        lithify.ray.maintain(tables[2], **SMALL)


def test_the_manuals_example_runs(tmp_path):
    table = counts(tmp_path / "lake/shop.db/orders")
    (code,) = [code for code in examples() if "lithify.ray" in code]
    ended = python(code, cwd=tmp_path)
    assert ended.returncode == 0, ended.stderr
    assert table.info().files == 4
