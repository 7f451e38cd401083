"""Wang et al.'s two models: a map of the genes, markers from its best units, and fuzzy memberships."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from fewgenes.common.checks import whole_number
from fewgenes.models.centroids.fisher import best_scores, fisher_scores
from fewgenes.models.centroids.fuzzy import Fuzzifier, FuzzyCMeans, checked_fuzzifier, memberships
from fewgenes.models.centroids.metric import discount, gene_spreads, shared_variation
from fewgenes.models.centroids.som import SelfOrganizingMap
from fewgenes.models.estimator import (
    DenseEstimator,
    Floats,
    Indices,
    any_markers,
    group_means,
    stored_as,
    varying_genes,
)
from fewgenes.models.stages import stage

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_INNER_FOLDS = 5
_INNER_REPEATS = 1  # the inner folds only set the fuzzifier, and are resamples already
_FUZZIFIER_RANGE = (1.01, 2.0)


@dataclass(eq=False, repr=False)
class SomFcmClassifier(ClassifierMixin, DenseEstimator):
    """Classify by fuzzy membership, on markers drawn from a self-organising map of the genes.

    Parameters
    ----------
    units : list of ints, optional
        Model one: the map's units to draw markers from, numbered as on `plot_planes`. The map does not depend
        on this, so fit once without, look, and fit again on the same data. By default PFLD picks them: model two.
    shape : (rows, columns), optional
        The map's shape; by default the stress search chooses it.
    units_per_class : int
        Model two takes so many units for each class (the paper's beta)...
    min_candidates : int
        ...and more, until they hold so many genes.
    percentile : float
        A class's markers are the genes of its units at or above this percentile of their scores...
    min_markers : int
        ...or the best so many, if that is more. Only genes that are higher in the class count.
    fuzzifier : float above 1, or "auto"
        Sets how sharp the memberships are, and changes no prediction. "auto" fits it to held-out training samples.
    n_repeats : int
        Resamples behind each PFLD score.
    random_state : int

    Attributes
    ----------
    markers_ : ndarray
        The columns that predictions use.
    class_markers_, class_units_ : lists of ndarrays
        Each class's markers, best first, and the units they were drawn from.
    candidate_scores_ : list of ndarrays
        The scores of all genes in each class's units, best first; the markers' scores lead.
    som_ : SelfOrganizingMap
    gene_units_ : ndarray of shape (n_genes,)
        Each gene's unit; -1 for a constant gene, which is left off the map.
    unit_scores_, mean_planes_, weighted_planes_ : ndarrays of shape (n_classes, n_units)
    fuzzifier_ : float
    memberships_ : ndarray of shape (n_samples, n_classes)
        Those of the training samples, whose classes are `classes_[sample_classes_]`.

    References
    ----------
    Wang, Bø, Jonassen, Myklebost and Hovig (2003), BMC Bioinformatics 4:60.
    """

    stored = (
        stored_as("n_features_in", "classes", "genes", "markers", "class_markers", "candidate_scores")
        | stored_as("som", "gene_units", "class_units", "unit_scores", "mean_planes", "weighted_planes")
        | stored_as("spreads", "axes", "centres", "fuzzifier")
    )
    per_sample = stored_as("memberships", "sample_classes")

    units: Sequence[int] | None = None
    _: KW_ONLY
    shape: Sequence[int] | None = None
    units_per_class: int = 4
    min_candidates: int = 500
    percentile: float = 90.0
    min_markers: int = 20
    fuzzifier: Fuzzifier = "auto"
    n_repeats: int = 100
    random_state: int | None = 0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        for name in ["units_per_class", "min_candidates", "min_markers"]:
            whole_number(getattr(self, name), name, 1)
        fuzzifier = checked_fuzzifier(self.fuzzifier)
        values, codes = self._labelled_rows(X, y)
        with stage(0, 0.5):
            planes = self._map_genes(values)
        self._average_planes(planes, codes)

        with stage(0.5, 0.55):
            self.unit_scores_, self.class_units_ = self._choose_units(planes, codes, self.n_repeats)
        with stage(0.55, 0.75):
            self.class_markers_, self.candidate_scores_ = self._choose_markers(
                values, codes, self.class_units_, self.n_repeats
            )
        self.markers_ = any_markers(self.class_markers_)
        rule = _Rule.learn(values[:, self.markers_], codes)
        self.spreads_, self.axes_, self.centres_ = rule.spreads, rule.axes, rule.centres
        with stage(0.75, 1):
            self.fuzzifier_ = fuzzifier or _best_fuzzifier(*self._held_out_distances(values, planes, codes))
        self.sample_classes_ = codes
        self.memberships_ = memberships(self._squared_distances(values), self.fuzzifier_)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each sample's membership in each class."""
        return memberships(self._squared_distances(self._new_rows(X)), self.fuzzifier_)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class in which each sample's membership is highest."""
        nearest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[nearest]

    def marker_table(self) -> pd.DataFrame:
        """Each class's markers, best first: `gene`, `class`, PFLD `score` and `unit`."""
        check_is_fitted(self)
        scores = [s[: len(markers)] for s, markers in zip(self.candidate_scores_, self.class_markers_, strict=True)]
        units = self.gene_units_[np.concatenate(self.class_markers_)]
        return self._marker_table(self.class_markers_, score=np.concatenate(scores), unit=units)

    def plot_planes(self, kind: Literal["weighted", "mean"] = "weighted") -> "Figure":
        """Each class's component plane, with the unit numbers that `units` takes."""
        from fewgenes.report.maps import plot_planes

        return plot_planes(self, kind)

    def plot_scores(self) -> "Figure":
        """The distribution of each class's scores, with its cut."""
        from fewgenes.report.markers import plot_scores

        return plot_scores(self)

    def plot_memberships(self, X: ArrayLike | None = None, y: ArrayLike | None = None) -> "Figure":
        """The memberships of new samples, grouped by `y` if it is given; by default, of the training samples."""
        from fewgenes.report.markers import plot_memberships

        if X is None:
            self._check_knows_samples()
        return plot_memberships(self, X, y)

    def _squared_distances(self, values: Floats) -> Floats:
        return _Rule(self.spreads_, self.axes_, self.centres_).squared_distances(values[:, self.markers_])

    def _map_genes(self, values: Floats) -> Floats:
        """Fit the map, and return each sample's component plane as a row."""
        varying = varying_genes(values)
        genes = values.T[varying]
        genes -= genes.mean(axis=1, keepdims=True)
        self.som_ = SelfOrganizingMap(self.shape, random_state=self.random_state).fit(genes)
        self.gene_units_ = np.full(values.shape[1], -1)
        self.gene_units_[varying] = self.som_.labels_
        return self.som_.weights_.T

    def _average_planes(self, planes: Floats, codes: Indices) -> None:
        self.mean_planes_ = group_means(planes, codes)
        clusters = FuzzyCMeans(len(self.classes_), init=self.mean_planes_).fit(planes)
        # A class with no membership at all in its own cluster falls back on equal weights.
        own = np.maximum(clusters.memberships_[np.arange(len(codes)), codes], 1e-100)[:, None]
        self.weighted_planes_ = group_means(own * planes, codes) / group_means(own, codes)

    def _choose_units(self, planes: Floats, codes: Indices, n_repeats: int) -> tuple[Floats, list[Indices]]:
        scores = fisher_scores(planes, codes, "up", n_repeats, self.random_state)
        sizes = np.bincount(self.som_.labels_, minlength=planes.shape[1])
        if self.units is not None:
            return scores, [_checked_units(self.units, sizes)] * len(scores)
        chosen = []
        for order in np.argsort(-scores, axis=1, kind="stable"):
            occupied = order[sizes[order] > 0]
            enough = int(np.searchsorted(sizes[occupied].cumsum(), self.min_candidates)) + 1
            chosen.append(occupied[: max(self.units_per_class, enough)])
        return scores, chosen

    def _choose_markers(
        self, values: Floats, codes: Indices, class_units: list[Indices], n_repeats: int
    ) -> tuple[list[Indices], list[Floats]]:
        pool = np.flatnonzero(np.isin(self.gene_units_, np.concatenate(class_units)))
        pool_scores = fisher_scores(values.take(pool, axis=1), codes, "up", n_repeats, self.random_state)
        markers, candidate_scores = [], []
        for units, scores in zip(class_units, pool_scores, strict=True):
            own = np.isin(self.gene_units_[pool], units)
            markers.append(pool[own][best_scores(scores[own], self.percentile, self.min_markers)])
            candidate_scores.append(-np.sort(-scores[own]))
        return markers, candidate_scores

    def _held_out_distances(self, values: Floats, planes: Floats, codes: Indices) -> tuple[Floats, Indices]:
        """Distances of samples that had no part in choosing the markers, which flatter those that did."""
        folds = _inner_folds(codes, check_random_state(self.random_state))
        squares = np.ones((len(codes), len(self.classes_)))
        for fold in range(folds.max() + 1):
            train, test = folds != fold, folds == fold
            with stage(fold / _INNER_FOLDS, (fold + 1) / _INNER_FOLDS):
                _, class_units = self._choose_units(planes[train], codes[train], _INNER_REPEATS)
                class_markers, _ = self._choose_markers(values[train], codes[train], class_units, _INNER_REPEATS)
            markers = values[:, np.unique(np.concatenate(class_markers))]
            if markers.size:
                squares[test] = _Rule.learn(markers[train], codes[train]).squared_distances(markers[test])
        return squares[folds >= 0], codes[folds >= 0]


@dataclass(frozen=True)
class _Rule:
    """Each class's centre on the markers, and the distance to it."""

    spreads: Floats
    axes: Floats
    centres: Floats

    @classmethod
    def learn(cls, markers: Floats, codes: Indices) -> Self:
        spreads = gene_spreads(markers, codes)
        return cls(spreads, shared_variation(markers / spreads, codes), group_means(markers, codes))

    def squared_distances(self, markers: Floats) -> Floats:
        samples, centres = (discount(rows / self.spreads, self.axes) for rows in (markers, self.centres))
        return cdist(samples, centres, "sqeuclidean")


def _checked_units(units: Sequence[int], sizes: Indices) -> Indices:
    picked = np.unique(units)
    if picked.dtype.kind not in "iu" or picked[0] < 0 or picked[-1] >= len(sizes):
        raise ValueError(f"units must be numbers from the map's planes, 0 to {len(sizes) - 1}, not {units!r}.")
    if not sizes[picked].any():
        raise ValueError(f"The units {picked.tolist()} hold no genes; pick others.")
    return picked


def _inner_folds(codes: Indices, random: np.random.RandomState) -> Indices:
    """Deal each class across the folds; the only sample of a class gets -1, and is never held out."""
    order = np.lexsort((random.random_sample(len(codes)), codes))
    dealt = order[np.bincount(codes)[codes[order]] > 1]
    folds = np.full(len(codes), -1)
    folds[dealt] = np.arange(len(dealt)) % _INNER_FOLDS
    return folds


def _best_fuzzifier(squares: Floats, codes: Indices) -> float:
    """The fuzzifier whose memberships best foretell the classes, by log loss."""
    n_samples, n_classes = squares.shape
    # One imagined sample of each class keeps a small study without errors from claiming certainty.
    targets = (np.eye(n_classes)[codes] * n_samples + 1 / (n_classes - 1)) / (n_samples + n_classes)

    def loss(exponent: float) -> float:
        return -(targets * np.log(memberships(squares, 1 + 1 / exponent) + 1e-300)).sum()

    bounds = sorted(1 / (fuzzifier - 1) for fuzzifier in _FUZZIFIER_RANGE)
    return float(1 + 1 / minimize_scalar(loss, bounds=bounds, options={"xatol": 0.01}).x)
