"""The one object that carries a run's workers, checkpoints, progress, notes and timings."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from kingdra_tf.errors import InputError
from kingdra_tf.runtime.checkpoints import Arrays, CheckpointStore, DamagedCheckpoint
from kingdra_tf.runtime.progress import Progress
from kingdra_tf.runtime.workers import Workers


@dataclass(frozen=True)
class RunContext:
    """By default: one silent process that keeps no checkpoints.

    Attributes:
        checkpoints: Only the chief touches them, so workers need no shared disk.
        notes: What the user should know about the choices made so far.
        seconds: The time of each stage so far.
    """

    workers: Workers = field(default_factory=Workers)
    checkpoints: CheckpointStore | None = None
    progress: Progress = field(default_factory=Progress)
    notes: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)

    def note(self, text: str) -> None:
        """Tells the user now, and keeps the text for the outputs."""
        self.notes.append(text)
        self.progress.log(text)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Adds the block's time to the stage's."""
        start = time.perf_counter()
        yield
        self.seconds[stage] = round(self.seconds.get(stage, 0) + time.perf_counter() - start, 3)

    def claim_checkpoints(self, identity: Callable[[], str]) -> None:
        """`CheckpointStore.claim` on the chief, whose refusal every worker raises."""
        if not self.checkpoints:
            return
        refusal = None
        if self.workers.is_chief:
            try:
                self.checkpoints.claim(identity())
            except InputError as error:
                refusal = str(error)
        if refusal := self.workers.broadcast(refusal):
            raise InputError(refusal)

    def checkpointed(self, name: str, work: Callable[[], Arrays]) -> Arrays:
        """What `work` returns, or returned in an earlier run."""
        arrays = self.load_checkpoint(name)
        if arrays is None:
            arrays = work()
            self.save_checkpoint(name, lambda: arrays)
        return arrays

    def load_checkpoint(self, name: str) -> Arrays | None:
        arrays = None
        if self.checkpoints and self.workers.is_chief:
            try:
                arrays = self.checkpoints.read(name)
            except DamagedCheckpoint as error:
                self.progress.log(f"{error} is damaged, so that work is done again.")
        return self.workers.broadcast(arrays)

    def save_checkpoint(self, name: str, collect: Callable[[], Arrays]) -> None:
        if self.checkpoints and self.workers.is_chief:
            self.checkpoints.write(name, collect())
