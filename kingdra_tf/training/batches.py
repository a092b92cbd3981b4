"""Which rows each member sees at each step, and the `tf.data` pipeline that serves them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

NOISE_POOL = 1024
KNOWN_EVERY = 4  # One labelled row in this many is one that the user labelled.


@dataclass(frozen=True)
class TrainingSet:
    """What the members learn from.

    Attributes:
        views: [views, samples, features]. View 0 is the data; any others are altered copies.
        neighbours: [samples, neighbours], each row's nearest rows, if the recipe uses them.
        noise_unit: What the recipe's noise is a multiple of.
        start: [members, samples], the targets of the first pass, if it has any.
        prior: [members, clusters], the sizes that the IM loss aims at; equal if None.
        known: [samples], a cluster for the few rows whose label the user gave, else -1.
        settled: [samples], a cluster for the rows that must end up in it, else -1.
        repeats: [samples], how often each row is drawn in an epoch; once if None.
        places: [samples], each row's place in the order that unsupervised passes keep, if any.
    """

    views: np.ndarray
    neighbours: np.ndarray | None = None
    noise_unit: float = 1.0
    start: np.ndarray | None = None
    prior: np.ndarray | None = None
    known: np.ndarray | None = None
    settled: np.ndarray | None = None
    repeats: np.ndarray | None = None
    places: np.ndarray | None = None

    @property
    def rows(self) -> np.ndarray:
        return self.views[0]

    @property
    def epoch(self) -> np.ndarray:
        """The rows that one epoch draws, in order."""
        return np.arange(len(self.rows)).repeat(1 if self.repeats is None else self.repeats)

    def drawn_rows(self) -> np.ndarray:
        return self.rows if self.repeats is None else self.rows[self.epoch]


@dataclass(frozen=True)
class BatchPlan:
    """A round's batches. The passes are `clean`, `noisy`, then any of `labelled`, `neighbour`.

    Attributes:
        passes: The name of each pass.
        rows: [steps, members, passes, batch], indices into the views laid end to end.
        noise: The same shape: each row's vector in the noise pool, from 1; 0 means none.
        targets: [steps, members, batch], the classes of the `labelled` pass.
    """

    passes: tuple[str, ...]
    rows: np.ndarray
    noise: np.ndarray
    targets: np.ndarray


def plan_batches(
    data: TrainingSet,
    targets: np.ndarray | None,
    n_steps: int,
    batch_size: int,
    generators: Sequence[np.random.Generator],
    shuffle: bool = True,
    class_sampling: str = "equal",
) -> BatchPlan:
    """Draws each member's batches from its own generator.

    Args:
        targets: [members, samples], each member's pseudo-labels with -1 for none.
    """
    n_views, n_samples, _ = data.views.shape
    count, epoch = n_steps * batch_size, data.epoch
    if targets is None and data.places is not None:
        epoch, shuffle = epoch[np.argsort(data.places[epoch], kind="stable")], False
    member_rows, member_noise, member_targets = [], [], []
    for member, rng in enumerate(generators):
        arrange = rng.permutation if shuffle else np.asarray
        epochs = [arrange(epoch) for _ in range(-(-count // len(epoch)))]
        order = np.concatenate(epochs)[:count]
        passes = {"clean": order, "noisy": order}
        classes = np.zeros(count, int)
        if targets is not None:
            passes["labelled"] = _draw_labelled(data, targets[member], count, class_sampling, rng)
            classes = targets[member][passes["labelled"]]
        if data.neighbours is not None:
            choice = rng.integers(data.neighbours.shape[1], size=count)
            passes["neighbour"] = data.neighbours[order, choice]
        views = rng.integers(n_views, size=(len(passes), count))
        noise = 1 + rng.integers(NOISE_POOL, size=views.shape)
        views[0] = noise[0] = 0
        member_rows.append((views * n_samples + list(passes.values())).astype(np.int32))
        member_noise.append(noise.astype(np.int32))
        member_targets.append(classes.astype(np.int32))

    def by_step(by_member: list[np.ndarray]) -> np.ndarray:
        array = np.stack(by_member)
        return np.moveaxis(array.reshape(*array.shape[:-1], n_steps, batch_size), -2, 0)

    return BatchPlan(tuple(passes), *map(by_step, (member_rows, member_noise, member_targets)))


def _draw_labelled(
    data: TrainingSet, targets: np.ndarray, count: int, sampling: str, rng: np.random.Generator
) -> np.ndarray:
    """`count` labelled rows. Drawn equally, they go through the classes in turn."""
    labelled = data.epoch[targets[data.epoch] >= 0]
    by_class = labelled[np.argsort(targets[labelled], kind="stable")]
    present, starts, sizes = np.unique(targets[by_class], return_index=True, return_counts=True)
    if sampling == "equal":
        classes = np.resize(rng.permutation(len(present)), count)
    else:
        # The square root keeps a small class in most batches without swelling it.
        classes = rng.choice(len(present), count, p=sizes**0.5 / np.sum(sizes**0.5))
    drawn = by_class[starts[classes] + rng.integers(sizes[classes])]
    if data.known is not None:
        slots = drawn[::KNOWN_EVERY]
        slots[:] = rng.choice(np.flatnonzero(data.known >= 0), len(slots))
    return drawn


def serve(plan: BatchPlan, features: tf.Tensor, n_replicas: int) -> tf.data.Dataset:
    """Each step's (rows, noise, targets), split along a new leading `replicas` axis.

    Args:
        features: [views * samples, features], on the host.
    """

    @tf.autograph.experimental.do_not_convert
    def look_up(rows: tf.Tensor, *others: tf.Tensor) -> tuple[tf.Tensor, ...]:
        return tf.gather(features, rows), *others

    arrays = tuple(
        np.stack(np.split(array, n_replicas, axis=-1), axis=1)
        for array in (plan.rows, plan.noise, plan.targets)
    )
    # The autotuner has nothing to tune here, and an iterator's end waits for its next wake-up.
    # A strategy's own distributed data sets cannot turn it off.
    options = tf.data.Options()
    options.autotune.enabled = False
    return tf.data.Dataset.from_tensor_slices(arrays).map(look_up).prefetch(2).with_options(options)
