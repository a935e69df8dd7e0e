"""For each case of a JSON file, `{"rows": [...], "target": N}`: the groups of fragments that Lance would compact."""

import json
import sys
import tempfile

import lance
import pyarrow as pa
from lance.optimize import Compaction


def groups(rows, target):
    with tempfile.TemporaryDirectory() as folder:
        for count in rows:
            dataset = lance.write_dataset(pa.table({"id": range(count)}), folder, mode="append")
        plan = Compaction.plan(dataset, {"target_rows_per_fragment": target})
        return sorted([fragment.id for fragment in task.fragments] for task in plan.tasks)


if __name__ == "__main__":
    with open(sys.argv[1]) as cases:
        print(json.dumps([groups(**case) for case in json.load(cases)]))
