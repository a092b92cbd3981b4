"""What a run says while it works: log lines, progress bars, and the time of each stage."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

log = logging.getLogger("kingdra_tf")
_open_bar = ContextVar[tqdm | None]("open_bar", default=None)
_passes = ContextVar("passes", default=1)


class _AboveBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(record.getMessage(), file=sys.stdout)
        sys.stdout.flush()


@contextmanager
def talking(enabled: bool = True) -> Iterator[None]:
    """Prints the log and shows progress bars inside the block."""
    if not enabled or log.handlers:
        yield
        return
    handler, level = _AboveBars(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = True


@contextmanager
def bar(description: str, total: int, unit: str, initial: int = 0) -> Iterator[tqdm]:
    """Shown only once the work has taken a moment."""
    with tqdm(
        desc=description,
        total=total,
        unit=unit,
        initial=initial,
        disable=not (log.handlers and total),
        delay=0.5,
        mininterval=0.2 if sys.stderr.isatty() else 10,
        bar_format="{desc}: {percentage:3.0f}%|{bar:24}| {n}/{total} {unit}, {remaining} left",
    ) as shown:
        token = _open_bar.set(shown)
        try:
            yield shown
        finally:
            _open_bar.reset(token)


def advance(count: int) -> None:
    """Moves the open bar, if there is one, from deep inside the work that it measures."""
    if shown := _open_bar.get():
        shown.update(min(count // _passes.get(), shown.total - shown.n))


@contextmanager
def in_passes(count: int) -> Iterator[None]:
    """The block goes through the bar's items `count` times, so each time moves it by a share."""
    token = _passes.set(count)
    try:
        yield
    finally:
        _passes.reset(token)


@contextmanager
def timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    """Adds the block's time to `seconds[stage]`."""
    start = time.perf_counter()
    yield
    seconds[stage] = round(seconds.get(stage, 0) + time.perf_counter() - start, 3)


def duration(seconds: float) -> str:
    for unit, size in (("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} seconds"
