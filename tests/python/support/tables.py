"""Java's fixtures, small tables with known rows, and other interpreters."""

import json
import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import lithify

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "tests/fixtures"


class Fixture:
    """A table that Java wrote, with what Java read from it and made of it."""

    def __init__(self, name):
        self.folder = FIXTURES / name
        self.facts = json.loads((self.folder / "facts.json").read_text())
        newest = max((self.folder / "table/schema").glob("schema-*"), key=lambda path: int(path.name[7:]))
        self.schema = json.loads(newest.read_text())

    def copy_to(self, target):
        return shutil.copytree(self.folder / "table", target)

    def assert_rows(self, rows, *, compacted=False):
        file = self.folder / "expected-compacted.jsonl"
        expected = json_lines((file if compacted and file.exists() else self.folder / "expected.jsonl").read_text())
        assert sorted(map(self.canonical_row, rows)) == sorted(map(self.canonical_row, expected))

    def canonical_row(self, row):
        assert len(row) == len(self.schema["fields"])
        # One bitmap has many forms.
        functions = self.schema["options"]
        fields = [
            f for f in self.schema["fields"] if "rbm" not in functions.get(f"fields.{f['name']}.aggregate-function", "")
        ]
        return repr([canonical(row[field["name"]], field["type"]) for field in fields])


def canonical(value, kind):
    root = re.match("[A-Z]+", kind if isinstance(kind, str) else kind["type"])[0]
    if value is None:
        return None
    if root in ("FLOAT", "DOUBLE"):
        return struct.pack("f" if root == "FLOAT" else "d", float(value))
    if root == "ARRAY":
        return [canonical(item, kind["element"]) for item in value]
    if root == "MAP":
        return sorted(repr([canonical(key, kind["key"]), canonical(part, kind["value"])]) for key, part in value)
    if root == "MULTISET":
        return sorted(map(repr, value))
    if root == "ROW":
        return [canonical(value[field["name"]], field["type"]) for field in kind["fields"]]
    return value


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def counts(where, *, commits=3, keys=40, buckets=4, options=None, **opening):
    """A table of sums, in which each commit adds its key to every row. So work that is done twice shows."""
    summing = {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum", "bucket": buckets}
    options = {**summing, "write-only": True, **(options or {})}
    table = lithify.create_table(where, "id BIGINT, n BIGINT", primary_keys="id", options=options, **opening)
    for _ in range(commits):
        table.append([{"id": key, "n": key} for key in range(keys)])
    return table


def assert_counts(table, *, commits=3, keys=40):
    assert sorted((row["id"], row["n"]) for row in table.scan().rows()) == [(key, key * commits) for key in range(keys)]


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def python(code, *words, flags=(), env=None, cwd=None):
    command = [sys.executable, *flags, "-c", code, *map(str, words)]
    return subprocess.run(
        command, capture_output=True, text=True, env={**os.environ, **(env or {})}, cwd=cwd, timeout=300
    )
