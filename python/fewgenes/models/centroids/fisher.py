"""Wang et al.'s pairwise Fisher's linear discriminant (PFLD), as a feature selector."""

from dataclasses import KW_ONLY, dataclass
from itertools import combinations
from numbers import Real
from typing import TYPE_CHECKING, Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from fewgenes.common.checks import whole_number
from fewgenes.models.estimator import DenseEstimator, Floats, Indices, any_markers, group_means
from fewgenes.models.stages import advance

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Direction = Literal["any", "up"]
_DROPPED_SHARE = 0.05
_FEWEST_KEPT = 3
_BLOCK_VALUES = 2**15  # repeats times genes worked on at once, so that they stay in the cache


@dataclass(eq=False, repr=False)
class PairwiseFisherSelector(SelectorMixin, DenseEstimator):
    """Keep the genes that best tell each class from each of the others.

    Parameters
    ----------
    percentile : float
        A class's markers are the genes at or above this percentile of its scores.
    direction : "any" or "up"
        With "up", a gene that is lower in a class than in the others scores below zero and does not mark it.
    n_repeats : int
        The score is a mean over so many repeats, each without a random 5% of every class.
    random_state : int
        Seeds which samples are dropped.

    Attributes
    ----------
    scores_ : ndarray of shape (n_classes, n_genes)
    cdf_ : ndarray of shape (n_classes, n_genes)
        The empirical distribution: the share of a class's scores at or below each one.
    class_markers_ : list of ndarrays
        The columns that mark each class, best first.
    markers_ : ndarray
        The columns that mark any class, in order.
    """

    percentile: float = 90.0
    _: KW_ONLY
    direction: Direction = "any"
    n_repeats: int = 100
    random_state: int | None = 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, codes = self._labelled_rows(X, y)
        self.scores_ = fisher_scores(values, codes, self.direction, self.n_repeats, self.random_state)
        self.cdf_ = empirical_cdf(self.scores_)
        self.class_markers_ = [best_scores(scores, self.percentile) for scores in self.scores_]
        self.markers_ = any_markers(self.class_markers_)
        return self

    def marker_table(self) -> pd.DataFrame:
        """Each class's markers, best first: `gene`, `class` and `score`."""
        check_is_fitted(self)
        scores = [scores[markers] for scores, markers in zip(self.scores_, self.class_markers_, strict=True)]
        return self._marker_table(self.class_markers_, score=np.concatenate(scores))

    def plot_scores(self) -> "Figure":
        """The distribution of each class's scores, with its cut."""
        from fewgenes.report.markers import plot_scores

        return plot_scores(self)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.markers_)


def fisher_scores(
    values: Floats, codes: Indices, direction: Direction, n_repeats: int, random_state: int | None
) -> Floats:
    """For each class and column, d = r / (s + s0), averaged over the class's pairs and over resamples."""
    whole_number(n_repeats, "n_repeats", 1)
    if direction not in get_args(Direction):
        raise ValueError(f'direction must be "any" or "up", not {direction!r}.')
    random = check_random_state(random_state)
    classes = [_ResampledClass(values[codes == code], n_repeats, random) for code in range(codes.max() + 1)]
    totals = np.zeros((len(classes), values.shape[1]))
    step = max(1, _BLOCK_VALUES // values.shape[1])
    for start in range(0, n_repeats, step):
        advance(start / n_repeats)
        means, squares = zip(*(one.moments(slice(start, start + step)) for one in classes), strict=True)
        for a, b in combinations(range(len(classes)), 2):
            n_a, n_b = classes[a].n_kept, classes[b].n_kept
            s = np.sqrt((squares[a] + squares[b]) * ((1 / n_a + 1 / n_b) / max(n_a + n_b - 2, 1)))
            s += positive_median(s)[:, None]
            r = np.abs(means[a] - means[b])  # for two classes the paper's r comes to this
            totals[[a, b]] += np.divide(r, s, out=r).sum(axis=0)
    if direction == "up":
        class_means = group_means(values, codes)
        totals[class_means < class_means.mean(axis=0)] *= -1
    return totals / (n_repeats * (len(classes) - 1))


def empirical_cdf(scores: Floats) -> Floats:
    """The share of each row's scores at or below each one."""
    return rankdata(scores, method="max", axis=-1) / scores.shape[-1]


def best_scores(scores: Floats, percentile: float, at_least: int = 1) -> Indices:
    """Positions of the scores at or above the percentile, or of the best few; best first, and all above zero."""
    if not isinstance(percentile, Real) or not 0 <= percentile <= 100:
        raise ValueError(f"percentile must be a number from 0 to 100, not {percentile!r}.")
    count = max(at_least, np.count_nonzero(scores >= np.percentile(scores, percentile)))
    best = np.argsort(-scores, kind="stable")[:count]
    return best[scores[best] > 0]


def positive_median(spreads: Floats) -> Floats:
    """The median of each row's values above zero, or 1 if it has none: constant genes must not make s0 zero."""
    ordered = np.sort(spreads, axis=1)
    last = ordered.shape[1] - 1
    zeros = np.minimum((ordered == 0).sum(axis=1), last)
    rows = np.arange(len(ordered))
    medians = (ordered[rows, (zeros + last) // 2] + ordered[rows, (zeros + last + 1) // 2]) / 2
    return np.where(medians > 0, medians, 1.0)


def kept_samples(size: int, n_repeats: int, random: np.random.RandomState) -> NDArray[np.bool_]:
    """Which samples of a class each repeat keeps."""
    dropped = max(1, round(_DROPPED_SHARE * size)) if size > _FEWEST_KEPT else 0
    return random.random_sample((n_repeats, size)).argsort(axis=1) >= dropped


class _ResampledClass:
    def __init__(self, values: Floats, n_repeats: int, random: np.random.RandomState):
        self.kept = kept_samples(len(values), n_repeats, random).astype(float)
        self.n_kept = self.kept[0].sum()
        # Measured from the median, a gene that is constant in the kept samples has a spread of exactly zero.
        self.origin = np.median(values, axis=0)
        self.offsets = values - self.origin
        self.squared_offsets = np.square(self.offsets)

    def moments(self, repeats: slice) -> tuple[Floats, Floats]:
        """Each gene's mean, and sum of squares about it, in these repeats."""
        shifts = self.kept[repeats] @ self.offsets / self.n_kept
        squares = self.kept[repeats] @ self.squared_offsets - self.n_kept * np.square(shifts)
        return shifts + self.origin, np.maximum(squares, 0)
