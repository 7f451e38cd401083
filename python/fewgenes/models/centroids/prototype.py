"""Tumour prototypes: the centroids of each class's subgroups, in the space of eigengenes."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from fewgenes.common.checks import whole_number
from fewgenes.models.centroids.grouping import best_grouping, find_subgroups
from fewgenes.models.centroids.metric import gene_spreads
from fewgenes.models.centroids.ranks import rank_tests
from fewgenes.models.estimator import (
    Floats,
    Indices,
    ScoringClassifier,
    any_markers,
    group_means,
    project,
    stored_as,
    varying_genes,
)
from fewgenes.models.stages import advance, stage

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEWEST_ARRAY_GENES = 20  # the mean of fewer genes is more signal than array effect


@dataclass(eq=False, repr=False)
class PrototypeClassifier(ScoringClassifier):
    """Give a sample the class of the nearest subgroup centroid, on eigengenes of rank-test markers.

    X holds log values. The numbers of gene groups and of subgroups minimise the CS measure.

    Parameters
    ----------
    markers_per_class : int
        Take so many of the genes that rank highest in each class.
    groups_per_class : (fewest, most)
        The range in which the number of gene groups is sought, for each class in the data.
    min_subgroup_size : int
    array_effect : bool
        Remove each sample's mean over all genes. A sample then needs all of them, not only the markers.
        With fewer than 20 genes nothing is removed.
    random_state : int
        Seeds the test that keeps a class whole.

    Attributes
    ----------
    markers_ : ndarray of shape (n_markers,)
        The markers' columns, in order.
    class_markers_ : list of ndarrays
        Each class's markers, best first.
    array_genes_ : ndarray
        The columns whose mean is the array effect.
    statistics_, p_values_ : ndarrays of shape (n_markers,)
        Kruskal-Wallis's test, which for two classes is Wilcoxon's; not corrected for the choice of markers.
    gene_effects_, spreads_, gene_groups_, loadings_ : ndarrays of shape (n_markers,)
        A group's eigengene is its markers' sum of `loadings_ * (value - array effect - gene_effects_) / spreads_`.
    class_effects_ : ndarray of shape (n_classes, n_markers)
        The ANOVA's gene-by-class effects: tumour-specific expression.
    eigengenes_ : ndarray of shape (n_samples, n_groups)
    subgroups_ : ndarray of shape (n_samples,)
        The training samples' eigengenes, and their rows of `prototypes_`.
    prototypes_ : ndarray of shape (n_subgroups, n_groups)
    prototype_classes_ : ndarray of shape (n_subgroups,)
    """

    stored = (
        stored_as("n_features_in", "classes", "genes", "markers", "class_markers", "array_genes")
        | stored_as("statistics", "p_values", "gene_effects", "class_effects", "spreads", "gene_groups", "loadings")
        | stored_as("prototypes", "prototype_classes")
    )
    per_sample = stored_as("eigengenes", "subgroups")

    markers_per_class: int = 40
    _: KW_ONLY
    groups_per_class: Sequence[int] = (2, 8)
    min_subgroup_size: int = 5
    array_effect: bool = True
    random_state: int | None = 0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._check_parameters()
        values, codes = self._labelled_rows(X, y)
        varying = varying_genes(values)
        self.array_genes_ = varying if self.array_effect and len(varying) >= _FEWEST_ARRAY_GENES else varying[:0]
        levelled = values - self._array_effects(values)
        with stage(0, 0.6):
            self._choose_markers(levelled, codes, _informative(values, levelled))

        markers = levelled[:, self.markers_]
        self.gene_effects_ = markers.mean(axis=0)
        self.class_effects_ = group_means(markers, codes) - self.gene_effects_
        self.spreads_ = gene_spreads(markers, codes)
        self._group_markers((markers - self.gene_effects_) / self.spreads_)
        self.eigengenes_ = self._eigengenes(values)
        with stage(0.8, 1):
            self._split_classes(codes)
        return self

    def eigengenes(self, X: ArrayLike) -> Floats:
        """Each sample's value on each gene group's eigengene."""
        return self._eigengenes(self._new_rows(X))

    def decision_function(self, X: ArrayLike) -> Floats:
        """How much nearer each class's prototype is than any other class's, in squared distance.

        With two classes, one column: that of the second.
        """
        distances = cdist(self.eigengenes(X), self.prototypes_, "sqeuclidean")
        squares = np.column_stack([distances[:, self.prototype_classes_ == name].min(axis=1) for name in self.classes_])
        nearest, second = np.sort(squares, axis=1)[:, :2].T[..., None]
        leads = np.where(squares == nearest, second, nearest) - squares
        return leads[:, 1] if len(self.classes_) == 2 else leads

    def marker_table(self) -> pd.DataFrame:
        """Each class's markers, best first: `gene`, `class`, `effect`, `statistic`, `p_value`, `group`, `loading`."""
        check_is_fitted(self)
        places = [np.searchsorted(self.markers_, markers) for markers in self.class_markers_]
        rows = np.concatenate(places)
        return self._marker_table(
            self.class_markers_,
            effect=np.concatenate([effects[own] for effects, own in zip(self.class_effects_, places, strict=True)]),
            statistic=self.statistics_[rows],
            p_value=self.p_values_[rows],
            group=self.gene_groups_[rows],
            loading=self.loadings_[rows],
        )

    def plot_eigengenes(self) -> "Figure":
        """A heat map of the training samples' eigengenes, by subgroup."""
        from fewgenes.report.markers import plot_eigengenes

        self._check_knows_samples()
        return plot_eigengenes(self)

    def _check_parameters(self) -> None:
        whole_number(self.markers_per_class, "markers_per_class", 1)
        whole_number(self.min_subgroup_size, "min_subgroup_size", 2)
        if np.shape(self.groups_per_class) != (2,):
            raise ValueError(f"groups_per_class is a range such as (2, 8), not {self.groups_per_class!r}.")
        fewest, most = self.groups_per_class
        whole_number(fewest, "The start of groups_per_class", 1)
        whole_number(most, "The end of groups_per_class", fewest)

    def _array_effects(self, values: Floats) -> Floats:
        """The ANOVA's array effect, but for a constant. Class effects sum to zero over genes, so it needs no label."""
        return values.take(self.array_genes_, axis=1).sum(axis=1, keepdims=True) / max(len(self.array_genes_), 1)

    def _choose_markers(self, levelled: Floats, codes: Indices, genes: Indices) -> None:
        candidates = levelled.take(genes, axis=1)
        tests = rank_tests(candidates, codes)
        # In a small study many genes separate a class perfectly and tie on rank; the larger effect then wins.
        effects = group_means(candidates, codes) - candidates.mean(axis=0)
        orders = np.lexsort((-effects, -tests.z.round(9)))[:, : self.markers_per_class]
        self.class_markers_ = [genes[order[z[order] > 0]] for order, z in zip(orders, tests.z, strict=True)]
        self.markers_ = any_markers(self.class_markers_)
        chosen = np.searchsorted(genes, self.markers_)
        self.statistics_, self.p_values_ = tests.statistics[chosen], tests.p_values[chosen]

    def _group_markers(self, markers: Floats) -> None:
        fewest, most = (count * len(self.classes_) for count in self.groups_per_class)
        # Between columns of unit length, squared distance is twice (1 - correlation).
        profiles = np.ascontiguousarray((markers / np.linalg.norm(markers, axis=0)).T)
        self.gene_groups_ = best_grouping(profiles, range(fewest, most + 1))
        self.loadings_ = np.empty(len(profiles))
        for group in range(self.gene_groups_.max() + 1):
            members = self.gene_groups_ == group
            axis = np.linalg.svd(markers[:, members], full_matrices=False).Vh[0]
            self.loadings_[members] = axis if axis.sum() >= 0 else -axis

    def _eigengenes(self, values: Floats) -> Floats:
        markers = (values[:, self.markers_] - self._array_effects(values) - self.gene_effects_) / self.spreads_
        members = np.arange(self.gene_groups_.max() + 1)[:, None] == self.gene_groups_
        return project(markers, members * self.loadings_)

    def _split_classes(self, codes: Indices) -> None:
        random = check_random_state(self.random_state)
        self.subgroups_ = np.empty(len(codes), dtype=np.intp)
        owners: list[int] = []
        for code in range(len(self.classes_)):
            advance(code / len(self.classes_))
            labels = find_subgroups(self.eigengenes_[codes == code], self.min_subgroup_size, random)
            self.subgroups_[codes == code] = len(owners) + labels
            owners += [code] * (labels.max() + 1)
        self.prototypes_ = group_means(self.eigengenes_, self.subgroups_)
        self.prototype_classes_ = self.classes_[owners]


def _informative(values: Floats, levelled: Floats) -> Indices:
    """Genes with variation of their own. One stuck at a floor would only mirror the array effect taken from it."""
    varies = (np.ptp(values, axis=0) > 0) & (np.ptp(levelled, axis=0) > 0)
    return np.flatnonzero(varies & (levelled.var(axis=0) <= 2 * values.var(axis=0)))
