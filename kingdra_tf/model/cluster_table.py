"""The clusters as a table: `Kingdra.clusters_`, and `clusters.csv`."""

import pandas as pd

from kingdra_tf.model.results import Summary


def cluster_table(summary: Summary) -> pd.DataFrame:
    answer = summary.answer
    table = pd.DataFrame({"name": answer.names, "size": answer.sizes, "quality": answer.quality})
    return table.iloc[summary.clusters].reset_index(names="cluster")
