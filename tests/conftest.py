import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """No test touches the user's cache, store or keys, or looks for cloud credentials."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MTCORPUS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HF_DATASETS_CACHE", str(tmp_path_factory.mktemp("datasets")))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("HF_UPDATE_DOWNLOAD_COUNTS", "0")
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        patch.setenv("MTCORPUS_MIRROR", str(SHARED / "mirror"))
        for name in [name for name in os.environ if name.endswith(("_API_KEY", "_AUTH_KEY", "_TOKEN"))]:
            patch.delenv(name)
        yield


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache and store for this test alone."""
    monkeypatch.setenv("MTCORPUS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the public data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def sample():
    """The committed sample dataset."""
    return ROOT / "corpora" / "sample"


@pytest.fixture(scope="session")
def command():
    """Run an installed command, as in `command("mtcorpus", "stats", directory)`."""

    def run_program(program, *arguments, check=True, **options):
        command_line = [Path(sys.executable).with_name(program), *map(str, arguments)]
        process = subprocess.run(command_line, capture_output=True, encoding="utf-8", check=False, **options)
        assert "Traceback" not in process.stderr, process.stderr
        assert not check or process.returncode == 0, process.stderr
        return process

    return run_program
