"""Concurrent execution of engines, one thread per route, with results written to the store."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from filelock import Timeout

from mtcorpus.common.console import print_note, show_progress
from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Engine, Translation
from mtcorpus.engines.services.batch_chat import BatchChat
from mtcorpus.text.languages import Pair
from mtcorpus.translation.batch_job import BatchJob
from mtcorpus.translation.batches import select_unique_texts
from mtcorpus.translation.budget import Budget
from mtcorpus.translation.job import TranslationJob
from mtcorpus.translation.plan import read_next_hop_inputs
from mtcorpus.translation.progress import ProgressReporter
from mtcorpus.translation.rate_control import POLL_SECONDS, StoppedError
from mtcorpus.translation.sender import EngineRunContext
from mtcorpus.translation.store import Store, make_shelf_key

#: Time that Ctrl-C waits for requests in flight, which are already billed.
_SHUTDOWN_TIMEOUT_SECONDS = 2.0

Hop = tuple[Engine, Pair]
Route = Sequence[Hop]


@dataclass(frozen=True)
class _ShelfWriter:
    """Writes results to the shelf `key` and advances the progress bar."""

    store: Store
    key: str
    progress: ProgressReporter

    def write_results(self, results: Mapping[str, Translation]) -> None:
        if results:
            self.store.write_translations(self.key, results.items())
            problem_count = sum(result.problem is not None for result in results.values())
            self.progress.record_translations(len(results), problem_count)

    def delete_results(self, sources: list[str]) -> None:
        self.progress.record_translations(-self.store.delete_translations(self.key, sources), 0)


class Scheduler:
    """`wrap_engine` returns the engine that executes a hop: the engine itself, or its cluster proxy."""

    def __init__(self, budget: Budget, wrap_engine: Callable[[Engine], Engine]) -> None:
        self._budget, self._wrap_engine = budget, wrap_engine
        self._local_engine_lock = threading.Lock()
        self._shelf_locks: dict[str, threading.Lock] = {}
        self._running_labels: set[str] = set()
        self._failures: dict[str, Exception] = {}

    def run_routes(
        self, routes: Mapping[str, Route], texts: Mapping[str, Sequence[str]]
    ) -> dict[str, Exception]:
        """Translate each label's distinct `texts` along its route. Return the errors by label."""
        self._running_labels = set(routes)
        with show_progress() as progress:
            reporters = [ProgressReporter(progress, label, len(texts[label])) for label in routes]
            contexts = [EngineRunContext(self._budget, reporter) for reporter in reporters]
            try:
                for (label, route), context in zip(routes.items(), contexts, strict=True):
                    arguments = label, route, texts[label], context
                    threading.Thread(target=self._run_route, args=arguments, daemon=True).start()
                for context in contexts:
                    while not context.exit_event.wait(POLL_SECONDS):
                        pass
            except BaseException:
                for context in contexts:
                    context.stop_event.set()
                deadline = time.monotonic() + _SHUTDOWN_TIMEOUT_SECONDS
                for context in contexts:
                    context.exit_event.wait(max(0.0, deadline - time.monotonic()))
                print_note("Stopped. Progress is stored: run the same command again to resume.")
                raise
        return self._failures

    def _run_route(self, label: str, route: Route, texts: Sequence[str], context: EngineRunContext) -> None:
        try:
            with Store() as store:
                for hop_number, (engine, pair) in enumerate(route, 1):
                    hop_name = "→".join(pair) if len(route) > 1 else ""
                    self._translate_hop(store, (engine, pair), texts, context, hop_name)
                    if hop_number < len(route):
                        inputs = read_next_hop_inputs(store, make_shelf_key(engine, pair), texts)
                        texts = select_unique_texts(inputs)
        except Exception as error:
            self._failures[label] = error
            # Printed at once, because the error is raised only after the other engines have finished.
            if isinstance(error, UserError) and len(self._running_labels) > 1:
                print_note(f"{label} stopped: {error}")
        finally:
            context.progress.finish_bar(is_complete=label not in self._failures)
            self._running_labels.discard(label)
            context.exit_event.set()

    def _translate_hop(
        self, store: Store, hop: Hop, texts: Sequence[str], context: EngineRunContext, hop_name: str
    ) -> None:
        engine, pair = hop
        key = make_shelf_key(engine, pair)
        with ExitStack() as exit_stack:
            # The local engine lock is acquired first, so that a queued engine never holds a shelf lock.
            if engine.limits().is_local:
                if not store.find_missing_texts(key, texts):
                    return
                exit_stack.enter_context(self._local_engine_lock)
            exit_stack.enter_context(self._lock_shelf(store, key, context))
            if not (missing := store.find_missing_texts(key, texts)):
                return
            if context.stop_event.is_set():
                raise StoppedError
            # Copied because one engine object may serve two hops concurrently.
            worker = exit_stack.enter_context(closing(self._wrap_engine(engine.model_copy())))
            worker.open(pair)
            context.progress.start_hop(hop_name, len(missing))
            exit_stack.callback(context.progress.print_summary)
            writer = _ShelfWriter(store, key, context.progress)
            if isinstance(worker, BatchChat):
                batch_job = BatchJob(worker, pair, key, writer, context)
                # Collected even without `batch_api`, because it is already paid for.
                finished_texts = batch_job.collect_outstanding_batch()
                missing = [text for text in missing if text not in finished_texts]
                if worker.batch_api:
                    batch_job.translate_texts(missing)
                    return
            TranslationJob(worker, pair, writer, context).translate_texts(missing)

    @contextmanager
    def _lock_shelf(self, store: Store, key: str, context: EngineRunContext) -> Iterator[None]:
        """Lock the shelf `key` against other threads and other processes."""
        with self._shelf_locks.setdefault(key, threading.Lock()):
            lock, is_notified = store.make_shelf_lock(key), False
            while not lock.is_locked:
                if context.stop_event.is_set():
                    raise StoppedError
                try:
                    lock.acquire(timeout=POLL_SECONDS)
                except Timeout:
                    if not is_notified:
                        print_note("Another build is using the same engine. Waiting for its translations.")
                    is_notified = True
            try:
                yield
            finally:
                lock.release()
