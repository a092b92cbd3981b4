"""The rows that are settings of the product: the paper's five, and the default recipe."""

import shutil
import time
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

import numpy as np

from experiments.comparison.method import Method, Outcome, Settings, Task, scaled
from kingdra_tf import Kingdra, Recipe
from kingdra_tf.cli.run_folder import identity
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.fitting import Job
from kingdra_tf.runtime.checkpoints import CheckpointStore
from kingdra_tf.runtime.files import atomic_write
from kingdra_tf.training import resume
from kingdra_tf.training.rounds import Round


def schedule(recipe: Recipe, budget: float) -> Settings:
    """The budget's share of the epochs. Rounds shorten first; the first pass keeps its length."""
    assert recipe.epochs and recipe.rounds is not None
    first = recipe.first_epochs or recipe.epochs
    total = budget * (first + recipe.rounds * recipe.epochs)
    first, epochs = min(first, scaled(1, total / 2)), scaled(recipe.epochs, budget)
    rounds = min(recipe.rounds, scaled(1, (total - first) / epochs))
    return {"first_epochs": first, "epochs": epochs, "rounds": rounds}


def ensemble(task: Task, rounds: int = 0, **settings: Any) -> Outcome:
    """The paper's rounds do not depend on how many follow, so a run extends any shorter one."""
    recipe = replace(task.recipe, rounds=rounds, **settings)
    samples = replace(as_samples(task.rows), published_places=task.published_places)
    first_pass = identity(replace(recipe, rounds=0, epochs=None).as_dict())[:16]
    names = [first_pass, *(f"{first_pass}-{n + 1}x{recipe.epochs}" for n in range(rounds))]
    paths = [task.scratch / name / f"{resume.NAME}.npz" for name in names]
    if not paths[-1].exists() and (shorter := [path for path in paths if path.exists()]):
        # A fit refuses work that is not marked as its own.
        job = Job(recipe, task.n_clusters, task.seed, known_labels={}, on_round=lambda _: None)
        CheckpointStore(paths[-1].parent).claim(job.identity(samples))
        with atomic_write(paths[-1]) as draft:
            shutil.copy(shorter[-1], draft)
    model = Kingdra(task.n_clusters, recipe=recipe, random_state=task.seed)
    records, began = list[Round](), time.perf_counter()
    model.fit_assign(samples, checkpoint=paths[-1].parent, on_round=records.append)
    trained = sum(record.seconds for record in records)
    return Outcome(model.labels_, records, max(0, trained - (time.perf_counter() - began)))


def singles(task: Task, **settings: Any) -> Outcome:
    """A member trains the same in an ensemble as alone, so each is one run of the single model."""
    outcome = ensemble(task, **settings)
    return replace(outcome, clusters=np.transpose(outcome.rounds[0].votes), rounds=[])


def default(task: Task) -> Outcome:
    return Outcome(Kingdra(task.n_clusters, random_state=task.seed).fit_predict(task.rows))


def _row(
    name: str, title: str, loss: str, run: Callable[..., Outcome], with_rounds: bool
) -> Method:
    def settings(recipe: Recipe, budget: float) -> Settings:
        full = schedule(recipe, budget)
        kept = full if with_rounds else {"first_epochs": full["first_epochs"]}
        return {"loss": loss, "members": recipe.members, **kept}

    others = tuple(
        field.name for field in fields(Recipe) if field.name not in ("rounds", "epochs", "encoder")
    )
    return Method(name, title, settings, run, others)


METHODS = [
    _row("ladder-im", "Ladder-IM", "im", singles, with_rounds=False),
    _row("ladder-im-ensemble", "Ladder-IM-ensemble", "im", ensemble, with_rounds=False),
    _row("ladder-dot", "Ladder-Dot", "dot", singles, with_rounds=False),
    _row("kingdra-dot", "Kingdra-Ladder-Dot", "dot", ensemble, with_rounds=True),
    _row("kingdra-im", "Kingdra-Ladder-IM", "im", ensemble, with_rounds=True),
    Method("default", "Kingdra, default recipe", lambda *_: {}, default),
]
