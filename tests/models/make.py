"""Adds the folder for a new format version: python -m tests.models.make"""

import os
import tempfile
from dataclasses import replace

import keras_hub
import numpy as np
import pandas as pd
from scipy import sparse

from kingdra_tf import Kingdra, Recipe, recipes
from kingdra_tf.model.folder import FORMAT_VERSION
from kingdra_tf.runtime import hardware
from tests.helpers import TOPICS, blobs, shapes, texts
from tests.models import FOLDER, inputs_of
from tests.odd_inputs import SUBJECTS

TINY = Recipe(members=2, rounds=1, widths=(8,))


def save_untrained_encoders():
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *" ".join(TOPICS).split()]
    keras_hub.models.BertTokenizer(words, lowercase=True).save_to_preset("tiny-bert")
    keras_hub.models.BertBackbone(len(words), 1, 1, 8, 8, max_sequence_length=256).save_to_preset(
        "tiny-bert"
    )
    keras_hub.models.DINOV2Backbone(14, 1, 4, 1, 4).save_to_preset("tiny-dinov2")


def cases():
    rng, images = np.random.default_rng(0), shapes(18)[0]
    counts = rng.poisson(np.kron(np.eye(3), np.ones((8, 40))) + 0.05).astype(np.uint8)
    documents, labels = texts(120)
    documents = [f"{d}. Sent from the desk of the team that never sleeps at all" for d in documents]
    table = pd.DataFrame(
        {"size": labels + rng.random(120), "town": np.array(list("abb"))[labels], "note": documents}
    )
    mixed = pd.DataFrame(
        {"text": [f"{text} {n}" for n in range(12) for pair in SUBJECTS.values() for text in pair]}
    )
    paper = recipes.resolve("paper-stl10", {"members": 2, "rounds": 1, "widths": (6, 4)})
    return {
        "counts": (TINY, sparse.csr_array(counts), counts[::4]),
        "table": (replace(TINY, encoder="tiny-bert"), table, table[:6]),
        "languages": (replace(TINY, encoder="tiny-bert"), mixed, mixed[:6]),
        "grey": (TINY, images, images[:6]),
        "photos": (replace(TINY, encoder="tiny-dinov2"), images, images[:6]),
        "paper": (replace(paper, encoder="pixels"), images[:, ::4, ::4], images[:6]),
    }


def fitted_models():
    """Each case's name, model and inputs."""
    for name, (recipe, data, inputs) in cases().items():
        # The untrained encoder finds two groups there. A third would leave answers to rounding.
        yield name, Kingdra(2 if name == "languages" else 3, recipe=recipe).fit(data), inputs
    rows = blobs([30] * 6, width=5)[0]
    first = Kingdra("auto", recipe=TINY).fit(rows)
    edits = {"merge": [[0, 1]], "rename": {0: "Merged"}}
    yield "corrected", Kingdra(recipe=TINY).fit(rows, previous=first, edits=edits), rows[:12]


if __name__ == "__main__":
    hardware.has_bfloat16 = lambda: False  # The answers must hold on any machine.
    version = FOLDER / f"v{FORMAT_VERSION}"
    version.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["KINGDRA_CACHE_DIR"] = scratch
        save_untrained_encoders()
        for name, model, inputs in fitted_models():
            case = version / name
            model.save(case / "model")
            if isinstance(inputs, pd.DataFrame):
                inputs.to_csv(case / "inputs.csv", index=False)
            else:
                np.save(case / "inputs.npy", inputs)
            np.savetxt(case / "probabilities.txt", model.predict_proba(inputs_of(case)), "%.6f")
            found = model.assign(inputs_of(case))
            np.savetxt(case / "levels.txt", found.levels, "%d")
            np.savetxt(case / "scores.txt", found.typicality, "%.4f")
