import hashlib

import pytest
from support.web import serve_files

from mtcorpus import UserError
from mtcorpus.common.download import UnavailableError, UnreachableError, fetch_url

BODY = b"one\ntwo\n"
SHA256 = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def server(cache, monkeypatch):
    """A loopback file server, with no mirror, an empty cache and no retry backoff."""
    monkeypatch.delenv("MTCORPUS_MIRROR")
    monkeypatch.setattr("mtcorpus.common.download.INITIAL_BACKOFF_SECONDS", 0)
    with serve_files() as file_server:
        yield file_server


def test_pinned_file_is_cached_and_refetched_when_corrupt(server):
    server.files["/a.txt"] = BODY
    cached_path = fetch_url(f"{server.url}/a.txt", SHA256)
    assert fetch_url(f"{server.url}/a.txt", SHA256) == cached_path
    assert len(server.log) == 1
    assert server.log[0].headers["User-Agent"].startswith("mtcorpus/")
    cached_path.write_bytes(b"corrupt")
    assert fetch_url(f"{server.url}/a.txt", SHA256).read_bytes() == BODY


def test_hash_mismatch_raises_and_caches_nothing(server, cache):
    server.files["/a.txt"] = b"something else"
    with pytest.raises(UserError, match=f"not {SHA256}"):
        fetch_url(f"{server.url}/a.txt", SHA256)
    assert not list((cache / "downloads").iterdir())


def test_unpinned_file_is_revalidated_with_conditional_requests(server):
    server.files["/a.txt"] = BODY
    assert [fetch_url(f"{server.url}/a.txt").read_bytes() for _ in range(2)] == [BODY, BODY]
    server.files["/a.txt"] = b"new"
    assert fetch_url(f"{server.url}/a.txt").read_bytes() == b"new"
    assert [request.status for request in server.log] == [200, 304, 200]


def test_transient_errors_are_retried_and_http_404_is_not(server):
    server.files["/a.txt"], server.faults["/a.txt"] = BODY, [503, "truncated_body", 429]
    assert fetch_url(f"{server.url}/a.txt").read_bytes() == BODY
    with pytest.raises(UnavailableError, match="404"):
        fetch_url(f"{server.url}/missing.txt")
    assert len(server.log) == 5


def test_unreachable_server_falls_back_to_cached_file(server, capsys):
    server.files["/a.txt"] = BODY
    fetch_url(f"{server.url}/a.txt")
    server.faults.update({"/a.txt": [503] * 4, "/b.txt": ["truncated_body"] * 4})
    server.files["/b.txt"] = BODY
    assert fetch_url(f"{server.url}/a.txt").read_bytes() == BODY
    assert "Using the cached file" in capsys.readouterr().err
    with pytest.raises(UnreachableError, match="Check the network"):
        fetch_url(f"{server.url}/b.txt")


def test_oversized_download_raises_user_error(server, monkeypatch):
    monkeypatch.setattr("mtcorpus.common.download.MAX_FILE_BYTES", 4)
    server.files["/a.txt"] = BODY
    with pytest.raises(UserError, match="over the limit"):
        fetch_url(f"{server.url}/a.txt")


def test_fetches_from_http_mirror(server, monkeypatch):
    server.files["/mirror/example.test/data/a.txt"] = BODY
    monkeypatch.setenv("MTCORPUS_MIRROR", f"{server.url}/mirror/")
    assert fetch_url("https://example.test/data/a.txt", SHA256).read_bytes() == BODY


@pytest.mark.parametrize("site_directory", ["mirror/example.test", "mirror"])
def test_reads_only_files_inside_mirror_directory(site_directory, tmp_path, cache, monkeypatch):
    (tmp_path / site_directory).mkdir(parents=True)
    (tmp_path / site_directory / "日本 語.txt").write_bytes(BODY)
    (tmp_path / "secret.txt").write_bytes(BODY)
    monkeypatch.setenv("MTCORPUS_MIRROR", str(tmp_path / "mirror"))
    assert fetch_url("https://example.test/日本%20語.txt", SHA256).read_bytes() == BODY
    for path in ("missing.txt", "../secret.txt", "../../secret.txt"):
        with pytest.raises(UnavailableError, match="has no file for"):
            fetch_url(f"https://example.test/{path}")


def test_invalid_mirror_or_url_raises_user_error(tmp_path, cache, monkeypatch):
    monkeypatch.setenv("MTCORPUS_MIRROR", str(tmp_path / "nowhere"))
    with pytest.raises(UserError, match=r"MTCORPUS_MIRROR is .* not a directory"):
        fetch_url("https://example.test/a.txt")
    with pytest.raises(UserError, match="use 'path'"):
        fetch_url("texts/a.txt")
