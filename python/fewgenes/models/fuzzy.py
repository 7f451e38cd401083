"""Fuzzy c-means clustering."""

from numbers import Real
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import ClusterMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.utils import Tags, check_array

from fewgenes.models.inputs import DenseEstimator, Floats, Indices, check_count

Fuzzifier = float | Literal["auto"]
_TINY = np.finfo(np.float64).tiny


class FuzzyCMeans(ClusterMixin, DenseEstimator):
    """Cluster the rows of a matrix, giving each a degree of membership in every cluster.

    Parameters
    ----------
    n_clusters : int
    fuzzifier : float above 1, or "auto"
        Near 1 the clusters are crisp. The customary 2 pulls all centres onto the mean in many dimensions,
        so "auto" chooses a value from the data that keeps them apart.
    init : array of shape (n_clusters, n_columns), optional
        The starting centres; by default k-means++ chooses them.
    max_iter : int
    tol : float
        Stop when no membership changes by this much.
    random_state : int
        Seeds the starting centres.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_columns)
    memberships_ : ndarray of shape (n_rows, n_clusters)
    labels_ : ndarray of shape (n_rows,)
    fuzzifier_ : float
    n_iter_ : int
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        fuzzifier: Fuzzifier = "auto",
        init: ArrayLike | None = None,
        max_iter: int = 300,
        tol: float = 1e-6,
        random_state: int | None = 0,
    ):
        self.n_clusters = n_clusters
        self.fuzzifier = fuzzifier
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False  # scikit-learn's checks allow sparse input to predict_proba only in a classifier
        return tags

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        check_count("n_clusters", self.n_clusters)
        check_count("max_iter", self.max_iter)
        rows = self._training_rows(X)
        if len(rows) < self.n_clusters:
            raise ValueError(f"{len(rows)} sample(s) cannot form {self.n_clusters} clusters; ask for fewer.")
        mean = rows.mean(axis=0)
        rows = rows - mean  # distances come from dot products, which lose digits far from the origin
        lengths = np.einsum("ij,ij->i", rows, rows)
        self.fuzzifier_ = checked_fuzzifier(self.fuzzifier) or _safe_fuzzifier(rows, lengths, self.n_clusters)

        centres = self._start(rows, lengths, mean)
        shares = _shares(_squared_distances(centres, rows, lengths), self.fuzzifier_)
        self.n_iter_, change = 0, np.inf
        while self.n_iter_ < self.max_iter and change >= self.tol:
            centres = _weighted_means(shares**self.fuzzifier_, rows, centres)
            previous, shares = shares, _shares(_squared_distances(centres, rows, lengths), self.fuzzifier_)
            change = np.abs(shares - previous).max()
            self.n_iter_ += 1

        self.cluster_centers_ = centres + mean
        self.memberships_ = shares.T
        self.labels_ = shares.argmax(axis=0)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each row's membership in each cluster."""
        return memberships(cdist(self._new_rows(X), self.cluster_centers_, "sqeuclidean"), self.fuzzifier_)

    def predict(self, X: ArrayLike) -> Indices:
        """The cluster in which each row's membership is highest."""
        return self.predict_proba(X).argmax(axis=1)

    def _start(self, rows: Floats, lengths: Floats, mean: Floats) -> Floats:
        if self.init is not None:
            centres = check_array(self.init, dtype=np.float64, input_name="init")
            if centres.shape != (self.n_clusters, len(mean)):
                raise ValueError(f"init must have shape {(self.n_clusters, len(mean))}, not {centres.shape}.")
            return centres - mean
        seeds, _ = kmeans_plusplus(rows, self.n_clusters, x_squared_norms=lengths, random_state=self.random_state)
        # In many dimensions a centre that starts on a row stays there, so start from the rows nearest to it.
        nearest = _squared_distances(seeds, rows, lengths).argmin(axis=0)
        return _weighted_means(np.eye(self.n_clusters)[:, nearest], rows, seeds)


def memberships(squares: Floats, fuzzifier: float) -> Floats:
    """Memberships from each row's squared distances to the centres."""
    return _shares(squares.copy(), fuzzifier, axis=1)


def checked_fuzzifier(asked: Fuzzifier) -> float | None:
    """The number asked for, or None for "auto"."""
    if asked == "auto":
        return None
    if not isinstance(asked, Real) or not 1 < asked < np.inf:
        raise ValueError(f'fuzzifier must be "auto" or a number above 1, not {asked!r}.')
    return float(asked)


def _safe_fuzzifier(rows: Floats, lengths: Floats, n_clusters: int) -> float:
    """A fuzzifier at which the centres do not fall onto the mean of these centred rows.

    Take the rows' unit directions from their mean, and an eigenvalue e of those directions' second moments.
    Centres near the mean move apart along its eigenvector only while the fuzzifier is below 1 / (1 - 2e).
    Separating c centres takes c - 1 such directions; we go half way from 1 to the limit of the weakest.
    """
    directions = rows / np.sqrt(np.maximum(lengths, _TINY))[:, None]
    moments = directions.T @ directions if len(rows) > rows.shape[1] else directions @ directions.T
    eigenvalues = np.linalg.eigvalsh(moments / len(rows))[::-1][: n_clusters - 1]
    weakest = eigenvalues[eigenvalues > 1e-9].min(initial=1 / 3)  # a third or more gives the customary 2
    return float(1 + weakest / (1 - 2 * weakest))


def _squared_distances(centres: Floats, rows: Floats, lengths: Floats) -> Floats:
    """A row for each centre: sums over the few centres then run along memory."""
    squares = (-2 * centres) @ rows.T
    squares += lengths
    squares += np.square(centres).sum(axis=1, keepdims=True)
    return squares


def _shares(squares: Floats, fuzzifier: float, axis: int = 0) -> Floats:
    """Memberships from squared distances, which are overwritten; `axis` runs over the centres."""
    np.maximum(squares, _TINY, out=squares)
    # Ratios to the nearest centre are at most 1, so no power of them overflows.
    shares = np.divide(squares.min(axis=axis, keepdims=True), squares, out=squares)
    shares **= 1 / (fuzzifier - 1)
    shares /= shares.sum(axis=axis, keepdims=True)
    return shares


def _weighted_means(weights: Floats, rows: Floats, unchanged: Floats) -> Floats:
    """A centre that no row pulls on stays where it is."""
    totals = weights.sum(axis=1, keepdims=True)
    return np.divide(weights @ rows, totals, out=unchanged.copy(), where=totals > 0)
