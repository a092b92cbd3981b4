"""The projector's files and the example images."""

import numpy as np
import pandas as pd
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from kingdra_tf.data.column import Column
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.data.samples import Samples
from kingdra_tf.outputs.tensorboard import TensorBoardWriter
from tests.helpers import shapes
from tests.results_by_hand import assignment_of

NAMES = ["=first", "retired", "third"]


def test_the_projector_shows_texts_beside_vectors_and_leaves_out_blanks(tmp_path):
    samples = Samples(
        "vectors",
        np.zeros((3, 2)),
        ids=["a", "b", "c"],
        labels=np.array(["x", "y", None]),
        shown=pd.DataFrame({"body": ["two\tparts\n", "blank", " "]}),
        schema=(Column("body", "text", "description"),),
    )
    assignment = assignment_of(samples, [2, -1, 0])
    TensorBoardWriter(tmp_path, samples).finish(assignment, NAMES)
    lines = (tmp_path / "metadata.tsv").read_text().splitlines()
    assert lines == ["cluster\tsample\tlabel", "third\ttwo parts\tx", "'=first\tc\t"]
    assert np.allclose(np.loadtxt(tmp_path / "vectors.tsv"), assignment.vectors[[0, 2]], atol=1e-3)


def test_examples_are_of_the_clusters_in_use(tmp_path):
    samples = as_samples(shapes(4)[0])
    TensorBoardWriter(tmp_path, samples).finish(assignment_of(samples, [2, -1, 0, 0]), NAMES)
    tags = EventAccumulator(str(tmp_path)).Reload().Tags()["tensors"]
    assert sorted(tags) == ["examples/cluster_00", "examples/cluster_02"]
    assert "sprites.jpg" in (tmp_path / "projector_config.pbtxt").read_text()
