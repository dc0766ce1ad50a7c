import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.cluster_engine import TracingEngine
from support.translating import find_free_port, make_source_sentences, translate_and_read

from mtcorpus.common.errors import UserError

distributed = pytest.importorskip("distributed")


@pytest.fixture
def scheduler_address(tmp_path):
    """A loopback scheduler with two workers, which are not restarted when killed."""
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with distributed.LocalCluster(
        n_workers=0, scheduler_kwargs={"dashboard": False}, **loopback
    ) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        command += ["--no-nanny", "--nthreads=1", f"--local-directory={tmp_path}"]
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
        workers = [subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_cluster_run_survives_killed_worker(scheduler_address, tmp_path, start_mock_server):
    texts = [*make_source_sentences(200), "fatal", "bad", *map(str, range(200))]
    translations = translate_and_read(TracingEngine(directory=tmp_path), texts, cluster=scheduler_address)
    process_ids = (tmp_path / "process_ids").read_text().split()
    assert (tmp_path / "killed").exists()
    assert len(process_ids) == len(set(process_ids) - {str(os.getpid())}) == 2
    assert translations == translate_and_read(TracingEngine(directory=tmp_path, snapshot="local"), texts)
    assert [translation.problem for translation in translations].count("rejected") == 1


def test_unreachable_scheduler_raises_user_error(cache, tmp_path, monkeypatch):
    monkeypatch.setattr("mtcorpus.common.cluster.CONNECT_TIMEOUT_SECONDS", 0.2)
    with pytest.raises(UserError, match="No Dask scheduler responds"):
        translate_and_read(
            TracingEngine(directory=tmp_path), ["猫"], cluster=f"tcp://127.0.0.1:{find_free_port()}"
        )
