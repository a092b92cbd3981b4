"""The peer as a whole process: UMAP to 10 dimensions, then a Gaussian mixture.

python experiments/peer_process.py ROWS.npy K CLUSTERS.npy
"""

import sys

import numpy as np
from sklearn.mixture import GaussianMixture
from umap import UMAP

if __name__ == "__main__":
    rows = np.load(sys.argv[1])
    rows = rows.reshape(len(rows), -1).astype(np.float32)
    reduced = UMAP(n_components=10, min_dist=0.0).fit_transform(rows)
    np.save(sys.argv[3], GaussianMixture(int(sys.argv[2]), random_state=0).fit_predict(reduced))
