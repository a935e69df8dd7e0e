"""The tables that Java wrote."""

import lithify
import pytest
from support.tables import FIXTURES, Fixture, files_in, json_lines

GROUPS = ["basic", "append", "features", "merge", "history"]
NAMES = sorted(f"{group}/{path.name}" for group in GROUPS for path in (FIXTURES / group).iterdir())


@pytest.mark.parametrize("name", NAMES)
def test_reads_and_compacts_as_java_does(name, tmp_path):
    fixture = Fixture(name)
    table = lithify.open_table(fixture.copy_to(tmp_path / "table"), time_zone="UTC")
    fixture.assert_rows(table.scan().rows())
    assert table.info().files == len(fixture.facts["stored"]["files"])
    assert table.scan().to_pyarrow().num_rows == len(list(table.scan().rows()))
    table.compact(verify=True, threads=2)
    table.expire(retain=1)
    fixture.assert_rows(table.scan().rows(), compacted=True)
    assert table.validate(deep=True).ok


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith(("basic", "merge"))])
def test_a_bucket_that_threads_split_holds_javas_rows(name, tmp_path):
    fixture = Fixture(name)
    table = lithify.open_table(fixture.copy_to(tmp_path / "table"), time_zone="UTC")
    table.compact(threads=8, target_file_bytes=1)
    fixture.assert_rows(table.scan().rows(), compacted=True)
    assert table.validate(deep=True).ok


def test_java_reads_what_tasks_made_apart(servers, tmp_path):
    fixture = Fixture("basic/several-buckets")
    folder = fixture.copy_to(tmp_path / "table")
    table = lithify.open_table(folder)
    result = table.commit([task.execute(table) for task in table.plan().tasks])
    compacted = fixture.facts["compacted"]
    assert (result.snapshot, result.files) == (compacted["snapshot"], len(compacted["files"]))
    fixture.assert_rows(json_lines(servers("javaRead", str(folder))))


def test_a_dry_run_changes_nothing(tmp_path):
    fixture = Fixture("basic/several-buckets")
    folder = fixture.copy_to(tmp_path / "table")
    table, before = lithify.open_table(folder), files_in(folder)
    row = {"shop": "shop-1", "id": 1}
    assert len(table.compact_dry_run().tasks) == len({file["bucket"] for file in fixture.facts["stored"]["files"]})
    assert table.write_dry_run([row]).rows == 1
    results = [
        table.overwrite([row], dry_run=True),
        table.delete("id < 50", dry_run=True),
        table.erase("id < 50", dry_run=True),
        table.rollback(1, dry_run=True),
        table.alter(add="note STRING", dry_run=True),
        table.rescale(2, dry_run=True),
        table.repair(dry_run=True),
        table.expire(retain=1, dry_run=True),
        table.clean(dry_run=True),
        table.create_tag("tag", dry_run=True),
        table.create_branch("branch", dry_run=True),
    ]
    assert all(result.dry_run for result in results)
    table.maintain(dry_run=True)
    assert files_in(folder) == before
