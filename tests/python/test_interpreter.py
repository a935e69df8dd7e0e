"""Threads, signals, forks and panics."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from pathlib import Path

import lithify
import pytest
from lithify._running import Call
from support.tables import ROOT, assert_counts, counts, files_in, python


def test_the_wheel_is_installed_typed_and_for_every_python():
    package, wheel = Path(lithify.__file__).parent, distribution("lithify")
    assert not package.is_relative_to(ROOT)
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
    assert "cp310-abi3" in wheel.read_text("WHEEL")
    assert all("extra ==" in requirement for requirement in wheel.requires)


def test_no_other_package_is_needed(tmp_path):
    counts(tmp_path)
    code = "import lithify, sys; t = lithify.open_table(sys.argv[1]); t.compact(); print(t.get({'id': 2}))"
    assert python(code, tmp_path, flags=["-S"]).stdout == "{'id': 2, 'n': 6}\n"


def test_a_panic_is_an_exception(tmp_path):
    table = counts(tmp_path)
    with pytest.raises(lithify.InternalError, match="panicked"):
        Call(name="unknown").run(table._location)
    assert_counts(table)


def test_progress_reaches_the_calling_thread(tmp_path):
    heard = []
    counts(tmp_path).compact(verify=True, threads=2, on_progress=lambda one: heard.append((one, threading.get_ident())))
    assert {thread for _, thread in heard} == {threading.get_ident()}
    assert list(dict.fromkeys(progress.phase for progress, _ in heard)) == ["rewrite", "verify", "commit"]


@pytest.mark.parametrize("threads", [1, 2])
def test_a_callback_that_raises_stops_the_work(threads, tmp_path):
    def object_to_verifying(progress):
        if progress.phase == "verify":
            raise ZeroDivisionError

    table = counts(tmp_path)
    before = files_in(tmp_path)
    with pytest.raises(ZeroDivisionError):
        table.compact(verify=True, threads=threads, on_progress=object_to_verifying)
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("work", [lambda table: table.compact(threads=2), lambda table: table.scan().to_pyarrow()])
def test_ctrl_c_is_obeyed_while_a_request_hangs(work, serve_bucket, tmp_path):
    """The server is a Python thread of this process, so it answers only while the GIL is released."""
    counts(tmp_path / "table")
    bucket, before = serve_bucket(), files_in(tmp_path)
    table = lithify.open_table("s3://bucket/table", storage_options=bucket.options)
    first, has_returned = threading.Lock(), threading.Event()

    def hang(method, key):
        if key.endswith(".parquet"):
            if first.acquire(blocking=False):
                os.kill(os.getpid(), signal.SIGINT)
            has_returned.wait()

    bucket.meddle = hang
    try:
        with pytest.raises(KeyboardInterrupt):
            work(table)
        assert files_in(tmp_path) == before
    finally:
        has_returned.set()
    assert_counts(table)


def test_threads_share_a_table(tmp_path):
    table = lithify.create_table(tmp_path, "id INT")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: table.append([{"id": key}]), range(12)))
    assert sorted(row["id"] for row in table.scan().rows()) == list(range(12))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forks_child_and_its_parent_both_go_on(serve_bucket):
    table = counts("s3://bucket/table", storage_options=serve_bucket().options)
    begun = table.scan().rows()
    next(begun)

    def in_child():
        table.compact(threads=2)
        with pytest.raises(lithify.InvalidInputError, match="fork"):
            list(begun)

    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    child.join()
    assert child.exitcode == 0
    assert len(list(begun)) == 39
    assert table.info().files == 4


def test_the_interpreter_can_end_in_the_middle_of_a_scan(tmp_path):
    counts(tmp_path)
    code = """import lithify, pyarrow, sys
scan = lithify.open_table(sys.argv[1]).scan()
rows, batches = scan.rows(), pyarrow.RecordBatchReader.from_stream(scan)
next(rows), next(batches)"""
    ended = python(code, tmp_path)
    assert (ended.returncode, ended.stderr) == (0, "")
