"""Progress on standard error, shown only once a piece of work has proved slow."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PATIENCE = 1.0  # seconds before anything is shown

_showing = threading.Lock()


@contextmanager
def task(label: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yield `advance(steps=1)`. A terminal gets a bar; a log or a notebook gets one line."""
    done = 0
    finished = threading.Event()

    def advance(steps: int = 1) -> None:
        nonlocal done
        done += steps

    watcher = threading.Thread(target=_watch, args=(label, total, lambda: done, finished))
    watcher.start()
    try:
        yield advance
    finally:
        finished.set()
        watcher.join()


def _watch(
    label: str, total: int | None, done: Callable[[], int], finished: threading.Event
) -> None:
    # Of nested tasks, the first to prove slow is the one that is shown.
    if finished.wait(PATIENCE) or _in_worker() or not _showing.acquire(blocking=False):
        return
    try:
        if sys.stderr.isatty():
            _draw_bar(label, total, done, finished)
        else:
            print(f"{label}...", file=sys.stderr, flush=True)
            finished.wait()
    finally:
        _showing.release()


def _in_worker() -> bool:
    import multiprocessing

    return multiprocessing.parent_process() is not None


def _draw_bar(
    label: str, total: int | None, done: Callable[[], int], finished: threading.Event
) -> None:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        row = bar.add_task(escape(label), total=total)
        while not finished.wait(0.1):
            bar.update(row, completed=done())
