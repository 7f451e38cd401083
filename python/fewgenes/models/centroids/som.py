"""A batch-trained self-organising map on a hexagonal grid, and the search for its size."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import chdtrc
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.decomposition import PCA

from fewgenes.common.checks import whole_number
from fewgenes.models.estimator import DenseEstimator, Floats, Indices, stored_as
from fewgenes.models.stages import advance, stage

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_UNITS = 1120
SETTLED = 0.95
_LAST_RADIUS = 0.3
_BLOCK_ROWS = 2048  # a block's distances to every unit stay in the cache


@dataclass(eq=False, repr=False)
class SelfOrganizingMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, DenseEstimator):
    """Lay the rows of a matrix out on a hexagonal grid, similar rows on nearby units.

    To map genes, as Wang et al. (2003) do, centre them and pass them as rows: ``fit((X - X.mean()).T)``.
    Each column of `weights_` is then one sample's component plane.

    Parameters
    ----------
    shape : (rows, columns), optional
        By default the map grows from 2 by 2 until its component planes stop changing.
    n_epochs : int
        Passes over the data for each map.
    random_state : int
        Seeds the search for the two principal axes along which the map starts.

    Attributes
    ----------
    shape_ : list of two ints
    weights_ : ndarray of shape (n_units, n_columns)
        The reference vectors. Units are numbered from 0, row by row.
    labels_ : ndarray of shape (n_rows,)
        The unit nearest to each training row.
    quantization_error_ : float
        The mean distance from a training row to its unit.
    stress_curve_ : DataFrame
        `units`, `stress` and `p_value` for each size after the first; empty when `shape` was given.
    """

    stored = stored_as("n_features_in", "shape", "labels", "quantization_error", "stress_curve")
    # In a model the map is of genes, so each column of the weights is one sample's expression profile.
    per_sample = stored_as("weights")

    shape: Sequence[int] | None = None
    _: KW_ONLY
    n_epochs: int = 20
    random_state: int | None = 0

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        whole_number(self.n_epochs, "n_epochs", 1)
        shape = None if self.shape is None else _checked_shape(self.shape)
        rows = self._training_rows(X)
        trainer = _Trainer(rows, self.n_epochs, self.random_state)
        shape, weights, curve = _grow(trainer) if shape is None else (shape, trainer.train(shape), [])
        self.shape_ = list(shape)
        self.weights_ = trainer.in_data_units(weights)
        self.labels_, self.quantization_error_ = trainer.assign(weights)
        self.stress_curve_ = pd.DataFrame(curve, columns=["units", "stress", "p_value"], dtype=float).astype(
            {"units": int}
        )
        return self

    def finish_loading(self) -> None:
        if not self.knows_samples():
            self.weights_ = np.empty((self.shape_[0] * self.shape_[1], 0))

    def transform(self, X: ArrayLike) -> Floats:
        """The distance from each row to each unit."""
        return cdist(self._new_rows(X), self.weights_)

    def predict(self, X: ArrayLike) -> Indices:
        """The unit nearest to each row."""
        return cdist(self._new_rows(X), self.weights_).argmin(axis=1)

    def plot_stress(self) -> "Figure":
        """Stress and its test against map size."""
        from fewgenes.report.maps import plot_stress

        return plot_stress(self)

    @property
    def _n_features_out(self) -> int:
        return len(self.weights_)


def unit_positions(shape: Sequence[int]) -> Floats:
    """The (x, y) centre of each unit, with each of its six neighbours at distance 1."""
    row, column = np.divmod(np.arange(shape[0] * shape[1]), shape[1])
    return np.column_stack([column + row % 2 / 2, row * np.sqrt(3) / 2])


def stress(previous: Floats, current: Floats) -> float:
    """How much 1 - correlation between every two component planes differs between two maps."""
    old, new = _standardised(previous), _standardised(current)
    # The sums over pairs of planes, rearranged into sums over pairs of units: nothing grows with samples squared.
    old_old, new_new, old_new = (np.square(a @ b.T).sum() for a, b in [(old, old), (new, new), (old, new)])
    change = old_old + new_new - 2 * old_new
    size = new.shape[1] ** 2 - 2 * np.square(new.sum(axis=1)).sum() + new_new
    rounding = 1e-12 * new.shape[1] ** 2
    return float(np.sqrt(change / max(size, rounding))) if change > rounding else 0.0


def _standardised(planes: Floats) -> Floats:
    centred = planes - planes.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 0, lengths, 1)


def _checked_shape(shape: Any) -> tuple[int, int]:
    if np.shape(shape) != (2,):
        raise ValueError(f"A map's shape is its rows and columns, such as (10, 6), not {shape!r}.")
    for side in shape:
        whole_number(side, "Each side of a map", 1)
    if shape[0] * shape[1] > MOST_UNITS:
        raise ValueError(f"A map has at most {MOST_UNITS} units; {shape[0]} by {shape[1]} has more.")
    return int(shape[0]), int(shape[1])


class _Trainer:
    """Trains maps of any shape on one matrix, centred and scaled so that single precision suffices."""

    def __init__(self, rows: Floats, n_epochs: int, random_state: int | None):
        self.n_epochs = n_epochs
        self.centre = rows.mean(axis=0)
        self.rows = rows - self.centre
        self.scale = max(self.rows.max(), -self.rows.min()) or 1.0
        self.rows /= self.scale
        # A last column of ones adds a unit's squared length to a product, and counts the rows in a sum.
        self.padded = np.ones((len(rows), rows.shape[1] + 1), dtype=np.float32)
        self.padded[:, :-1] = self.rows
        self.axes = np.zeros((2, rows.shape[1]))
        if self.rows.any():
            pca = PCA(min(2, *rows.shape), random_state=random_state).fit(self.padded[:, :-1])
            self.axes[: pca.n_components_] = pca.components_ * np.sqrt(pca.explained_variance_)[:, None]

    def train(self, shape: tuple[int, int]) -> Floats:
        positions = unit_positions(shape)
        apart = cdist(positions, positions, "sqeuclidean")
        weights = self._start(positions)
        first_radius = max(max(shape) / 4, _LAST_RADIUS)
        for epoch, radius in enumerate(np.geomspace(_LAST_RADIUS, first_radius, self.n_epochs)[::-1]):
            advance(epoch / self.n_epochs)
            sums = _sum_by_unit(self.padded, _nearest(self.padded, weights), len(weights))
            # The floor keeps a unit far from every occupied one from dividing zero by zero.
            pulled = np.exp(np.maximum(apart / (-2 * radius**2), -200)) @ sums
            weights = pulled[:, :-1] / pulled[:, -1:]
        return weights

    def _start(self, positions: Floats) -> Floats:
        """The grid spread over the principal plane, with its longer side on the first axis."""
        extent = np.ptp(positions, axis=0)
        coordinates = 2 * (positions - positions.mean(axis=0)) / np.maximum(extent, 1)
        return coordinates[:, np.argsort(-extent, kind="stable")] @ self.axes

    def assign(self, weights: Floats) -> tuple[Indices, float]:
        """Each row's unit and the mean distance to it, in double precision."""
        closeness = self.rows @ weights.T
        closeness -= np.square(weights).sum(axis=1) / 2
        units = closeness.argmax(axis=1)
        squares = np.einsum("ij,ij->i", self.rows, self.rows) - 2 * closeness[np.arange(len(units)), units]
        return units, float(np.sqrt(np.maximum(squares, 0)).mean() * self.scale)

    def in_data_units(self, weights: Floats) -> Floats:
        return weights * self.scale + self.centre


