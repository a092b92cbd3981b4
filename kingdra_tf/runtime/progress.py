"""What a run says while it works: lines of text and progress bars."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from tqdm import tqdm

# Called with a number of items as they are finished, from inside the work that a bar measures.
Advance = Callable[[int], object]


def ignore_progress(count: int) -> None:
    """The `Advance` of work that no bar shows."""


@dataclass(frozen=True)
class Progress:
    """Silent unless `verbose`."""

    verbose: bool = False

    def log(self, *lines: str) -> None:
        if self.verbose:
            tqdm.write("\n".join(lines), file=sys.stdout)
            sys.stdout.flush()

    def bar(self, description: str, total: int, unit: str, initial: int = 0) -> tqdm:
        """A bar that shows only once the work has taken a moment."""
        return tqdm(
            desc=description,
            total=total,
            unit=unit,
            initial=initial,
            disable=not (self.verbose and total),
            delay=0.5,
            mininterval=0.2 if sys.stderr.isatty() else 10,
            bar_format="{desc}: {percentage:3.0f}%|{bar:24}| {n}/{total} {unit}, {remaining} left",
        )


def duration(seconds: float) -> str:
    for unit, size in (("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} seconds"
