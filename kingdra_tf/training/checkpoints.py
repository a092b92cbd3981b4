"""Saving a run after each round, so that it can go on from there."""

import json
import zipfile
from pathlib import Path

import numpy as np

from kingdra_tf.files import whole
from kingdra_tf.progress import log
from kingdra_tf.training.rounds import Round
from kingdra_tf.training.trainer import Trainer

ARRAYS = ("votes", "clusters", "pseudo_labels", "fallback")
FIGURES = ("number", "seconds", "losses", "agreement")


def save(path: Path, trainer: Trainer, rounds: list[Round]) -> None:
    arrays = {f"variable_{i}": variable.numpy() for i, variable in enumerate(trainer.variables)}
    arrays |= {name: np.stack([getattr(done, name) for done in rounds]) for name in ARRAYS}
    figures = json.dumps([{name: getattr(done, name) for name in FIGURES} for done in rounds])
    with whole(path) as draft, draft.open("wb") as file:
        np.savez(file, figures=figures, marginals=trainer.marginals, **arrays)


def restore(path: Path, trainer: Trainer) -> list[Round]:
    """Puts the trainer back as it was saved, and returns the rounds done; none if it cannot."""
    if not path.exists():
        return []
    try:
        with path.open("rb") as file, np.load(file) as stored:
            arrays = dict(stored)
    except (ValueError, EOFError, zipfile.BadZipFile):
        log.warning(f"The checkpoint {path} is damaged, so training starts again.")
        return []
    for i, variable in enumerate(trainer.variables):
        variable.assign(arrays[f"variable_{i}"])
    trainer.marginals = arrays["marginals"]
    return [
        Round(**figures, **{name: arrays[name][figures["number"]] for name in ARRAYS})
        for figures in json.loads(str(arrays["figures"]))
    ]
