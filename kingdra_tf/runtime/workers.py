"""The processes that share a run: which strategy joins them, and how they exchange results."""

import functools
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import keras
import numpy as np
import tensorflow as tf

from kingdra_tf.errors import InputError
from kingdra_tf.runtime import hardware
from kingdra_tf.runtime.progress import Progress

T = TypeVar("T")
MESSAGE_BYTES = 2**26  # gRPC refuses a message of 2 GB.
WORKER_LOST_ERRORS = (
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.DeadlineExceededError,
    tf.errors.FailedPreconditionError,
    tf.errors.InternalError,
    tf.errors.UnavailableError,
)


def join_workers(progress: Progress) -> "Workers":
    """Under the strategy in scope, else one over the workers in `TF_CONFIG`, else over the GPUs."""
    if tf.distribute.has_strategy():
        return Workers(tf.distribute.get_strategy())
    if os.environ.get("TF_CONFIG") and not _own_strategy.cache_info().currsize:
        progress.log("Joining the workers in TF_CONFIG; all must start.")
    return Workers(_own_strategy())


@functools.cache  # A second strategy over the same devices would reuse the first's collective keys.
def _own_strategy() -> tf.distribute.Strategy:
    if not os.environ.get("TF_CONFIG"):
        return tf.distribute.MirroredStrategy(None if hardware.has_gpu() else ["CPU:0"])
    try:
        resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
        jobs = resolver.cluster_spec().as_dict()
        if others := set(jobs) - {"chief", "worker"}:
            raise ValueError(f"the only jobs are chief and worker; got {min(others)!r}")
        if jobs:
            # Fails at once if this task is not in the cluster.
            resolver.cluster_spec().task_address(resolver.task_type, resolver.task_id)
        return tf.distribute.MultiWorkerMirroredStrategy(resolver)
    except (ValueError, TypeError, AttributeError, RuntimeError, tf.errors.OpError) as error:
        raise InputError(f"Could not join the workers in TF_CONFIG: {error}") from None


@dataclass(frozen=True)
class Workers:
    """The processes of a run. Every worker must make the same calls in the same order.

    Machines round differently, so whatever decides a shape, a basis or a label is the chief's.
    """

    strategy: tf.distribute.Strategy | None = None

    @property
    def _jobs(self) -> dict[str, list[str]]:
        resolver = self.strategy and self.strategy.cluster_resolver
        return resolver.cluster_spec().as_dict() if resolver else {}

    @property
    def size(self) -> int:
        return max(1, sum(len(self._jobs.get(job, ())) for job in ("chief", "worker")))

    @property
    def rank(self) -> int:
        """0 for the chief."""
        if self.size == 1 or not self.strategy:
            return 0
        resolver = self.strategy.cluster_resolver
        return resolver.task_id + ("chief" in self._jobs and resolver.task_type == "worker")

    @property
    def is_chief(self) -> bool:
        return self.rank == 0

    def gather(self, value: T) -> list[T]:
        """Each worker's value, by rank. Workers trust each other, as TensorFlow's servers do."""
        if self.size == 1:
            return [value]
        data = pickle.dumps(value)
        lengths = self._concatenate(np.array([len(data)]))
        received = [bytearray() for _ in lengths]
        for start in range(0, lengths.max(), MESSAGE_BYTES):
            size = min(MESSAGE_BYTES, (lengths.max() - start + 7) // 8 * 8)
            words = np.frombuffer(data[start : start + size].ljust(size), np.int64)
            for parts, part in zip(received, self._concatenate(words[None]), strict=True):
                parts += part.tobytes()
        return [pickle.loads(parts) for parts in received]  # Pickle ignores the padding.

    def broadcast(self, value: T) -> T:
        """The chief's value."""
        return self.gather(None if self.rank else value)[0]  # type: ignore[return-value]

    def broadcast_weights(self, layer: keras.layers.Layer, trained: bool = False) -> None:
        """Gives the layer the chief's fitted constants, or else the chief's `trained` weights."""
        if self.size == 1:
            return
        weights = layer.trainable_weights if trained else layer.non_trainable_weights
        for weight, value in zip(
            weights, self.broadcast([w.numpy() for w in weights]), strict=True
        ):
            weight.assign(value)

    def split(self, rows: range, work: Callable[[range], np.ndarray]) -> np.ndarray:
        """`work(rows)`, with each worker doing a stretch of them."""
        start, stop = (len(rows) * (self.rank + i) // self.size for i in (0, 1))
        parts = self.gather(work(rows[start:stop]) if stop > start else None)
        return np.concatenate([part for part in parts if part is not None])

    @contextmanager
    def monitor(self) -> Iterator[None]:
        """Turns the many ways in which TensorFlow reports a lost worker into one message."""
        try:
            yield
        except WORKER_LOST_ERRORS as error:
            if self.size == 1:
                raise
            raise ConnectionError(
                "Another worker stopped or cannot be reached; its own output may say why. "
                "Start all the workers again, and the run goes on from its last finished step."
            ) from error
        self.barrier()

    def barrier(self) -> None:
        """Makes it safe to exit: whoever gets past this knows that all got what came before."""
        with suppress(*WORKER_LOST_ERRORS):
            self.gather(None)

    def _concatenate(self, array: np.ndarray) -> np.ndarray:
        """The workers' arrays of one row each, by rank."""
        assert self.strategy
        copies: Any = self.strategy.experimental_distribute_values_from_function(
            lambda _: tf.identity(array)
        )
        replicas_each = self.strategy.num_replicas_in_sync // self.size
        return self.strategy.gather(copies, axis=0).numpy()[::replicas_each]
