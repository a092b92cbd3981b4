"""Measured results, kept as JSON under `experiments/results`."""

import json
from pathlib import Path
from typing import Any

from kingdra_tf.runtime.files import atomic_write

FOLDER = Path(__file__).parent / "results"
CELLS = FOLDER / "comparison.jsonl"
DOCS = Path(__file__).parent.parent / "docs"


def read(study: str) -> dict[str, Any]:
    path = FOLDER / f"{study}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def store(study: str, key: str, figures: dict[str, Any]) -> None:
    """Prints one measurement, and puts it in place of any earlier one with that key."""
    rounded = {name: round(v, 4) if isinstance(v, float) else v for name, v in figures.items()}
    print(study, key, rounded, flush=True)
    entries = sorted((read(study) | {key: rounded}).items())
    lines = [f" {json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries]
    with atomic_write(FOLDER / f"{study}.json") as draft:
        draft.write_text("{\n" + ",\n".join(lines) + "\n}\n")
