"""Running a Python process, and measuring it from outside."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

COMMAND = ("-m", "kingdra_tf.main")
# A child's peak memory starts from its parent's, so a small parent stands between.
LAUNCHER = """import os, sys
child = os.spawnv(os.P_NOWAIT, sys.executable, [sys.executable, *sys.argv[2:]])
_, status, usage = os.wait4(child, 0)
open(sys.argv[1], "w").write(str(usage.ru_maxrss))
sys.exit(os.waitstatus_to_exitcode(status))"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    errors: str


def measure(
    *arguments: object, status: int = 0, cap: int | None = None, **variables: object
) -> Measured:
    """Runs Python with the arguments, which must end with `status`.

    Args:
        cap: On the bytes that it may allocate.
        variables: For its environment.
    """

    def restrict() -> None:
        if cap:
            resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))

    with tempfile.NamedTemporaryFile("r") as peak:
        began = time.perf_counter()
        process = subprocess.run(
            [sys.executable, "-c", LAUNCHER, peak.name, *map(str, arguments)],
            env=os.environ | {name: str(value) for name, value in variables.items()},
            preexec_fn=restrict,
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - began
        if process.returncode != status:
            raise RuntimeError(f"{arguments} ended with {process.returncode}: {process.stderr}")
        return Measured(seconds, int(peak.read()) * 1024 / 1e6, process.stderr)


def clusters_in(run: Path) -> pd.Series:
    return pd.read_csv(run / "assignments.csv", usecols=["cluster"])["cluster"]


def figures_in(run: Path) -> dict[str, Any]:
    return json.loads((run / "metrics.json").read_text())
