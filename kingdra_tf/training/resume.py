"""Saving the members and the rounds so far, so that training can go on from there."""

import json

import numpy as np

from kingdra_tf.runtime.checkpoints import Arrays
from kingdra_tf.runtime.context import RunContext
from kingdra_tf.training.rounds import ROW_ARRAYS, Round
from kingdra_tf.training.trainer import Trainer

NAME = "rounds"
FIGURES = ("number", "seconds", "losses", "agreement", "is_last")


def save(context: RunContext, trainer: Trainer, rounds: list[Round]) -> None:
    def collect() -> Arrays:
        figures = [{name: getattr(done, name) for name in FIGURES} for done in rounds]
        return {
            "figures": json.dumps(figures),
            "marginals": trainer.marginals,
            **{f"variable_{i}": part.numpy() for i, part in enumerate(trainer.step.variables)},
            **{name: np.stack([getattr(done, name) for done in rounds]) for name in ROW_ARRAYS},
        }

    context.save_checkpoint(NAME, collect)


def restore(context: RunContext, trainer: Trainer) -> list[Round]:
    """Puts the trainer back as it was saved, and returns the rounds done."""
    arrays = context.load_checkpoint(NAME)
    if arrays is None:
        return []
    for i, variable in enumerate(trainer.step.variables):
        variable.assign(arrays[f"variable_{i}"])
    trainer.marginals = arrays["marginals"]
    return [
        Round(**figures, **{name: arrays[name][figures["number"]] for name in ROW_ARRAYS})
        for figures in json.loads(str(arrays["figures"]))
    ]
