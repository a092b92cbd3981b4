"""Saving the members and the rounds so far, so that training can go on from there."""

import json

import numpy as np

from kingdra_tf.stash import Arrays, Stash
from kingdra_tf.training.rounds import Round
from kingdra_tf.training.trainer import Trainer

NAME = "rounds"
ARRAYS = ("votes", "clusters", "pseudo_labels", "fallback")
FIGURES = ("number", "seconds", "losses", "agreement")


def save(stash: Stash, trainer: Trainer, rounds: list[Round]) -> None:
    def collect() -> Arrays:
        figures = [{name: getattr(done, name) for name in FIGURES} for done in rounds]
        return {
            "figures": json.dumps(figures),
            "marginals": trainer.marginals,
            **{f"variable_{i}": variable.numpy() for i, variable in enumerate(trainer.variables)},
            **{name: np.stack([getattr(done, name) for done in rounds]) for name in ARRAYS},
        }

    stash.write(NAME, collect)


def restore(stash: Stash, trainer: Trainer) -> list[Round]:
    """Puts the trainer back as it was saved, and returns the rounds done."""
    arrays = stash.read(NAME)
    if arrays is None:
        return []
    for i, variable in enumerate(trainer.variables):
        variable.assign(arrays[f"variable_{i}"])
    trainer.marginals = arrays["marginals"]
    return [
        Round(**figures, **{name: arrays[name][figures["number"]] for name in ARRAYS})
        for figures in json.loads(str(arrays["figures"]))
    ]
