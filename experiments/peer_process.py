"""A peer as a whole process: UMAP to 10 dimensions and then a Gaussian mixture, or EVoC.

python experiments/peer_process.py umap|evoc ROWS.npy K CLUSTERS.npy
"""

import sys

import numpy as np


def umap(rows: np.ndarray, n_clusters: int) -> np.ndarray:
    from sklearn.mixture import GaussianMixture
    from umap import UMAP

    reduced = UMAP(n_components=10, min_dist=0.0).fit_transform(rows)
    return GaussianMixture(n_clusters, random_state=0).fit_predict(reduced)


def evoc(rows: np.ndarray, _: int) -> np.ndarray:
    """It chooses the number of clusters itself."""
    from evoc import EVoC

    return EVoC().fit_predict(rows)


if __name__ == "__main__":
    peer, source, count, destination = sys.argv[1:]
    rows = np.load(source)
    rows = rows.reshape(len(rows), -1).astype(np.float32)
    np.save(destination, {"umap": umap, "evoc": evoc}[peer](rows, int(count)))
