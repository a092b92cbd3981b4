"""A quick 2-D layout of a few thousand rows, in which neighbours lie together.

It follows UMAP's attraction and sampled repulsion. t-SNE or UMAP themselves would take longer
than the clustering that the map illustrates.
"""

import numpy as np

from kingdra_tf.graph.neighbours import nearest
from kingdra_tf.graph.partitions import group_means

NEIGHBOURS, REPELLERS, TURNS = 8, 6, 120


def map_positions(rows: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """[samples, 2], within 0 to 1."""
    n_samples, rng = len(rows), np.random.default_rng(0)
    if n_samples < 3:
        return np.linspace((0.3, 0.5), (0.7, 0.5), n_samples)
    # Points are complex numbers. Starting near their cluster's centre saves most of the turns.
    start = 0.8 * group_means(rows, clusters)[clusters] + 0.2 * rows
    start = np.pad(start - start.mean(axis=0), ((0, 0), (0, 1)))
    axes = np.linalg.eigh(start.T @ start)[1][:, -2:]
    points = ((start @ axes) @ np.array([1j, 1])).astype(np.complex64)
    points *= 6 / (np.abs(points).mean() + 1e-9)
    points += 0.01 * np.exp(2j * np.pi * rng.random(n_samples))
    neighbours = nearest(rows, min(NEIGHBOURS, max(n_samples // 5, 1)))[0]
    for pace in np.linspace(0.6, 0.02, TURNS, dtype=np.float32):
        toward = points[neighbours] - points[:, None]
        away = points[:, None] - points[rng.integers(n_samples, size=(n_samples, REPELLERS))]
        near, far = np.abs(toward) ** 2, np.abs(away) ** 2
        pull, push = toward / (1 + near), away / ((0.1 + far) * (1 + 0.3 * far))
        points += pace * (2 * pull.mean(axis=1) + 3 * push.mean(axis=1))
    # Tight clumps are shaken apart, so that each dot can be pointed at.
    points += 0.012 * np.abs(points).max() * (rng.normal(size=(n_samples, 2)) @ np.array([1, 1j]))
    places = np.stack([points.real, points.imag], axis=1)
    places -= places.min(axis=0)
    return places / places.max(axis=0).clip(1e-9)
