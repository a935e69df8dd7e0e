"""A folder, served as a bucket of S3, OSS or Cloud Storage. They differ in how a put is kept from replacing a file."""

import re
import threading
from datetime import datetime, timezone
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape

KEY_ID, SECRET = "the-key-id", "the-s3cr3t-key"
#: The header and value that forbid replacing, and the status of the refusal.
CONDITIONS = {
    "s3": ("if-none-match", "*", 412),
    "oss": ("x-oss-forbid-overwrite", "true", 409),
    "gs": ("x-goog-if-generation-match", "0", 412),
}


class Bucket(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, folder, vendor="s3"):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.vendor = folder, vendor
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.ignores_conditions = False
        #: Called with each request's method and key, before it is answered.
        self.meddle = lambda method, key: None
        #: The keys whose next put is carried out, but answered with an error.
        self.loses_reply_to = set()
        self.lock = threading.Lock()
        self.options = {
            "s3": {"AWS_ENDPOINT_URL": self.endpoint, "AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET},
            "oss": {"fs.oss.endpoint": self.endpoint, "fs.oss.accessKeyId": KEY_ID, "fs.oss.accessKeySecret": SECRET},
            "gs": {"google_base_url": self.endpoint, "google_bearer_token": KEY_ID},
        }[vendor]
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that is stopped or killed hangs up."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        url = urlsplit(self.path)
        key = unquote(url.path).removeprefix("/bucket").lstrip("/")
        self.server.meddle(self.command, key)
        with self.server.lock:
            status, reply, headers = self.answer(key, parse_qs(url.query), body)
        if self.command == "PUT" and key in self.server.loses_reply_to:
            self.server.loses_reply_to.remove(key)
            status = 503
        self.send_response(status)
        for name, value in {"content-length": len(reply), "etag": '"1"', **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply)

    do_GET = do_HEAD = do_PUT = do_DELETE = serve

    def answer(self, key, query, body):
        authorization = self.headers.get("authorization", "")
        if KEY_ID not in authorization:
            return 403, f"<Error>no access for {authorization}</Error>".encode(), {}
        if "list-type" in query:
            return 200, self.listing(query.get("prefix", [""])[0]).encode(), {}
        file = self.server.folder / key
        if self.command == "PUT":
            return self.put(file, body)
        if not file.is_file():
            return 404, b"", {}
        if self.command == "DELETE":
            file.unlink()
            return 204, b"", {}
        content, headers = file.read_bytes(), {"last-modified": formatdate(file.stat().st_mtime, usegmt=True)}
        if not (asked := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("range", ""))):
            return 200, content, headers
        first, last = int(asked[1]), min(int(asked[2]), len(content) - 1)
        if first > last:
            return 416, b"", {}
        return 206, content[first : last + 1], {**headers, "content-range": f"bytes {first}-{last}/{len(content)}"}

    def put(self, file, body):
        header, value, refusal = CONDITIONS[self.server.vendor]
        if self.server.vendor == "oss" and "if-none-match" in self.headers:
            return 400, b"<Error><Code>NotImplemented</Code></Error>", {}
        if self.headers.get(header) == value and file.exists() and not self.server.ignores_conditions:
            return refusal, b"", {}
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(body)
        return 200, b"", {}

    def listing(self, prefix):
        entries = []
        for path in sorted((self.server.folder / prefix).glob("*")):
            name = escape(prefix + path.name)
            if path.is_file():
                modified = datetime.fromtimestamp(path.stat().st_mtime, timezone.utc).isoformat()
                details = f"<Size>{path.stat().st_size}</Size><LastModified>{modified}</LastModified>"
                entries.append(f"<Contents><Key>{name}</Key>{details}</Contents>")
            elif any(inner.is_file() for inner in path.rglob("*")):
                entries.append(f"<CommonPrefixes><Prefix>{name}/</Prefix></CommonPrefixes>")
        return f"<ListBucketResult>{''.join(sorted(entries))}</ListBucketResult>"
