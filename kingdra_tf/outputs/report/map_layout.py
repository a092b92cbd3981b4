"""A quick 2-D layout in which neighbours lie together.

A few thousand rows, the landmarks, follow UMAP's attraction and sampled repulsion, and the rest are
put beside them. t-SNE or UMAP themselves would take longer than the clustering that the map shows.
"""

import numpy as np

from kingdra_tf.arrays import chunks, sample_rows
from kingdra_tf.graph.neighbours import nearest
from kingdra_tf.graph.partitions import group_means

LANDMARKS, NEIGHBOURS, REPELLERS, TURNS = 2_000, 8, 6, 120
GUIDES = 3  # The median place of three landmarks never falls in the gap between two clumps.
SHAKE = 0.012  # Of the map's radius. Tight clumps are shaken apart, so each dot can be pointed at.


def map_positions(rows: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """[samples, 2], within 0 to 1."""
    n_samples, rng = len(rows), np.random.default_rng(0)
    if n_samples < 3:
        return np.linspace((0.3, 0.5), (0.7, 0.5), n_samples)
    numbers, firsts = np.unique(clusters, return_index=True)
    is_landmark = np.zeros(n_samples, bool)
    is_landmark[sample_rows(n_samples, LANDMARKS)] = is_landmark[firsts] = True
    places = np.empty((n_samples, 2))
    places[is_landmark] = _lay_out(rows[is_landmark], clusters[is_landmark], rng)
    for cluster in numbers:
        own = np.flatnonzero(clusters == cluster)
        guides = own[is_landmark[own]]
        for part in chunks(own[~is_landmark[own]]):
            closest = _closest(rows[part], rows[guides])
            places[part] = np.median(places[guides[closest]], axis=1)
    places += SHAKE * np.abs(places).max() * rng.normal(size=places.shape)
    places -= places.min(axis=0)
    return places / places.max(axis=0).clip(1e-9)


def _lay_out(rows: np.ndarray, clusters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    n_samples = len(rows)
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
    return np.stack([points.real, points.imag], axis=1)


def _closest(rows: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """[samples, GUIDES], or [samples, 1] if there are fewer landmarks than that."""
    nearness = rows @ landmarks.T - (landmarks**2).sum(axis=1) / 2
    found = []
    for _ in range(GUIDES if len(landmarks) >= GUIDES else 1):
        found.append(nearness.argmax(axis=1))
        nearness[np.arange(len(rows)), found[-1]] = -np.inf
    return np.stack(found, axis=1)
