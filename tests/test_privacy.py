"""No training row can be read from a model's files."""

import io
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from scipy.spatial.distance import cdist

from tests.helpers import blobs, quick


def stored_arrays(model, folder):
    model.save(folder / "model")
    model.export(folder / "saved_model")
    found = list(np.load(folder / "model/training_rows.npz").values())
    with zipfile.ZipFile(folder / "model/networks.keras") as archive:
        weights = h5py.File(io.BytesIO(archive.read("model.weights.h5")))
    weights.visititems(lambda _, at: found.append(at[()]) if isinstance(at, h5py.Dataset) else None)
    reader = tf.train.load_checkpoint(str(folder / "saved_model/variables/variables"))
    found += map(reader.get_tensor, reader.get_variable_to_shape_map())
    return [np.atleast_2d(array) for array in found if np.asarray(array).dtype.kind == "f"]


@pytest.mark.parametrize("sizes", [[1, 1, 1], [4, 3, 1], [600, 380, 20]], ids=str)
def test_no_stored_array_holds_a_row(sizes, tmp_path):
    rows = blobs(sizes, width=7)[0]
    table, model, correction = pd.DataFrame(rows).add_prefix("x"), quick(3), {}
    if min(sizes) > 1:  # Makes a cluster of each row of the smallest.
        correction = {"previous": quick(3).fit(table), "edits": {"split": {2: min(sizes)}}}
    encoded = model.fit_assign(table, **correction).vectors
    assert min(model.summary_.answer.sizes) == 1
    sides = [side for array in stored_arrays(model, tmp_path) for side in (array, array.T)]
    stored = np.concatenate([side.reshape(-1, 7) for side in sides if side.shape[-1] == 7])
    assert cdist(model.assigner_.anchors.centres.numpy(), stored).min(axis=1).max() == 0
    for form in (rows, encoded, model.assigner_.scaler.apply(encoded)):
        to_other_row = np.sort(cdist(form, form), axis=1)[:, 1]
        assert (cdist(form, stored).min(axis=1) > 0.1 * to_other_row).all()
