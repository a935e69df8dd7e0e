import json
import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from support.bucket import Bucket

# Ray reads this when it is imported, and then listens on loopback alone.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"


@pytest.fixture(scope="session", autouse=True)
def no_cloud():
    """Takes away this machine's credentials and proxies, and stands in for every metadata service."""
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(403)

        do_PUT = do_GET

    server = HTTPServer(("127.0.0.1", 0), Refusing)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    host = f"127.0.0.1:{server.server_port}"
    for name in list(os.environ):
        if re.search("^(AWS|AZURE|GOOGLE|OSS|HADOOP|IDENTITY)_|^RAY_ADDRESS|_PROXY$", name, re.IGNORECASE):
            del os.environ[name]
    os.environ.update(AWS_METADATA_ENDPOINT=f"http://{host}", AZURE_MSI_ENDPOINT=f"http://{host}")
    os.environ.update(GCE_METADATA_HOST=host, GCE_METADATA_IP=host, AWS_EC2_METADATA_DISABLED="true")
    yield
    assert asked == []


@pytest.fixture(scope="session")
def servers():
    """Calls a function of support/servers.js."""
    command = ["node", Path(__file__).parent / "support/servers.js"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def call(*words):
            print(json.dumps(words), file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        yield call


@pytest.fixture
def serve_bucket(tmp_path):
    started = []

    def serve(vendor="s3"):
        started.append(Bucket(tmp_path, vendor))
        return started[-1]

    yield serve
    for bucket in started:
        bucket.shutdown()
        bucket.server_close()
