"""How often a cluster's name says what is in it.

Each set's rows are fitted at the true number of clusters. A name counts as right if, of all the
classes' names, that of the cluster's commonest class is the nearest to it by MiniLM.

python -m experiments.names --data=data --sets=banking77,clinc150 --seeds=0,1,2
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from experiments import data_sets, records
from kingdra_tf import Kingdra
from kingdra_tf.data.inputs import Columns, read_input
from kingdra_tf.data.samples import Samples
from kingdra_tf.encoders.sentences import Sentences

FITTED_ROWS = 4_500


def name_accuracy(
    names: Sequence[str], clusters: np.ndarray, labels: np.ndarray, sentences: Sentences
) -> float:
    classes, class_of = np.unique(labels, return_inverse=True)
    used = np.unique(clusters[clusters >= 0])
    commonest = [np.bincount(class_of[clusters == cluster]).argmax() for cluster in used]
    ours = sentences.encode([names[cluster] for cluster in used])
    theirs = sentences.encode([name.replace("_", " ") for name in classes])
    return float(np.mean((ours @ theirs.T).argmax(axis=1) == commonest))


def _load(name: str, folder: Path) -> Samples:
    """From `NAME.jsonl.gz` anywhere in the folder, with fields `text` and `label`."""
    path = min(folder.rglob(f"{name}.jsonl.gz"), default=folder / f"{name}.jsonl.gz")
    samples = data_sets.shuffled(read_input(path, Columns(text="text", label="label")))
    return samples.take(range(min(FITTED_ROWS, len(samples))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--sets", default="banking77,clinc150")
    parser.add_argument("--seeds", default="0,1,2")
    flags = parser.parse_args()
    sentences = Sentences.from_preset("minilm")
    for name in flags.sets.split(","):
        samples = _load(name, flags.data)
        assert samples.labels is not None
        for seed in map(int, flags.seeds.split(",")):
            model = Kingdra(len(set(samples.labels)), random_state=seed).fit(samples)
            right = name_accuracy(model.summary_.names, model.labels_, samples.labels, sentences)
            records.store("names", f"{name} {seed}", {"accuracy": right})


if __name__ == "__main__":
    main()
