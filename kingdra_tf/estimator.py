"""`Kingdra`, the scikit-learn clusterer."""

import tempfile
from collections.abc import Callable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from kingdra_tf import fitting, recipes
from kingdra_tf.data.in_memory import as_samples, known_rows
from kingdra_tf.errors import InputError
from kingdra_tf.model import folder as model_folder
from kingdra_tf.model import networks_file
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.model.cluster_table import cluster_table
from kingdra_tf.model.edits import Edits
from kingdra_tf.model.previous import Previous
from kingdra_tf.model.results import Assignment, Summary, TrainingRows
from kingdra_tf.outputs import saved_model
from kingdra_tf.outputs.report import page
from kingdra_tf.runtime.checkpoints import CheckpointStore
from kingdra_tf.runtime.context import RunContext
from kingdra_tf.runtime.progress import Progress
from kingdra_tf.runtime.workers import join_workers
from kingdra_tf.training.rounds import Round


class Kingdra(ClusterMixin, BaseEstimator):
    """Clusters vectors, sparse rows, images, strings, a DataFrame or a `tf.data.Dataset`.

    It trains under the `tf.distribute` strategy in scope, else over the workers in `TF_CONFIG`,
    else mirrored over the GPUs present.

    Args:
        n_clusters: A number, or "auto".
        recipe: "default", one of the paper's such as "paper-mnist", or a `Recipe`.
        loss: "im" (every recipe's own), "dot", or a function from probabilities
            [members, batch, clusters] to a loss for each member.
        encoder: "auto" (the recipe's own), "none", a built-in name, a keras-hub preset or a folder.
        n_members, n_rounds, n_epochs: Override the recipe's.
        random_state: The seed. The same seed and data give the same clusters.
        verbose: Whether to print what is done, with progress bars.

    Attributes:
        labels_: [samples], clusters from 0, largest first; -1 for a sample with no content.
        levels_: [samples, levels], nested partitions from coarse to fine. One is `labels_`.
        outliers_: [samples], whether the row fits no cluster.
        clusters_: A DataFrame with a row for each cluster.
        confidence_: [samples], the probability of that cluster.
        n_clusters_: The number of clusters.
        summary_: Cluster names, the verdict on trust, the course of the rounds, the settings.
        seconds_: The time that each stage of `fit` took.
    """

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        recipe: str | recipes.Recipe = "default",
        loss: str | Callable[..., Any] | None = None,
        encoder: str = "auto",
        n_members: int | None = None,
        n_rounds: int | None = None,
        n_epochs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.recipe = recipe
        self.loss = loss
        self.encoder = encoder
        self.n_members = n_members
        self.n_rounds = n_rounds
        self.n_epochs = n_epochs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any = None,
        known_labels: Mapping[int, Any] | None = None,
        *,
        describe: Any = None,
        previous: "Kingdra | None" = None,
        edits: Mapping[str, Any] | None = None,
    ) -> "Kingdra":
        """Clusters `X`. `y` is ignored.

        Args:
            known_labels: {row: label} for a few rows, which steer and name the clusters.
            describe: Strings or a DataFrame, a row each, to show and to name the clusters by.
            previous: A fitted model whose clusters keep their numbers and names.
            edits: Corrections to `previous`, under the keys rename, merge, split and move.
        """
        self.fit_assign(X, known_labels, describe=describe, previous=previous, edits=edits)
        return self

    def fit_assign(
        self,
        X: Any,
        known_labels: Mapping[int, Any] | None = None,
        checkpoint: str | Path | None = None,
        on_round: Callable[[Round], object] = lambda record: None,
        *,
        describe: Any = None,
        previous: "Kingdra | None" = None,
        edits: Mapping[str, Any] | None = None,
    ) -> Assignment:
        """`fit`, returning the encoded and assigned samples.

        Args:
            checkpoint: A folder for finished work: encoded blocks, the start, the last round. The
                fit goes on from what it holds, and refuses one of other data or settings.
            on_round: Called with each round, those from the checkpoint included.
        """
        progress = Progress(self.verbose)
        workers = join_workers(progress)  # Possible only before TensorFlow's first op.
        store = CheckpointStore(Path(checkpoint)) if checkpoint else None
        context = RunContext(workers, store, progress)
        count, samples = self._checked_count(), as_samples(X, describe)
        known, earlier = known_rows(known_labels, X), _earlier(previous, edits, len(samples))
        with workers.monitor():
            job = fitting.Job(
                self._recipe(), count, workers.broadcast(self._seed()), known, on_round, earlier
            )
            context.claim_checkpoints(lambda: job.identity(samples))
            assigner, summary, assignment = fitting.fit(samples, job, context)
        self._set_fitted(assigner, summary, assignment.training_rows)
        self.seconds_ = context.seconds
        return assignment

    @property
    def clusters_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return cluster_table(self.summary_)

    def assign(self, X: Any) -> Assignment:
        """Encodes and assigns new samples, each without regard to the others."""
        check_is_fitted(self)
        context = RunContext(progress=Progress(self.verbose))
        return fitting.assign_new(as_samples(X), self.assigner_, self.summary_, context)

    def predict(self, X: Any) -> np.ndarray:
        return self.assign(X).clusters

    def predict_proba(self, X: Any) -> np.ndarray:
        """[samples, clusters]; near uniform for a sample unlike any seen in training."""
        check_is_fitted(self)
        context = RunContext(progress=Progress(self.verbose))
        vectors = fitting.encode_new(as_samples(X), self.assigner_, self.summary_, context)[1]
        return self.assigner_.probabilities(vectors)

    def score_samples(self, X: Any) -> np.ndarray:
        """How typical each sample is of its cluster, in standard deviations. Outliers: under -3."""
        return self.assign(X).typicality

    def save(self, folder: str | Path) -> None:
        """Writes a folder that `Kingdra.load` opens offline, the encoder included."""
        check_is_fitted(self)
        rows = TrainingRows(self.labels_, self.confidence_, self.levels_, self.outliers_)
        model_folder.save(Path(folder), self.assigner_, self.summary_, rows)

    @classmethod
    def load(cls, folder: str | Path) -> "Kingdra":
        assigner, summary, rows = model_folder.load(Path(folder))
        settings = dict(summary.settings)
        n_clusters, seed = settings.pop("clusters"), settings.pop("seed")
        if settings["loss"] == "custom":  # Code is never saved.
            del settings["loss"]
        model = cls(n_clusters, recipe=recipes.Recipe(**settings), random_state=seed)
        model._set_fitted(assigner, summary, rows)
        return model

    def export(self, folder: str | Path) -> None:
        """Writes a SavedModel that takes raw samples and needs nothing from this package."""
        check_is_fitted(self)
        saved_model.write(Path(folder), self.assigner_)

    def report(self, path: str | Path, X: Any, edit_command: str | None = None) -> None:
        """Writes one offline HTML page on how `X`, or an `Assignment`, falls into the clusters.

        Args:
            edit_command: The command that applies `edits.json`, for the page to show.
        """
        assignment = X if isinstance(X, Assignment) else self.assign(X)
        page.write(Path(path), self.assigner_, self.summary_, assignment, edit_command)

    def _set_fitted(self, assigner: Assigner, summary: Summary, rows: TrainingRows) -> None:
        self.assigner_, self.summary_, self.n_clusters_ = assigner, summary, assigner.n_clusters
        self.labels_, self.confidence_ = rows.labels, rows.confidence
        self.levels_, self.outliers_ = rows.levels, rows.outliers
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self, name):
                delattr(self, name)
        if summary.n_columns:
            self.n_features_in_ = summary.n_columns
        if summary.column_names:
            self.feature_names_in_ = np.array(summary.column_names, object)

    def _checked_count(self) -> int | None:
        if self.n_clusters == "auto":
            return None
        if not isinstance(self.n_clusters, Integral) or self.n_clusters < 1:
            raise InputError(f"n_clusters must be at least 1, or 'auto'; got {self.n_clusters!r}.")
        return int(self.n_clusters)

    def _seed(self) -> int:
        if not isinstance(self.random_state, Integral):
            return int(check_random_state(self.random_state).randint(2**31))
        if not 0 <= self.random_state < 2**32:
            raise InputError(f"The seed must be from 0 to 2**32 - 1; got {self.random_state}.")
        return int(self.random_state)

    def _recipe(self) -> recipes.Recipe:
        overrides = {
            "loss": self.loss,
            "encoder": None if self.encoder == "auto" else self.encoder,
            "members": self.n_members,
            "rounds": self.n_rounds,
            "epochs": self.n_epochs,
        }
        return recipes.resolve(self.recipe, overrides)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "assigner_" in state:
            with tempfile.TemporaryDirectory() as folder:
                networks_file.save(path := Path(folder, model_folder.NETWORKS), self.assigner_)
                state["assigner_"] = path.read_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "assigner_" in state:
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, model_folder.NETWORKS)).write_bytes(state["assigner_"])
                self.assigner_ = networks_file.load(path)


def _earlier(previous: Kingdra | None, edits: Any, n_samples: int) -> Previous | None:
    if previous is None:
        if edits is not None:
            raise InputError("edits correct an earlier model; give that model as previous.")
        return None
    if not isinstance(previous, Kingdra) or not hasattr(previous, "assigner_"):
        raise InputError(f"previous must be a fitted or loaded Kingdra; got {previous!r:.80}.")
    parsed = Edits.parse({} if edits is None else edits, previous.summary_.clusters, n_samples)
    return Previous(previous.assigner_, previous.summary_, previous.labels_, parsed)
