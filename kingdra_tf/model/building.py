"""From trained members to a fitted model: its levels, anchors and measures of trust."""

from dataclasses import dataclass

import numpy as np

from kingdra_tf.arrays import sample_rows
from kingdra_tf.encoders.base import Encoder
from kingdra_tf.encoders.scaler import Scaler
from kingdra_tf.graph.levels import nest_levels
from kingdra_tf.graph.neighbours import Neighbourhood
from kingdra_tf.graph.partitions import fill_empty
from kingdra_tf.graph.repeats import distinct_rows
from kingdra_tf.graph.start import MAX_WIDTH, graph_width
from kingdra_tf.ladder.model import Ladder
from kingdra_tf.model.anchors import Anchors
from kingdra_tf.model.assigner import Assigner
from kingdra_tf.model.residual import Residual
from kingdra_tf.model.trust import Trust, group_quality, most_confused
from kingdra_tf.pseudo_labels.matching import align_members, support
from kingdra_tf.training.corrections import fill_empty_clusters
from kingdra_tf.training.preparation import Preparation
from kingdra_tf.training.rounds import Round

BELIEF_WITHOUT_STRUCTURE = 0.1
JUDGED_ROWS = 10_000  # Where training needed no graph, one is made of this many rows.
QUALITY_NEIGHBOURS = 10


@dataclass(frozen=True)
class BuiltModel:
    """Groups are numbered from 0 in no order, and the clusters as the members' outputs.

    Attributes:
        quality: For each level, by group.
        nearest: [clusters].
    """

    assigner: Assigner
    answer_level: int
    quality: list[np.ndarray]
    nearest: np.ndarray
    trust: Trust


def build_model(
    encoder: Encoder,
    scaler: Scaler | None,
    ladder: Ladder,
    vectors: np.ndarray,
    rows: np.ndarray,
    prepared: Preparation,
    rounds: list[Round],
    n_numbers_used: int,
) -> BuiltModel:
    """
    Args:
        vectors, rows: Those that `prepared` was made from, before and after the scaler.
        n_numbers_used: By earlier models.
    """
    n_clusters = len(prepared.numbers)
    order = align_members(rounds[-1].votes, n_clusters)
    if (prepared.settled >= 0).any() and prepared.starts is not None:
        order = np.tile(np.arange(n_clusters), (len(order), 1))  # Those rows fixed the numbering.
    near, row_of = prepared.near, prepared.row_of
    clusters = fill_empty_clusters(ladder, order, near.rows if near else rows)

    # The opinions from before the members shared any.
    opinions = rounds[0].votes if prepared.candidates is None else prepared.candidates.T
    if near is None:
        firsts = np.unique(clusters, return_index=True)[1]
        some = np.union1d(sample_rows(len(rows), JUDGED_ROWS), firsts)
        some = some[distinct_rows(rows[some])[0]]
        near = Neighbourhood.of(rows[some], MAX_WIDTH)
        vectors, rows, row_of = vectors[some], near.rows, np.arange(len(some))
        clusters, opinions = clusters[some], opinions[some]
    clusters = fill_empty(clusters, near.rows, n_clusters)
    backing = support(clusters, opinions, n_clusters)
    graph = near.wide_graph(min(graph_width(len(clusters), n_clusters), QUALITY_NEIGHBOURS))
    trust = Trust.measure(near, clusters, opinions, float(backing.mean()))
    levels, answer_level = nest_levels(graph, clusters, prepared.other_levels, near.rows)

    ceiling = BELIEF_WITHOUT_STRUCTURE if trust.level == "none" else 1.0
    residual = Residual.fit(vectors, rows)
    errors = residual.apply(vectors)
    anchors = Anchors.fit(
        rows, errors, row_of, clusters, levels[-1], ceiling * backing, prepared.familiar
    )
    groups = levels[:, np.unique(levels[-1], return_index=True)[1]].T
    n_numbers = max(int(prepared.numbers.max()) + 1, n_numbers_used)
    assigner = Assigner(encoder, scaler, ladder, anchors, residual, n_numbers, *groups.shape)
    assigner.order.assign(order)
    assigner.numbers.assign(np.arange(n_clusters))
    assigner.groups.assign(groups)
    quality = [group_quality(near, labels, opinions) for labels in levels]
    return BuiltModel(
        assigner, answer_level, quality, most_confused(near.rows, graph, clusters), trust
    )
