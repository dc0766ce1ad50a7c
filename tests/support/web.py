"""A static file server on the loopback interface that logs requests and can inject faults."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def serve_files():
    """Yield the server state: `url`, `files` (path to bytes), `faults` and `log` (requests received).

    `faults` maps a path to the statuses to return first. "truncated_body" is a partial 200.
    """
    state = SimpleNamespace(files={}, faults={}, log=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = state.files.get(self.path, b"")
            etag = f'"{hashlib.sha256(body).hexdigest()}"'
            if state.faults.get(self.path):
                status = state.faults[self.path].pop(0)
            elif self.path not in state.files:
                status = 404
            else:
                status = 304 if self.headers["If-None-Match"] == etag else 200
            state.log.append(SimpleNamespace(path=self.path, status=status, headers=self.headers))
            self.send_response(200 if status == "truncated_body" else status)
            self.send_header("ETag", etag)
            self.send_header("Content-Length", str(len(body) if status in (200, "truncated_body") else 0))
            self.end_headers()
            self.wfile.write({200: body, "truncated_body": body[:1]}.get(status, b""))

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()
