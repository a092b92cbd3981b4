"""The clusters as a table: `Kingdra.clusters_`, and `clusters.csv`."""

import numpy as np
import pandas as pd

from kingdra_tf.model.results import Summary


def level_column(place: int) -> str:
    """What every table calls the level at that place in `Summary.levels`."""
    return f"level_{place + 1}"


def cluster_table(summary: Summary) -> pd.DataFrame:
    """A row for each cluster in use, with its group at each coarser level."""
    answer, clusters = summary.answer, summary.clusters
    columns: dict[str, list] = {
        "cluster": clusters,
        "name": [answer.names[cluster] for cluster in clusters],
        "size": [answer.sizes[cluster] for cluster in clusters],
        "quality": [round(answer.quality[cluster], 3) for cluster in clusters],
    }
    groups = clusters
    ancestors: dict[str, list] = {}
    for place in reversed(range(summary.answer_level)):
        # The added last entries are for -1, a group without a parent.
        groups = np.array([*summary.levels[place + 1].parents, -1])[groups].tolist()
        names = [*summary.levels[place].names, ""]
        column = level_column(place)
        ancestors = {column: groups, f"{column}_name": [names[g] for g in groups]} | ancestors
    traits = ["; ".join(answer.traits[cluster]) for cluster in clusters]
    return pd.DataFrame(columns | ancestors | {"description": traits})
