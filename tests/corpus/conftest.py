import pytest
from support.web import serve_files


@pytest.fixture
def file_server(cache, monkeypatch):
    """A mock HTTP server, with no mirror, an empty cache and no retry backoff."""
    monkeypatch.delenv("MTCORPUS_MIRROR")
    monkeypatch.setattr("mtcorpus.common.download.INITIAL_BACKOFF_SECONDS", 0)
    with serve_files() as server:
        yield server


@pytest.fixture
def write_file(tmp_path):
    """A function that writes text or bytes to a path relative to `tmp_path` and returns the full path."""

    def write_content(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write_content
