"""Each operation, against rows that are known by construction."""

import copy
import os
import pickle
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import lithify
import pytest
from support.tables import FIXTURES, assert_counts, counts, files_in


def ids(table, **reading):
    return sorted(row["id"] for row in table.scan(**reading).rows())


@pytest.fixture
def days(tmp_path):
    table = lithify.create_table(
        tmp_path / "days",
        "day DATE, id INT, note STRING",
        primary_keys=["day", "id"],
        partition_keys="day",
        time_zone="UTC",
    )
    table.append([{"day": date(2026, 3, 1 + key % 2), "id": key, "note": f"it's {key}"} for key in range(6)])
    return table


def test_reads_take_columns_conditions_and_keys(days):
    assert ids(days, where="day = ? AND id > ?", params=[date(2026, 3, 1), 0]) == [2, 4]
    assert ids(days, where="note = ?", params=["x' OR note <> '"]) == []
    assert list(days.scan("note", where="id = 3").rows()) == [{"note": "it's 3"}]
    assert len(ids(days, limit=2)) == 2
    assert days.get({"day": date(2026, 3, 2), "id": 5}) == {"day": "2026-03-02", "id": 5, "note": "it's 5"}
    assert days.get({"day": "2026-03-02", "id": 4}) is None


def test_pythons_values_are_written_and_compared(tmp_path):
    columns = {
        "BOOLEAN": (True, True),
        "BIGINT": (2**63 - 1, 2**63 - 1),
        "DOUBLE": (float("-inf"), "-Infinity"),
        "DECIMAL(30, 2)": (Decimal("1E+25"), "1" + "0" * 25 + ".00"),
        "STRING": ("é\n\n\u2028", "é\n\n\u2028"),
        "BYTES": (b"\0\xff", "AP8="),
        "TIME(3)": (time(5, 6, 7, 8000), "05:06:07.008"),
        "TIMESTAMP(6)": (datetime(2026, 3, 4, 5, 6, 7, 8), "2026-03-04T05:06:07.000008"),
        "TIMESTAMP(0) WITH LOCAL TIME ZONE": (
            datetime(2026, 3, 4, 8, tzinfo=timezone(timedelta(hours=8))),
            "2026-03-04T00:00:00Z",
        ),
        "MAP<INT, ARRAY<DATE>>": ({1: [date(2026, 3, 4)]}, [[1, ["2026-03-04"]]]),
        "MAP<STRING, INT>": ({"a": 1}, [["a", 1]]),
        "ROW<a INT>": ({"a": 1}, {"a": 1}),
    }
    table = lithify.create_table(tmp_path, ", ".join(f"c{place} {kind}" for place, kind in enumerate(columns)))
    table.append([{f"c{place}": given for place, (given, _) in enumerate(columns.values())}])
    assert [list(row.values()) for row in table.scan().rows()] == [[read for _, read in columns.values()]]
    for place, (given, _) in enumerate(list(columns.values())[:9]):
        assert len(list(table.scan(where=f"c{place} = ?", params=[given]).rows())) == 1


def test_many_dicts_and_files_are_written(tmp_path):
    table = lithify.create_table(tmp_path / "table", "id INT, day DATE")
    assert table.append({"id": key} for key in range(10_000)).records == 10_000
    assert not table.append([]).committed
    (tmp_path / "rows.csv").write_bytes("id;day\r\n-1;03/04/2026\r\n".encode("utf-16"))
    with pytest.raises(lithify.InvalidInputError, match="rows.csv"):
        table.append(tmp_path / "rows.csv")
    table.append(tmp_path / "rows.csv", date_order="dmy")
    (tmp_path / "all.parquet").write_bytes(b"".join(table.scan(where="id < 0").encoded("parquet")))
    table.append([str(tmp_path / "all.parquet")])
    assert list(table.scan(where="id < 0").rows()) == [{"id": -1, "day": "2026-04-03"}] * 2


def test_changes_can_be_seen_and_undone(days):
    days.create_tag("whole", retain=timedelta(days=1))
    assert days.delete("id = ?", [0]).rows == 1
    days.overwrite([{"day": "2026-03-02", "id": 7}], partitions={"day": date(2026, 3, 2)})
    assert ids(days) == [2, 4, 7]
    changes = sorted((row["_kind"], row["id"]) for row in days.diff("whole", days.info().snapshot).rows())
    assert changes == [("+I", 7), ("-D", 0), ("-D", 1), ("-D", 3), ("-D", 5)]
    first = days.history().snapshots[0]
    assert (first.snapshot, first.tags, first.contents.records) == (1, ["whole"], 6)
    days.rollback(time=datetime.fromtimestamp((first.commit_time_millis + 0.5) / 1000))
    assert ids(days) == list(range(6))
    assert days.tags()[0].expires_local_millis is not None
    days.delete_tag("whole")
    assert days.tags() == []


