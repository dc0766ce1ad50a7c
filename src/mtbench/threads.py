"""Run functions that release the GIL on all cores. Results never depend on the thread count."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from numba import config

Item = TypeVar("Item")
Output = TypeVar("Output")


def get_thread_count() -> int:
    """Return the environment variable `NUMBA_NUM_THREADS`, or else the number of usable cores."""
    return int(config.NUMBA_NUM_THREADS)


def limit_blas_threads() -> AbstractContextManager[Any]:
    """Return a context in which BLAS uses one thread. Waiting for more slows small products tenfold."""
    context: AbstractContextManager[Any] = _get_thread_controller().limit(limits=1, user_api="blas")
    return context


@cache
def _get_thread_controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def map_in_threads(
    function: Callable[[Item], Output], items: Iterable[Item], max_threads: int | None = None
) -> Iterator[Output]:
    """Yield `function(item)` in the order of `items`, with at most one pending result per thread."""
    pending_items = list(items)
    thread_count = min(get_thread_count(), len(pending_items), max_threads or len(pending_items))
    if thread_count <= 1:
        yield from map(function, pending_items)
        return
    with ThreadPoolExecutor(thread_count) as executor:
        futures: deque[Future[Output]] = deque()
        for item in pending_items:
            futures.append(executor.submit(function, item))
            if len(futures) > thread_count:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
