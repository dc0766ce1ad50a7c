"""A mock server on loopback for the Hub API endpoints that pushing and loading a dataset use."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

REPO_ID = "someone/corpus"
API_PATH = f"/api/datasets/{REPO_ID}"


class MockHubHandler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def send_body(self, value, status=200, **headers):
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, header in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), header)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def resolve_revision(self, revision):
        repo = self.server.repo
        return list(repo.commits)[-1] if revision in (None, "main") else repo.tags.get(revision, revision)

    def do_GET(self):
        repo, path = self.server.repo, unquote(urlsplit(self.path).path)
        if repo.private is None or REPO_ID not in path:
            return self.send_body({"error": "Not found"}, 404, X_Error_Code="RepoNotFound")
        if path == f"{API_PATH}/refs":
            tags = [
                {"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": sha}
                for tag, sha in repo.tags.items()
            ]
            return self.send_body({"branches": [], "converts": [], "tags": tags})
        kind, revision, name = re.search(rf"{REPO_ID}(?:/(\w+)/([^/]+)/?(.*))?", path).groups()
        sha = self.resolve_revision(revision)
        if sha not in repo.commits:
            return self.send_body({"error": "No such revision"}, 404, X_Error_Code="RevisionNotFound")
        files = repo.commits[sha]
        if kind == "resolve" and name in files:
            return self.send_body(files[name], X_Repo_Commit=sha, ETag=hashlib.sha1(files[name]).hexdigest())
        if kind == "resolve":
            return self.send_body(
                {"error": "No such file"}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=sha
            )
        if kind == "tree":
            entries = [self.describe_file(file, files) for file in files if file.startswith(name)]
            if not name:
                entries.append({"type": "directory", "path": "data", "oid": "0" * 40})
            return self.send_body(entries)
        siblings = [{"rfilename": file} for file in files]
        return self.send_body({"id": REPO_ID, "sha": sha, "private": repo.private, "siblings": siblings})

    do_HEAD = do_GET

    def describe_file(self, name, files):
        return {
            "type": "file",
            "path": name,
            "size": len(files[name]),
            "oid": hashlib.sha1(files[name]).hexdigest(),
        }

    def do_POST(self):
        repo, path = self.server.repo, urlsplit(self.path).path
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Authorization"] != "Bearer hf_test":
            return self.send_body({"error": "Invalid credentials"}, 401)
        if path == "/api/repos/create":
            exists, request = repo.private is not None, json.loads(body)
            if not exists:
                repo.private = request.get("private") or request.get("visibility") == "private"
            return self.send_body({"url": f"{repo.endpoint}/datasets/{REPO_ID}"}, 409 if exists else 200)
        if "/preupload/" in path:
            files = json.loads(body)["files"]
            modes = [{"path": file["path"], "uploadMode": "regular", "shouldIgnore": False} for file in files]
            return self.send_body({"files": modes})
        if "/commit/" in path:
            return self.apply_commit(body)
        if "/tag/" in path:
            repo.tags[json.loads(body)["tag"]] = self.resolve_revision(path.rpartition("/")[2])
        return self.send_body({})

    def do_PUT(self):
        settings = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert self.path == f"{API_PATH}/settings"
        self.server.repo.private = settings.get("private") or settings.get("visibility") == "private"
        self.send_body({})

    def apply_commit(self, body):
        repo = self.server.repo
        files = dict(repo.commits[self.resolve_revision("main")])
        for operation in map(json.loads, body.splitlines()):
            value = operation["value"]
            if operation["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif operation["key"] == "deletedFile":
                del files[value["path"]]
        sha = hashlib.sha1(body).hexdigest()
        repo.commits[sha] = files
        self.send_body({"commitOid": sha, "commitUrl": f"{repo.endpoint}/datasets/{REPO_ID}/commit/{sha}"})


@contextmanager
def serve_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHubHandler) as server:
        endpoint = f"http://127.0.0.1:{server.server_port}"
        server.repo = SimpleNamespace(endpoint=endpoint, private=None, commits={"0" * 40: {}}, tags={})
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.repo
        server.shutdown()
