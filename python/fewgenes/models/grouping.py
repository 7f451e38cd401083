"""Ward's clustering, cut where the CS measure of Chou, Su and Lai is least."""

from collections.abc import Iterable

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist, squareform

from fewgenes.models.inputs import Floats, Indices, group_means

_MOST_SUBGROUPS = 5
_NULL_DRAWS = 19  # beating them all is a test at the 5% level
_MOST_CLUSTERED = 500  # Ward's method is quadratic; further samples join the nearest subgroup


def cs_measure(points: Floats, labels: Indices, distances: Floats) -> float:
    """The clusters' widths over the gaps between their centroids; `distances` are those between all points."""
    farthest = distances.max(axis=1, where=labels[:, None] == labels, initial=0)
    widths = np.bincount(labels, farthest) / np.bincount(labels)
    gaps = squareform(pdist(group_means(points, labels)))
    np.fill_diagonal(gaps, np.inf)
    apart = gaps.min(axis=1).sum()
    return float(widths.sum() / apart) if 0 < apart < np.inf else np.inf


def best_grouping(points: Floats, counts: Iterable[int], min_size: int = 1) -> tuple[Indices, float]:
    """The labels with the least CS among these numbers of clusters, and that CS; one cluster if none will do."""
    best, least = np.zeros(len(points), dtype=np.intp), np.inf
    if len(points) < 2 * min_size:
        return best, least
    condensed = pdist(points)
    tree, distances = linkage(condensed, "ward"), squareform(condensed)
    for count in counts:
        labels = _absorb_small(points, fcluster(tree, count, "maxclust").astype(np.intp) - 1, min_size)
        measure = cs_measure(points, labels, distances)
        if measure < least:
            best, least = labels, measure
    return best, least


def find_subgroups(points: Floats, min_size: int, random: np.random.RandomState) -> Indices:
    """Subgroups of one class, which stays whole unless they are tighter than any in a Gaussian cloud of its shape."""
    chosen = np.sort(random.permutation(len(points))[:_MOST_CLUSTERED])
    clustered = points[chosen]
    counts = range(2, min(_MOST_SUBGROUPS, len(clustered) // min_size) + 1)
    labels, measure = best_grouping(clustered, counts, min_size)
    spreads = np.linalg.svd(clustered - clustered.mean(axis=0), compute_uv=False)
    clouds = (random.standard_normal((len(clustered), len(spreads))) * spreads for _ in range(_NULL_DRAWS))
    if any(best_grouping(cloud, counts, min_size)[1] <= measure for cloud in clouds):
        return np.zeros(len(points), dtype=np.intp)
    everyone = cdist(points, group_means(clustered, labels)).argmin(axis=1)
    everyone[chosen] = labels
    return everyone


def _absorb_small(points: Floats, labels: Indices, min_size: int) -> Indices:
    """Hand the points of too small a cluster to the nearest other, so that one outlier hides no subgroup."""
    large = np.bincount(labels) >= min_size
    if large.all():
        return labels
    if not large.any():
        return np.zeros_like(labels)
    nearest = cdist(points, group_means(points, labels)[large]).argmin(axis=1)
    return np.where(large[labels], large.cumsum()[labels] - 1, nearest)
