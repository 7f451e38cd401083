"""Wilcoxon's and Kruskal and Wallis's tests for every gene, from one ranking."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc
from scipy.stats import rankdata

from fewgenes.models.estimator import Floats, Indices, group_means
from fewgenes.models.stages import advance

_BLOCK_VALUES = 2**15  # ranking makes many temporary arrays, which at this size stay in the cache


class RankTests(NamedTuple):
    z: Floats
    """Wilcoxon's rank-sum z for each class against the rest, of shape (n_classes, n_genes)."""
    statistics: Floats
    """The Kruskal-Wallis H of each gene; for two classes, z squared."""
    p_values: Floats


def rank_tests(values: Floats, codes: Indices) -> RankTests:
    """Large-sample tests, corrected for ties. A constant gene has z = 0 and p = 1."""
    n_samples = len(codes)
    sizes = np.bincount(codes)[:, None]
    blocks = np.array_split(values, values.size // _BLOCK_VALUES + 1, axis=1)
    for place, block in enumerate(blocks):
        advance(place / len(blocks))
        blocks[place] = rankdata(block.T.copy(), axis=1).T
    ranks = np.hstack(blocks) - (n_samples + 1) / 2
    spreads = ranks.std(axis=0, ddof=1)  # the ranks' own spread is the correction for ties
    shifts = group_means(ranks, codes) / np.where(spreads > 0, spreads, 1)
    statistics = (sizes * np.square(shifts)).sum(axis=0)
    z = shifts * np.sqrt(sizes * n_samples / (n_samples - sizes))
    return RankTests(z, statistics, chdtrc(len(sizes) - 1, statistics))
