"""Opening models of format 1, by turning them into today's.

The classes here only hold what that format's layers held, under the names that it gave them.
"""

from typing import Any

import keras
import numpy as np

from kingdra_tf.data.column import Column
from kingdra_tf.encoders.base import Encoder, FittedLayer
from kingdra_tf.encoders.categories import CategoryEncoder, folded
from kingdra_tf.encoders.numbers import NumberScaler
from kingdra_tf.encoders.projection import Projection
from kingdra_tf.encoders.tables import TableEncoder
from kingdra_tf.encoders.vectors import VectorEncoder
from kingdra_tf.model.anchors import MIN_SPREAD, Anchors
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.model.residual import Residual
from kingdra_tf.model.results import Level, Summary, TrainingRows
from kingdra_tf.model.trust import Trust
from kingdra_tf.recipes import PAPER_HANDLING

CLIPPED_AT = 6.0  # Standard deviations, for a table's numbers.


@keras.saving.register_keras_serializable("kingdra_tf", "Assigner")
class AssignerV1(FittedLayer, keras.Model):
    def __init__(self, **layers: Any) -> None:
        super().__init__(**layers)
        self.order = self.constant(self.ladder.n_members, self.ladder.sizes[-1], dtype="int32")


@keras.saving.register_keras_serializable("kingdra_tf", "Belief")
class BeliefV1(FittedLayer):
    def __init__(self, n_anchors: int, n_features: int) -> None:
        super().__init__(n_anchors=n_anchors, n_features=n_features)
        self.anchors = self.constant(n_anchors, n_features)
        self.support = self.constant(n_anchors)
        self.reach = self.constant(2)


@keras.saving.register_keras_serializable("kingdra_tf", "TableEncoder")
class TableEncoderV1(FittedLayer):
    pass


def from_format_1(
    description: dict[str, Any], old: AssignerV1, rows: dict[str, np.ndarray]
) -> tuple[Assigner, Summary, TrainingRows]:
    """It had one level, and flagged no training row as an outlier."""
    labels, confidence, names = rows["labels"], rows["confidence"], description["names"]
    count, column = len(names), description["column"]
    encoder, kinds = old.encoder, {column: "text"} if column else {}
    if isinstance(encoder, TableEncoderV1):
        encoder, kinds = _table_encoder(encoder)
    unused = Residual(Projection(encoder.n_features, 1), weight=0.0)
    assigner = Assigner(encoder, old.scaler, old.ladder, _anchors(old), unused, count, count, 1)
    assigner.order.assign(old.order)
    assigner.numbers.assign(np.arange(count))
    assigner.groups.assign(np.arange(count)[:, None])

    sizes = np.bincount(labels + 1, minlength=count + 1)[1:]
    quality = np.bincount(labels + 1, confidence, count + 1)[1:] / sizes.clip(1)
    settings = description["settings"]
    summary = Summary(
        levels=[Level(names, [-1] * count, sizes.tolist(), quality.tolist(), [[] for _ in names])],
        answer_level=0,
        nearest=[-1] * count,
        retired=[],
        user_named=[],
        changes=[],
        features=description["features"],
        schema=[Column(name, kind, "feature") for name, kind in kinds.items()],
        n_columns=getattr(encoder, "n_in", len(kinds) if encoder.kind == "table" else 0),
        column_names=list(kinds) if encoder.kind == "table" else [],
        settings=PAPER_HANDLING | settings if settings["start"] == "random" else settings,
        trust=_trust(**description["trust"]),
        rounds=description["rounds"],
        notes=description["notes"],
    )
    training_rows = TrainingRows(labels, confidence, labels[:, None], np.zeros(len(labels), bool))
    return assigner, summary, training_rows


def _trust(separation: float, stability: float) -> Trust:
    """With the verdict that it was given then."""
    level = "clear" if separation >= 0.6 and stability >= 0.97 else "partial"
    level = "none" if separation < 0.12 or stability < 0.6 else level
    return Trust(separation, stability, (separation + stability) / 2, level)


def _table_encoder(old: TableEncoderV1) -> tuple[Encoder, dict[str, str]]:
    kinds = {name: "number" for name, *_ in old.numbers}
    kinds |= {name: "category" for name, _ in old.categories} | dict.fromkeys(old.texts, "text")
    numbers = None
    if old.numbers:
        scaler = NumberScaler([False] * len(old.numbers), soft_bounds=False)
        settings = [
            (0, mean, spread, -CLIPPED_AT, CLIPPED_AT, 1) for _, mean, spread in old.numbers
        ]
        scaler.settings.assign(np.transpose(settings))
        numbers = VectorEncoder(len(old.numbers), scaler=scaler)
    specs = [[name, "float32" if kind == "number" else "string"] for name, kind in kinds.items()]
    categories = [CategoryEncoder(folded(values)) for _, values in old.categories]
    text_weight = max(len(old.numbers) + len(categories), 1) ** 0.5
    return TableEncoder(specs, numbers, categories, list(old.text_encoders), text_weight), kinds


def _anchors(old: AssignerV1) -> Anchors:
    centres, count = old.belief.anchors.numpy(), old.ladder.sizes[-1]
    clusters = np.argmax(old.ladder.mean_probabilities(centres, old.order.value), axis=1)
    # Every cluster needs an anchor. A second copy of one changes no row's nearest distance.
    missing = np.setdiff1d(np.arange(count), clusters)
    copies = np.tile(np.arange(len(centres)), len(missing) + 1)
    clusters = np.r_[clusters, missing.repeat(len(centres))]
    anchors = Anchors(len(copies), centres.shape[1], count, n_near=1)
    anchors.centres.assign(centres[copies])
    anchors.support.assign(old.belief.support.numpy()[copies])
    anchors.cluster.assign(clusters)
    anchors.leaf.assign(clusters)
    anchors.reach.assign(old.belief.reach)
    # Its reach was made from the median and the 95th percentile of the rows' distances.
    halfway, floor = old.belief.reach.numpy()
    usual, far = np.log(np.maximum([halfway - 6 * floor, halfway - 3 * floor], 0) + floor)
    anchors.usual.assign(np.full(count, usual))
    anchors.spread.assign([max((far - usual) / 1.645, MIN_SPREAD)])
    return anchors
