"""Builds as subprocesses, under SIGKILL, SIGINT, concurrent execution and a full disk."""

import os
import resource
import signal
import subprocess
import sys

import pytest
from support.api_contracts import KEY
from support.chaos import (
    build_with_kills,
    read_stored_sources,
    start_build,
    wait_for_build,
    wait_for_requests,
    write_recipe,
)
from support.translating import make_source_sentences

from mtcorpus import Dataset


@pytest.fixture
def make_recipe(tmp_path):
    (tmp_path / "texts").mkdir()
    texts = make_source_sentences(1500)
    for work_index in range(10):
        (tmp_path / "texts" / f"{work_index}.txt").write_text(
            "\n".join(texts[work_index::10]), encoding="utf-8"
        )

    def write_server_recipe(servers):
        engines = {server.type: server.make_engine_table(batch_size=20, concurrency=4) for server in servers}
        return write_recipe(tmp_path, {"type": "folder", "path": "texts"}, engines)

    return write_server_recipe


def test_faults_and_kills_preserve_content_hash(start_mock_server, make_recipe, tmp_path, cache):
    servers = [start_mock_server("google"), start_mock_server("deepl")]
    recipe = make_recipe(servers)
    wait_for_build(start_build(recipe, tmp_path / "baseline-cache", tmp_path / "baseline"))
    for server in servers:
        server.fault_rate, server.latency = 0.1, 0.02
    lost_response_ages = build_with_kills(
        lambda: start_build(recipe, cache, tmp_path / "out"), cache, servers, [17, 30]
    )
    assert max(map(len, lost_response_ages)) <= 4
    assert Dataset(tmp_path / "out").content_hash == Dataset(tmp_path / "baseline").content_hash
    assert not any(KEY.encode() in file.read_bytes() for file in (tmp_path / "out").rglob("*.*"))

    # A rebuild from the store needs no API key and does not import httpx.
    script = f"import sys, mtcorpus; mtcorpus.build({str(recipe)!r}, {str(tmp_path / 'out')!r})"
    environment = {name: value for name, value in os.environ.items() if value != KEY}
    subprocess.run(
        [sys.executable, "-c", f"{script}; assert 'httpx' not in sys.modules"], env=environment, check=True
    )


def test_concurrent_builds_request_each_text_once(start_mock_server, make_recipe, tmp_path, cache):
    servers = [start_mock_server("google", latency=0.02), start_mock_server("deepl", latency=0.02)]
    recipe = make_recipe(servers)
    for build in [start_build(recipe, cache, tmp_path / name) for name in "ab"]:
        wait_for_build(build)
    assert [len(server.list_served_texts()) for server in servers] == [1500, 1500]
    assert Dataset(tmp_path / "a").content_hash == Dataset(tmp_path / "b").content_hash


def test_sigint_preserves_completed_translations(start_mock_server, make_recipe, tmp_path, cache):
    fast_server, hung_server = (
        start_mock_server("deepl", latency=0.1),
        start_mock_server("google", latency=600),
    )

    def restore_sigint_handler():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    build = start_build(
        make_recipe([fast_server, hung_server]), cache, tmp_path / "out", preexec_fn=restore_sigint_handler
    )
    wait_for_requests(build, [fast_server], 10)
    build.send_signal(signal.SIGINT)
    stderr = build.communicate(timeout=50)[1]
    assert build.returncode
    assert "run the same command again" in stderr
    assert "Traceback" not in stderr
    assert read_stored_sources(cache, "deepl") == set(fast_server.list_served_texts())
    assert not (tmp_path / "out" / "README.md").exists()


def test_full_disk_stops_requests_and_leaves_store_intact(start_mock_server, make_recipe, tmp_path, cache):
    server = start_mock_server("deepl")
    recipe = make_recipe([server])

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    build = start_build(recipe, cache, tmp_path / "out", preexec_fn=limit_file_size)
    assert "Check the free space" in build.communicate()[1]
    assert build.returncode
    assert read_stored_sources(cache, "deepl")
    wait_for_build(start_build(recipe, cache, tmp_path / "out"))
    assert len(server.list_served_texts()) <= 1500 + 4 * 20