def _nearest(padded: NDArray[np.float32], weights: Floats) -> NDArray[np.unsignedinteger]:
    planes = np.column_stack([weights, np.square(weights).sum(axis=1) / -2]).astype(np.float32)
    numbers = np.arange(len(weights), dtype=np.min_scalar_type(len(weights)))[:, None]
    nearest = []
    for start in range(0, len(padded), _BLOCK_ROWS):
        closeness = planes @ padded[start : start + _BLOCK_ROWS].T
        # argmax over so few units is slower than these three vector passes.
        nearest.append(((closeness == closeness.max(axis=0)).view(np.uint8) * numbers).max(axis=0))
    return np.concatenate(nearest)


def _sum_by_unit(padded: NDArray[np.float32], units: NDArray[np.unsignedinteger], n_units: int) -> NDArray[np.float32]:
    n_rows = len(padded)
    members = sparse.csc_array((np.ones(n_rows, np.float32), units, np.arange(n_rows + 1)), shape=(n_units, n_rows))
    return members @ padded


def _grow(trainer: _Trainer) -> tuple[tuple[int, int], Floats, list[tuple[int, float, float]]]:
    """Add two rows and two columns until the stress settles, or units would outnumber the rows or the cap."""

    def train(side: int) -> Floats:
        # How many maps it will take is not known, so each stands for a quarter of what is left.
        with stage(1 - 0.75 ** (side // 2 - 1), 1 - 0.75 ** (side // 2)):
            return trainer.train((side, side))

    side, weights, curve = 2, train(2), []
    while (side + 2) ** 2 <= min(MOST_UNITS, len(trainer.rows)):
        side += 2
        previous, weights = weights, train(side)
        change = stress(previous, weights)
        p_value = float(chdtrc(1, change**2))
        curve.append((side**2, change, p_value))
        if p_value > SETTLED:
            break
    return (side, side), weights, curve
