"""LIKNON: a sparse plane over all genes, with a soft margin."""

import warnings
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewgenes.models.estimator import Floats, Indices, stored_as
from fewgenes.models.planes.classifier import PlaneClassifier
from fewgenes.models.planes.sparse_plane import SparsePlane, solve_liknon
from fewgenes.models.stages import stage


@dataclass(eq=False, repr=False)
class LiknonClassifier(PlaneClassifier):
    """The plane that minimises `|w|₁ + C · Σ slack`, subject to `y(w·x + b) ≥ 1 - slack`.

    The 1-norm leaves most weights at zero, so the program chooses the genes. With more than two classes each gets a
    plane against the rest.

    Parameters
    ----------
    C : float, optional
        The price of slack; a lower one gives fewer genes and more slack. For n samples the default is
        0.5 / sqrt(n), low enough that a wrong label shows as slack, or 3 / n if that is more.
    scale : "zscore" or None
        Weigh genes in their standard deviations, or as the paper does, in X's units.
    balanced : bool
        Divide the price between the two sides equally, rather than between the samples.
    positive : label, optional
        Of two classes, the one that the reported weights point to; by default as in `fewgenes.scan`.

    Attributes
    ----------
    markers_ : ndarray
        The columns with a weight.
    coef_, intercept_ : ndarrays of shape (n_planes, n_genes) and (n_planes,)
        `decision_function` as a formula, in X's units.
    slack_ : ndarray of shape (n_samples,)
        How far each training sample falls short of its margin, at the worst plane; above 1 it is on the wrong side.

    References
    ----------
    Grate (2005), BMC Bioinformatics 6:97.
    """

    per_sample = stored_as("slack", "sample_classes")

    C: float | None = None
    _: KW_ONLY
    scale: str | None = "zscore"
    balanced: bool = True
    positive: Any = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.C is not None and not (isinstance(self.C, Real) and 0 < float(self.C) < np.inf):
            raise ValueError(f"C must be a number above 0, not {self.C!r}.")
        if self.scale not in ("zscore", None):
            raise ValueError(f'scale must be "zscore" or None, not {self.scale!r}.')
        values, codes = self._labelled_rows(X, y)
        self._choose_targets()
        self.plane_classes_ = self.targets_
        planes = self._solve(values, [codes == target for target in self.targets_])
        columns = [np.flatnonzero(plane.weights) for plane in planes]
        self._keep_planes(
            columns,
            [plane.weights[own] for plane, own in zip(planes, columns, strict=True)],
            [plane.intercept for plane in planes],
        )
        for name in self.classes_[self.targets_[~self.members_.any(axis=1)]]:
            warnings.warn(f"No gene is worth a weight for the class '{name}'. Try a larger C.", stacklevel=2)
        self._measure_slack(values[:, self.markers_], codes)
        return self

    @property
    def coef_(self) -> Floats:
        coefficients = np.zeros((len(self.weights_), self.n_features_in_))
        coefficients[:, self.markers_] = self._orientation() * self.weights_
        return coefficients

    @property
    def intercept_(self) -> Floats:
        return self._orientation() * self.intercepts_

    def slack_table(self, samples: ArrayLike | None = None) -> pd.DataFrame:
        """The training samples, by position or by these ids, most slack first: `sample`, `class` and `slack`."""
        self._check_knows_samples()
        ids = np.arange(len(self.slack_)) if samples is None else np.asarray(samples)
        table = pd.DataFrame({"sample": ids, "class": self.classes_[self.sample_classes_], "slack": self.slack_})
        return table.sort_values("slack", ascending=False, kind="stable", ignore_index=True)

    def _orientation(self) -> int:
        """Of two classes, scikit-learn's scores point to the second, and our planes to the positive one."""
        return -1 if self.targets_.tolist() == [0] else 1

    def _class_scores(self, plane_scores: Floats) -> Floats:
        return plane_scores

    def _relearn(self, values: Floats, codes: Indices) -> None:
        self.weights_, self.intercepts_ = np.zeros_like(self.weights_), np.zeros_like(self.intercepts_)
        for place, (members, target) in enumerate(zip(self.members_, self.targets_, strict=True)):
            (plane,) = self._solve(values[:, members], [codes == target])
            self.weights_[place, members], self.intercepts_[place] = plane
        self._measure_slack(values, codes)

    def _solve(self, values: Floats, sides: list[np.ndarray]) -> list[SparsePlane]:
        """A plane in X's units for each mask of positive samples."""
        n_samples = len(values)
        # Measured from a sample, a constant gene is exactly zero; its mean need not be exact.
        scaled = values - values[0]
        centre = scaled.mean(axis=0)
        scaled -= centre
        centre += values[0]
        spreads = np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / (n_samples - 1))
        # Below about 1 / n_samples no gene is worth its weight, so the default stays clear of that.
        price = float(self.C or max(0.5 / np.sqrt(n_samples), 3 / n_samples))
        if self.scale == "zscore":
            units = np.where(spreads > 0, spreads, 1.0)
        else:
            # One unit for all genes, and a price to match, leave the program the same and its numbers near 1.
            widest = float(spreads.max(initial=0)) or 1.0
            units, price = np.full_like(spreads, widest), price * widest
        scaled /= units

        planes = []
        for place, is_positive in enumerate(sides):
            own_share = np.where(is_positive, is_positive.mean(), 1 - is_positive.mean())
            prices = price / (2 * own_share) if self.balanced else np.full(n_samples, price)
            with stage(place / len(sides), (place + 1) / len(sides)):
                weights, intercept = solve_liknon(scaled, np.where(is_positive, 1.0, -1.0), prices)
            planes.append(SparsePlane(weights / units, intercept - (weights / units) @ centre))
        return planes

    def _measure_slack(self, markers: Floats, codes: Indices) -> None:
        signs = np.where(codes[:, None] == self.targets_, 1, -1)
        shortfall = (1 - signs * self._plane_scores(markers)).max(axis=1)
        self.slack_ = np.where(shortfall > 1e-6, shortfall, 0)  # less is the solver's rounding
        self.sample_classes_ = codes
