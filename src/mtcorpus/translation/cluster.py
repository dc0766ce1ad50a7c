"""Execution of local engines on the workers of a Dask cluster."""

import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from mtcorpus.common.cluster import CONNECT_TIMEOUT_SECONDS, WORKER_TIMEOUT_SECONDS, open_client
from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import BadBatch, Cost, Engine, Limits, Translation
from mtcorpus.text.languages import Pair

# Worker state, by job id: the open engine, and a semaphore that limits its concurrent calls.
_open_engines: dict[str, tuple[Engine, threading.Semaphore]] = {}
_open_lock = threading.Lock()


def _translate_on_worker(job_id: str, engine: Engine, texts: Sequence[str], pair: Pair) -> list[Translation]:
    with _open_lock:
        if job_id not in _open_engines:
            engine.check(pair)
            engine.open(pair)
            _open_engines[job_id] = engine, threading.Semaphore(engine.limits().concurrency)
        engine, semaphore = _open_engines[job_id]
    with semaphore:
        return engine.translate(texts, pair)


def _close_on_worker(job_id: str) -> None:
    if job_id in _open_engines:
        _open_engines.pop(job_id)[0].close()


class ClusterEngine(Engine):
    """Proxy that submits the batches of `engine` to workers. Dask resubmits them if a worker dies."""

    engine: Engine
    client: Any
    job_id: str

    def limits(self) -> Limits:
        # Two batches per worker thread, so that the next batch is always queued.
        return replace(self.engine.limits(), concurrency=2 * max(4, sum(self.client.nthreads().values())))

    def cost(self, texts: Sequence[str]) -> Cost | None:
        return self.engine.cost(texts)

    def get_outage_threshold(self) -> int:
        return self.engine.get_outage_threshold()

    def translate(self, texts: Sequence[str], pair: Pair) -> list[Translation]:
        from distributed import KilledWorker

        try:
            future = self.client.submit(
                _translate_on_worker, self.job_id, self.engine, texts, pair, pure=False
            )
            while True:
                with suppress(TimeoutError):
                    translations: list[Translation] = future.result(timeout=CONNECT_TIMEOUT_SECONDS)
                    return translations
                self.client.wait_for_workers(1, timeout=WORKER_TIMEOUT_SECONDS)
        except (UserError, BadBatch):
            raise
        except KilledWorker as error:
            raise UserError("Dask workers died repeatedly on one batch. Give them more memory.") from error
        except Exception as error:
            raise UserError(
                f"The cluster failed ({type(error).__name__}: {error}). "
                "Check that it is running, and that its workers have this version of mtcorpus."
            ) from error

    def close(self) -> None:
        # Errors are harmless: the translations are stored, and a stopped cluster has no model to free.
        with suppress(Exception):
            self.client.run(_close_on_worker, self.job_id, on_error="ignore")


@contextmanager
def connect_cluster(address: str) -> Iterator[Callable[[Engine], Engine]]:
    """Yield a function that wraps local engines in ClusterEngine. API keys never reach the cluster."""

    def wrap_engine(engine: Engine) -> Engine:
        is_local = engine.limits().is_local
        return ClusterEngine(engine=engine, client=client, job_id=uuid.uuid4().hex) if is_local else engine

    with open_client(address) as client:
        yield wrap_engine
