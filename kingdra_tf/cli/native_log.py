"""Hides native code's log, which no setting fully stops, unless the process dies.

The log goes to this same file, run as a small process of its own. A process that has crashed, or
that the system has killed for its memory, can no longer speak for itself.
"""

import faulthandler
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

FINISHED = "kingdra: finished"
FATAL = re.compile(r"Fatal Python error|^F\d{4} |: F \S+\] |Check failed|what\(\)")


@contextmanager
def hidden() -> Iterator[None]:
    """Python's own `sys.stderr` still shows. Native code's stays hidden after the block."""
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    watcher = subprocess.Popen(
        [sys.executable, "-I", "-S", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,  # Out of reach of Ctrl-C.
    )
    assert watcher.stdin
    os.dup2(watcher.stdin.fileno(), 2)
    watcher.stdin.close()
    faulthandler.enable(2, all_threads=False)
    try:
        yield
    finally:
        with suppress(OSError):
            os.write(2, f"\n{FINISHED}\n".encode())
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        watcher.wait()


def last_words(log: Iterable[str]) -> str | None:
    """What to tell the user if the log ends before the run does."""
    cause = ""
    for line in map(str.strip, log):
        if line == FINISHED:
            return None
        if not cause and FATAL.search(line):
            cause = line.removeprefix("Fatal Python error: ")[:300]
    if cause:
        return f"Error: A native library crashed ({cause}). --debug shows its log."
    return (
        "Error: The run was killed, perhaps for lack of memory. "
        "Repeat the command to go on from the last finished round."
    )


if __name__ == "__main__" and (
    message := last_words(line.decode(errors="replace") for line in sys.stdin.buffer)
):
    print(message, file=sys.stderr)
