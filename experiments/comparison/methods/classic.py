"""K-means and agglomerative clustering, from scikit-learn."""

from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import pairwise_distances_argmin

from experiments.comparison.method import Method, Outcome, Task, scaled
from kingdra_tf.arrays import sample_rows


def kmeans(task: Task, starts: int) -> Outcome:
    model = KMeans(task.n_clusters, n_init=starts, random_state=task.seed)
    return Outcome(model.fit_predict(task.rows))


def agglomerative(task: Task, sample: int) -> Outcome:
    """Ward's linkage is quadratic, so it runs on a sample; other rows follow their nearest."""
    rows = task.rows[sample_rows(len(task.rows), sample, task.seed)]
    clusters = AgglomerativeClustering(task.n_clusters).fit_predict(rows)
    return Outcome(clusters[pairwise_distances_argmin(task.rows, rows)])


METHODS = [
    Method("kmeans", "K-means", lambda _, budget: {"starts": scaled(10, budget)}, kmeans),
    Method(
        "ac", "AC", lambda _, budget: {"sample": max(500, scaled(20_000, budget))}, agglomerative
    ),
]
