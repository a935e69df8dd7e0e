"""Compacts a Paimon table on Ray: plans here, runs each task as a Ray task, and commits once.

    python compact.py TABLE [flags of `lithify plan`]

Every node needs the `lithify` command (or LITHIFY, naming it) and must reach the table at the same address.
RAY_ADDRESS picks a cluster; without one, Ray starts on this machine.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from typing import Any

import ray

COMMAND = shlex.split(os.environ.get("LITHIFY", "lithify"))


def lithify(command: str, table: str, *flags: str, document: Any = None) -> Any:
    """Runs a command on a JSON document, and gives the one that it prints."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(document, file)
        file.flush()
        operands = [table] if document is None else [table, file.name]
        done = subprocess.run([*COMMAND, command, *operands, *flags, "--json"], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip() or f"lithify {command} ended with status {done.returncode}")
    return json.loads(done.stdout)


# Ray runs a task again if its worker dies. That is safe: each attempt writes files under new names, and only those of
# the attempt that returned are committed. `lithify clean` removes the rest.
@ray.remote(max_retries=3)
def execute(table: str, flags: list[str], plan: dict[str, Any]) -> Any:
    return lithify("execute", table, *flags, document=plan)


def flags_of_every_step(flags: tuple[str, ...]) -> list[str]:
    """Those that say which table is meant and who writes it. The rest are for planning alone."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in ("--branch", "--time-zone", "--jdk"):
        parser.add_argument(flag, dest=flag)
    return [f"{flag}={value}" for flag, value in vars(parser.parse_known_args(flags)[0]).items() if value is not None]


def compact(table: str, *flags: str) -> tuple[Any, list[str]]:
    """Gives the commit's result, and the errors of the tasks that failed. The others are committed without them."""
    plan = lithify("plan", table, *flags)
    for note in plan["notes"]:
        print(f"Note: {note}", file=sys.stderr)
    shared = flags_of_every_step(flags)
    running = [execute.remote(table, shared, {**plan, "tasks": [task]}) for task in plan["tasks"]]
    messages, errors = [], []
    for task, result in zip(plan["tasks"], running, strict=True):
        try:
            messages += ray.get(result)
        except ray.exceptions.RayError as error:
            errors.append(f"{task['directory']}: {getattr(error, 'cause', error)}")
    return lithify("commit", table, *shared, document=messages), errors


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    address = sys.argv[1] if "://" in sys.argv[1] else os.path.abspath(sys.argv[1])
    ray.init(log_to_driver=False)
    committed, failures = compact(address, *sys.argv[2:])
    print(json.dumps(committed))
    sys.exit("\n".join(failures) or None)
