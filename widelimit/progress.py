"""The one progress bar: on a terminal or in a notebook, for the outermost job, once it has run for a second."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

_DELAY_SECONDS = 1.0
_in_use = threading.Lock()


@contextmanager
def progress_bar(label: str | None, total: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each of `total` steps. With no label, nothing is shown."""
    if label is None or not _in_use.acquire(blocking=False):
        yield lambda: None
        return
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not (console.is_terminal or console.is_jupyter))
    task, start = bar.add_task(label, total=total), time.monotonic()

    def advance() -> None:
        bar.advance(task)
        if time.monotonic() - start > _DELAY_SECONDS:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
        _in_use.release()
