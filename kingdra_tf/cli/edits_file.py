"""The JSON file of corrections that `--edits` names."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError
from kingdra_tf.outputs.delimited import escape_formula


def read_edits(path: Path, samples: Samples) -> dict[str, Any]:
    """As `fit` takes them, with row numbers in place of the ids under `move`."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, times in Counter(key for key, _ in pairs).most_common(1):
            if times > 1:
                raise InputError(f"{path} gives {key!r} {times} times; give it once.")
        return dict(pairs)

    try:
        edits = json.loads(path.read_bytes(), object_pairs_hook=without_repeats)
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(edits, dict) or not isinstance(edits.get("move", {}), dict):
        raise InputError(f'{path} must be a JSON object such as {{"move": {{"T-1041": 3}}}}.')
    if "move" not in edits:
        return edits
    # An id that is copied from assignments.csv has the apostrophe that guards a formula.
    as_read = {
        escape_formula(name): name for name in samples.ids or () if name not in edits["move"]
    }
    rows = samples.rows_of([as_read.get(name, name) for name in edits["move"]], "Moved id")
    return edits | {"move": dict(zip(rows, edits["move"].values(), strict=True))}
