"""The methods that Kingdra is compared with, each with its library's defaults."""

import numpy as np
from scipy import sparse
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from kingdra_tf.graph.neighbours import Neighbourhood

WITH_K = ("k-means", "Ward", "Gaussian mixture", "UMAP + k-means", "UMAP + mixture")
WITHOUT_K = ("Leiden", "UMAP + HDBSCAN", "EVōC")
MAX_WIDTH, LAYOUT_WIDTH, NEIGHBOURS = 128, 10, 15
EVOC_MIN_WIDTH = 4
MIN_CLUSTER_SHARE = 0.005  # HDBSCAN's own minimum of 5 rows makes hundreds of clusters.


def peer_partitions(rows: np.ndarray, n_clusters: int, seed: int) -> dict[str, np.ndarray]:
    """By peer. Rows that one leaves out as noise are in a cluster of their own, -1."""
    import igraph
    from evoc import EVoC  # These take seconds to import, and are optional.
    from umap import UMAP

    if rows.shape[1] > MAX_WIDTH:
        rows = PCA(MAX_WIDTH, random_state=seed).fit_transform(rows)
    rows = np.ascontiguousarray(rows, np.float32)
    layout = UMAP(n_components=LAYOUT_WIDTH, min_dist=0.0).fit_transform(rows)
    edges = sparse.triu(Neighbourhood.of(rows, NEIGHBOURS).wide_graph(NEIGHBOURS))
    graph = igraph.Graph(len(rows), np.c_[edges.row, edges.col].tolist())
    leiden = graph.community_leiden("modularity", weights=edges.data.tolist()).membership

    def kmeans(rows: np.ndarray) -> np.ndarray:
        return KMeans(n_clusters, n_init=3, random_state=seed).fit_predict(rows)

    def mixture(rows: np.ndarray) -> np.ndarray:
        model = GaussianMixture(n_clusters, reg_covar=1e-3 * rows.var(), random_state=seed)
        return model.fit_predict(rows.astype(np.float64))

    padding = max(EVOC_MIN_WIDTH - rows.shape[1], 0)
    smallest = max(5, int(MIN_CLUSTER_SHARE * len(rows)))
    partitions = (
        *(kmeans(rows), AgglomerativeClustering(n_clusters).fit_predict(rows), mixture(rows)),
        *(kmeans(layout), mixture(layout), np.array(leiden)),
        HDBSCAN(smallest, min_samples=5, copy=True).fit_predict(layout),
        EVoC(random_state=seed).fit_predict(np.pad(rows, [(0, 0), (0, padding)])),
    )
    return dict(zip((*WITH_K, *WITHOUT_K), partitions, strict=True))
