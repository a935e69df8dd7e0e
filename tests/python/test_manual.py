"""The examples of docs/python.md, one after the other. A comment after `print` is what it must print."""

import re

from support.bucket import KEY_ID, SECRET
from support.manual import examples
from support.tables import python


def test_the_examples_run_and_print_what_they_say(serve_bucket, tmp_path):
    code = "\n".join(example for example in examples() if "lithify.ray" not in example)
    expected = re.findall(r"print\(.*\)  # (.*)", code)
    keys = {"AWS_ENDPOINT_URL": serve_bucket().endpoint, "LAKE_KEY": KEY_ID, "LAKE_SECRET": SECRET}
    ended = python(code.replace("s3://lake/", "s3://bucket/lake/"), cwd=tmp_path, env=keys)
    assert ended.returncode == 0, ended.stderr
    assert len(expected) >= 5
    assert ended.stdout.splitlines() == expected