def test_branches_schemas_and_buckets_change(days, tmp_path):
    days.create_branch("trial")
    trial = lithify.open_table(tmp_path / "days", branch="trial")
    trial.delete("id > 0")
    assert (ids(trial), len(ids(days))) == ([0], 6)
    assert [branch.name for branch in days.branches()] == ["trial"]
    assert [branch.name for branch in trial.status().branches] == ["main", "trial"]
    days.delete_branch("trial")
    altered = days.alter(add="n INT", rename={"note": "remark"}, set={"write-only": True})
    assert [column.name for column in altered.columns] == ["day", "id", "remark", "n"]
    assert days.info().options["write-only"] == "true"
    days.rescale(3)
    assert len(days.files().buckets) > 2
    assert ids(days) == list(range(6))


def test_erase_repair_and_clean_remove_what_they_should(days, tmp_path):
    folder = tmp_path / "days"
    assert days.erase("id = 3").rows == 1
    assert all(3 not in ids(days, snapshot=one.snapshot) for one in days.history().snapshots)
    (folder / "snapshot/LATEST").write_text("none")
    assert [step.code for step in days.repair().done] == ["hints"]
    orphan = folder / "day=20513/bucket-0/data-00000000-0000-0000-0000-000000000000-0.parquet"
    orphan.write_text("")
    assert days.clean().files == 0
    os.utime(orphan, (0, 0))
    assert days.clean(older_than=timedelta(hours=1)).paths == [str(orphan.relative_to(folder))]


def test_a_planner_is_a_function(tmp_path):
    table = counts(tmp_path)
    plan = table.plan(strategy=lambda files: [lithify.Selection(files.buckets[1].files, "mine")])
    assert [(task.directory, task.reason) for task in plan.tasks] == [("bucket-1", "mine")]
    table.compact(strategy=lambda files: (lithify.Selection(bucket.files) for bucket in files.buckets[:3]))
    assert [bucket.sorted_runs for bucket in table.info().buckets] == [1, 1, 1, 3]
    assert_counts(table)
    with pytest.raises(ZeroDivisionError):
        table.compact(strategy=lambda files: 1 / 0)
    with pytest.raises(TypeError, match="Selection"):
        table.plan(strategy=lambda files: None)


def test_strategies_take_their_options(tmp_path):
    table = counts(tmp_path / "keyed")
    assert table.plan(strategy={"name": "full", "min_sorted_runs": 4}).tasks == []
    assert len(table.plan(strategy={"name": "recent", "max_age": timedelta(hours=1)}, max_tasks=2).tasks) == 2
    assert table.compact(target_file_rows=1, batch_rows=1).after.files > 4
    events = lithify.create_table(tmp_path / "append", "id INT")
    events.append([{"id": key} for key in (3, 1, 2)])
    events.compact(sort_by="id")
    assert [row["id"] for row in events.scan().rows()] == [1, 2, 3]


def test_tables_plans_tasks_and_messages_travel(tmp_path, monkeypatch):
    def sent(value):
        return pickle.loads(pickle.dumps(value))

    monkeypatch.chdir(tmp_path)
    table = counts("relative")
    monkeypatch.chdir("/")
    plan = table.plan()
    assert sent(plan) == plan == lithify.Plan.from_json(plan.to_json())
    messages = [sent(sent(task).execute(sent(table))) for task in plan.tasks[:3]]
    assert copy.deepcopy(table).commit(messages[0]).committed
    assert not table.commit(messages[0]).committed
    table.commit(lithify.messages_from_json(lithify.messages_to_json(messages[1])))
    table.commit(lithify.messages_from_java(lithify.messages_to_java(messages[2], version=14)))
    table.compact(plan.with_tasks(plan.tasks[3:]))
    assert table.info().files == 4
    assert_counts(table)


@pytest.mark.parametrize("file", sorted((FIXTURES / "stored").glob("*/plan*.json")), ids=str)
def test_stored_plans_open(file):
    assert lithify.Plan.from_json(file.read_text()).tasks[0].rewrites


