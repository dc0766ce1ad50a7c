"""Run builds as subprocesses, kill them, and measure which responses each kill loses."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from support.api_contracts import KEY_VARIABLES

PROBE_TEXT = "1."


def write_recipe(directory, source, engines, languages=("ja", "en")):
    def format_table(table):
        return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()]

    lines = format_table({"name": "mock-servers", "source_lang": languages[0], "target_lang": languages[1]})
    lines += ["[[sources]]", *format_table(source)]
    for label, table in engines.items():
        lines += [f"[engines.{label}]", *format_table(table)]
    (directory / "recipe.toml").write_text("\n".join(lines), encoding="utf-8")
    return directory / "recipe.toml"


def start_build(recipe, cache, output_directory, *flags, **options):
    command = [Path(sys.executable).with_name("mtcorpus"), "build", recipe, "--out", output_directory, *flags]
    environment = os.environ | KEY_VARIABLES | {"MTCORPUS_CACHE": str(cache)}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=environment, text=True, **streams, **options)


def wait_for_build(build):
    stderr = build.communicate()[1]
    assert build.returncode == 0, stderr


def read_stored_sources(cache, engine_type):
    query = "SELECT source FROM translations JOIN shelves ON id = shelf WHERE instr(key, ?)"
    with closing(sqlite3.connect(cache / "translations.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return {source for (source,) in database.execute(query, [f'"{engine_type}"'])}


def wait_for_requests(build, servers, count):
    target_count = sum(len(server.log) for server in servers) + count
    while build.poll() is None and sum(len(server.log) for server in servers) < target_count:
        time.sleep(0.002)


def build_with_kills(start_process, cache, servers, requests_before_kills):
    """Kill one build after each count in `requests_before_kills`, then run one to completion.

    Asserts that no stored text is requested again. Returns, per kill and server, the ages in seconds of
    the lost responses: 0 for a response that the server had not yet sent.
    """
    stored_texts = {server: set() for server in servers}
    lost_response_ages = []
    for request_count in [*requests_before_kills, None]:
        log_offsets = {server: len(server.log) for server in servers}
        build = start_process()
        if request_count is None:
            wait_for_build(build)
        else:
            wait_for_requests(build, servers, request_count)
            assert build.poll() is None, "the build ended before it could be killed"
            build.kill()
            killed_at = time.monotonic()
            build.communicate()
            # The servers are still reading the last requests.
            time.sleep(0.2)
        for server in servers:
            exchanges = server.log[log_offsets[server] :]
            assert not any(stored_texts[server].intersection(exchange.texts) for exchange in exchanges)
            stored_texts[server] = read_stored_sources(cache, server.type)
            billed = [
                exchange
                for exchange in exchanges
                if exchange.outcome == "ok" and exchange.texts != [PROBE_TEXT]
            ]
            sources = [source for exchange in billed for source in exchange.texts]
            assert len(sources) == len(set(sources)), "a text was billed twice in one run"
            lost_exchanges = [
                exchange for exchange in billed if not stored_texts[server].issuperset(exchange.texts)
            ]
            if request_count is None:
                assert not lost_exchanges
            else:
                lost_response_ages.append(
                    [max(0.0, killed_at - exchange.responded_at) for exchange in lost_exchanges]
                )
    return lost_response_ages
