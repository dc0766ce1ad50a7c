"""Apertium, APY and a language model, where they are installed."""

import importlib.util
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.translating import find_free_port, translate_and_read

from mtcorpus.common.errors import UserError
from mtcorpus.engines.apertium import Apertium
from mtcorpus.engines.chain import Chain
from mtcorpus.engines.services.openai import OpenAI
from mtcorpus.text.languages import Pair

EN_ES = Pair("en", "es")
MODES_DIRECTORY = Path("/usr/share/apertium/modes")
# APY has no option for its address, and would listen on every interface.
APY_ON_LOOPBACK = """
from tornado.httpserver import HTTPServer
bind = HTTPServer.bind
HTTPServer.bind = lambda server, port: bind(server, port, "127.0.0.1")
from apertium_apy.apy import main
main()
"""

pytestmark = pytest.mark.usefixtures("cache")
needs_apertium = pytest.mark.skipif(
    not (MODES_DIRECTORY / "eng-spa.mode").exists(), reason="needs Debian's apertium and apertium-eng-spa"
)


@contextmanager
def run_server(command, port, directory):
    with (directory / "server.log").open("w") as log:
        environment = os.environ | {"LC_ALL": "C.UTF-8", "HF_HUB_DISABLE_TELEMETRY": "1"}
        options = {"stdout": log, "stderr": log, "cwd": directory, "env": environment}
        server = subprocess.Popen(command, start_new_session=True, **options)
    try:
        while True:
            assert server.poll() is None, (directory / "server.log").read_text()
            with socket.socket() as client_socket:
                if client_socket.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@needs_apertium
def test_apertium_translates_lines_independently():
    # Across a line feed, "red" and "house" would swap places and "give up" would be one verb.
    lines = ["They will never see the red", "house and I want to give", "up", "a [b] ^c$ 3/4 <d> ~e \\ @"]
    batched = translate_and_read(Apertium(), lines, EN_ES)
    individual = [translate_and_read(Apertium(snapshot="alone"), [line], EN_ES)[0] for line in lines]
    assert batched == individual
    assert "casa" in batched[1].text.lower()
    assert batched[3].text.endswith("[b] ^c$ 3/4 <d> ~e \\ @")
    assert batched[0].model_version.endswith("eng-spa")


@needs_apertium
def test_apertium_round_trip_and_missing_pair():
    chain = Chain(hops=[{"type": "apertium", "to": "es"}, {"type": "apertium", "to": "en"}])
    assert translate_and_read(chain, ["The dog is black."], Pair("en", "en"))[0].text == "The dog is black."
    with pytest.raises(UserError, match=r"no jpn-eng mode\. Installed: .*eng-spa"):
        translate_and_read(Apertium(), ["猫"])


@needs_apertium
@pytest.mark.skipif(not shutil.which("apertium-apy"), reason="needs Debian's apertium-apy")
def test_apy_output_matches_local_program(tmp_path):
    port, lines = find_free_port(), ["The dog is black.", "Cats & dogs <b> don't like Zorblax."]
    command = ["/usr/bin/python3", "-c", APY_ON_LOOPBACK, "--port", str(port), MODES_DIRECTORY]
    with run_server(command, port, tmp_path) as url:
        engine = Apertium.model_validate({"type": "apertium", "base_url": url})
        translations = [translation.text for translation in translate_and_read(engine, lines, EN_ES)]
        assert translations == [
            translation.text for translation in translate_and_read(Apertium(), lines, EN_ES)
        ]
        assert translations[0] == "El perro es negro."
        assert translate_and_read(engine, ["word " * 2000], EN_ES)[0].problem == "rejected"
        with pytest.raises(UserError, match="That pair is not installed"):
            translate_and_read(engine, ["猫"])


@pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ["transformers", "fastapi", "uvicorn", "openai"])),
    reason="needs transformers[serving]",
)
def test_openai_adapter_against_transformers_serve(tmp_path):
    from huggingface_hub import snapshot_download

    try:
        model = snapshot_download(
            "HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "*.safetensors"]
        )
    except OSError as error:
        pytest.skip(f"needs SmolLM2-135M-Instruct: {error}")
    port, pair = find_free_port(), Pair("es", "en")
    command = [Path(sys.executable).with_name("transformers"), "serve", model, "--dtype", "float32"]
    with run_server([*command, "--host", "127.0.0.1", "--port", str(port)], port, tmp_path) as url:
        settings = {"model": model, "base_url": url, "prompt": "Translate into {target}: {text}"}
        (complete,) = translate_and_read(OpenAI(**settings, max_tokens=40), ["El perro es negro."], pair)
        (truncated,) = translate_and_read(
            OpenAI(**settings, max_tokens=2), ["La casa de mi madre es muy grande."], pair
        )
    assert complete.problem is None
    assert "dog" in complete.text.lower()
    assert truncated.problem == "truncated"
    assert complete.model_version
    assert "/" not in complete.model_version