def test_a_warehouse_is_maintained_on_threads(tmp_path):
    retention = {"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1}
    tables = [counts(tmp_path / f"shop.db/{name}", commits=6, options=retention) for name in ("a", "b", "tmp")]
    tables[1].create_branch("trial")
    warehouse, heard = lithify.open_warehouse(tmp_path), []
    assert warehouse.tables(exclude="*.tmp") == ["shop.a", "shop.b"]
    result = warehouse.maintain(exclude=["*.tmp"], threads=2, on_table=heard.append)
    assert sorted(heard, key=lambda report: report.name) == result.tables
    assert [(report.outcome, report.done.files_compacted) for report in result.tables] == [("done", 24), ("done", 48)]
    assert [table.health for table in warehouse.status().tables] == ["healthy", "healthy", "needs-maintenance"]
    assert tables[2].maintain().name == "shop.tmp"
    for table in [*tables, lithify.open_table(tmp_path / "shop.db/b", branch="trial")]:
        assert table.info().files == 4
        assert_counts(table, commits=6)


WRONG_CALLS = [
    (TypeError, "verfy", lambda table: table.compact(verfy=True)),
    (TypeError, "timedelta", lambda table: table.expire(older_than=0)),
    (TypeError, "function", lambda table: table.compact(on_progress=1)),
    (TypeError, "Plan", lambda table: table.compact("full")),
    (TypeError, "rows must be", lambda table: table.append({"id": [1]})),
    (TypeError, "not a value", lambda table: table.append([{"id": 1}, {"id": object()}])),
    (TypeError, "messages", lambda table: table.commit("[]")),
    (TypeError, "SQL", lambda table: table.delete(None)),
    (TypeError, "params", lambda table: table.delete("id = ?", "1")),
    (TypeError, "name", lambda table: table.create_tag(1)),
    (ValueError, "verify", lambda table: table.compact(verify="yes")),
    (ValueError, "dry_run", lambda table: table.expire(retain=1, dry_run="yes")),
    (ValueError, "max_tasks", lambda table: table.compact(max_tasks=-1)),
    (ValueError, "older_than", lambda table: table.clean(older_than=timedelta(days=-1))),
    (ValueError, "threads", lambda table: table.maintain(threads=0)),
    (lithify.UnsupportedError, "fastest", lambda table: table.compact(strategy="fastest")),
    (lithify.UnsupportedError, "with time_zone,", lambda table: table.create_tag("a", retain=timedelta(days=1))),
    (ValueError, "only one", lambda table: table.compact(strategy="full", sort_by="id")),
    (ValueError, "nope", lambda table: table.scan(["nope"])),
    (ValueError, "nope", lambda table: table.diff(1, "nope")),
    (ValueError, "nope", lambda table: table.delete("nope = 1")),
    (ValueError, "row 2", lambda table: table.append([{"id": 1}, {"id": "one"}])),
    (ValueError, "no.csv", lambda table: table.append("no.csv")),
]


@pytest.mark.parametrize(("kind", "words", "call"), WRONG_CALLS, ids=[words for _, words, _ in WRONG_CALLS])
def test_wrong_arguments_raise_before_any_work(kind, words, call, tmp_path):
    table = counts(tmp_path)
    before = files_in(tmp_path)
    with pytest.raises(kind, match=words):
        call(table)
    assert files_in(tmp_path) == before


def test_each_code_has_its_exception(tmp_path):
    with pytest.raises(lithify.NotATableError):
        lithify.open_table(tmp_path)
    with pytest.raises(lithify.UnsupportedError, match="ftp"):
        lithify.open_table("ftp://127.0.0.1/table")
    table = counts(tmp_path, commits=6)
    stale = table.plan()
    table.compact(max_tasks=1)
    with pytest.raises(lithify.ConflictError):
        table.compact(stale)
    lost = table.files().buckets[-1].files[0].path
    (tmp_path / lost).write_bytes(b"")
    for call in (table.compact, table.maintain, table.scan().to_pyarrow, lambda: list(table.scan().rows())):
        with pytest.raises(lithify.CorruptError) as caught:
            call()
        sent = pickle.loads(pickle.dumps(caught.value))
        assert (type(sent), sent.code, sent.file) == (lithify.CorruptError, "corrupt", lost)
