"""Blocks of work, on a thread pool or a Dask cluster.

Kernels are serial and release the GIL, so forks and callers' threads are safe.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController

from widelimit.errors import require_integer
from widelimit.numerics.cluster import cluster_threads, on_cluster
from widelimit.progress import progress_bar

Item = TypeVar("Item")
Result = TypeVar("Result")

_worker = threading.local()
_lock = threading.Lock()
_blas_limits: list[Any] = []


def thread_count(threads: int | None, client: Any = None) -> int:
    """The cluster's threads, `threads`, or every core that we may use. Inside a block it is 1: pools do not nest."""
    if threads is not None:
        threads = require_integer("threads", threads, 1)
    if client is not None:
        return cluster_threads(client)
    if hasattr(_worker, "stop"):
        return 1
    return threads or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def stop_if_abandoned() -> None:
    """End a long block early once its caller has failed or been interrupted. Call it between steps."""
    if hasattr(_worker, "stop") and _worker.stop.is_set():
        raise KeyboardInterrupt


_libraries = cache(ThreadpoolController)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread until the last pool closes: the pool owns the cores, and results do not vary."""
    with _lock:
        _blas_limits.append(_libraries().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            _blas_limits.pop().restore_original_limits()


def run_blocks(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    threads: int | None = None,
    label: str | None = None,
    client: Any = None,
) -> Iterator[Result]:
    """Yield `work(item)` for each item in order, holding only a few results at a time. A label shows progress.

    With a Dask `client`, `work` is pickled and runs on the cluster, so it must return what it computes.
    """
    count = min(thread_count(threads), len(items))
    results: Iterator[Result]
    if client is not None:
        results = on_cluster(client, partial(_as_block, work), items)
    else:
        results = map(work, items) if count <= 1 else _threaded(work, items, count)
    with serial_blas(), progress_bar(label, len(items)) as advance:
        for result in results:
            advance()
            yield result


def _as_block(work: Callable[[Item], Result], item: Item) -> Result:
    """`work(item)` on one of Dask's threads, under the rules of our own: no inner pool, and serial BLAS."""
    _worker.stop = threading.Event()
    try:
        with serial_blas():
            return work(item)
    finally:
        del _worker.stop


def _threaded(work: Callable[[Item], Result], items: Sequence[Item], count: int) -> Iterator[Result]:
    stop = threading.Event()
    pool = ThreadPoolExecutor(count, initializer=lambda: setattr(_worker, "stop", stop))
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
