"""The command line of the benchmarks that make their own inputs."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path


def run_named(description: str | None, *studies: Callable[[Path], None]) -> None:
    """Runs the studies that the command line names, each in an empty folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("studies")
    by_name = {study.__name__: study for study in studies}
    for name in parser.parse_args().studies.split(","):
        with tempfile.TemporaryDirectory() as folder:
            by_name[name](Path(folder))
