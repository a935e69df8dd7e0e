"""What the benchmark times the Python package at. Each command prints what it cost.

compact TABLE THREADS     compacts the table
write TABLE ROWS          writes a file to the table, and commits
plan TABLE                plans, as Ray's driver does
load TABLE                runs an empty plan, which is what each of Ray's tasks does before its work
commit TABLE              commits one new file to a copy of the table
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable

import lithify
from cost import cost_of


def compact(folder: str, threads: str) -> object:
    return cost_of(lambda: lithify.open_table(folder).compact(threads=int(threads)))


def write(folder: str, rows: str) -> object:
    return cost_of(lambda: lithify.open_table(folder).append(rows, spaces="keep"))


def plan(folder: str) -> object:
    return cost_of(lithify.open_table(folder).plan)


def load(folder: str) -> object:
    table = lithify.open_table(folder)
    empty = table.plan(max_tasks=1).with_tasks([])
    return cost_of(lambda: table.execute(empty))


def commit(folder: str) -> object:
    with tempfile.TemporaryDirectory() as copy:
        table = lithify.open_table(shutil.copytree(folder, copy, dirs_exist_ok=True))
        messages = table.write([{"id": 0, "day": 0}])
        return cost_of(lambda: table.commit(messages))


COMMANDS: dict[str, Callable[..., object]] = {
    "compact": compact,
    "write": write,
    "plan": plan,
    "load": load,
    "commit": commit,
}
print(json.dumps(COMMANDS[sys.argv[1]](*sys.argv[2:])))
