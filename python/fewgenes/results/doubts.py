"""What could make a result look better than it is: technical variables, control features and other comparisons."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from fewgenes.common.wording import counted
from fewgenes.data.cells import cells_of
from fewgenes.data.controls import control_features
from fewgenes.data.technical import other_variables
from fewgenes.data.technical.association import Slots, with_class, with_score
from fewgenes.data.technical.confounding import Confounder, confounders
from fewgenes.results.analysis import Analysis
from fewgenes.results.rule import Rule

if TYPE_CHECKING:
    from fewgenes.data.dataset import Dataset
    from fewgenes.results.result import ScanResult

# A label table has dozens of columns, so a laxer limit would list some for every study.
WORTH_LISTING = 0.01
_LEADING_PANELS = 10

_confounders: WeakKeyDictionary[ScanResult, list[Confounder]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Family(Analysis):
    """The result is one of so many comparisons of the same study.

    By Holm's rule, those that are findings drop out, and the 5% chance of a false finding is shared by the rest.
    """

    name = "family"

    comparisons: int
    found_before: int = 0

    def as_json(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Family:
        return cls(**stored)

    def columns(self, result: ScanResult) -> dict[str, Any]:
        return {}

    def summary(self, result: ScanResult) -> str:
        """The words that follow a figure which allows for the others."""
        if not self.found_before:
            return f"allowing for {counted(self.comparisons, 'comparison')}"
        return f"allowing for {self.comparisons:,} comparisons, of which {self.found_before:,} were found first"


def comparisons(result: ScanResult) -> int:
    """How many comparisons share the 5% chance of a false finding."""
    family = result.analyses.get(Family.name)
    return family.comparisons - family.found_before if isinstance(family, Family) else 1


def strata(result: ScanResult) -> pd.Series | None:
    """The cohorts, if the ranking compared the classes only within them."""
    return result.data.cohorts if "cohorts" in result.hashes else None


def confounders_of(result: ScanResult) -> list[Confounder]:
    """The technical variables that go with the class."""
    if result not in _confounders:
        is_symmetric = result.options.direction == "any"
        _confounders[result] = confounders(result.data, result.is_positive, strata(result), is_symmetric=is_symmetric)
    return _confounders[result]


def best_scores(result: ScanResult) -> pd.Series | None:
    """The genes are the result's own, so they need none of the matching of repeated ids that `Panel.scores` does."""
    if not len(result.source):
        return None
    best, X = result.best(), result.data.X
    values = cells_of(X, columns=X.columns.get_indexer(pd.Index(best.genes, tupleize_cols=False)))
    return pd.Series(Rule(best.weights, best.intercept).scores(values), X.index)


def linked_columns(result: ScanResult, data: Dataset | None = None) -> dict[str, tuple[float, float]]:
    """The columns that are not technical and go with the class or the best score, with the p-value of each link.

    `data` stands in for the result's own, which has lost most of its annotation if it was saved.
    """
    data = data or result.data
    variables = other_variables(data)
    if not variables.shape[1]:
        return {}
    slots, scores = Slots(result.is_positive, data.groups), best_scores(result)
    links = {
        str(name): (with_class(values, slots), np.nan if scores is None else with_score(values, scores, slots))
        for name, values in variables.items()
    }
    found = [name for name, p_values in links.items() if np.nanmin(p_values) < WORTH_LISTING]
    return {name: links[name] for name in sorted(found, key=lambda name: np.nanmin(links[name]))}


def leading_controls(result: ScanResult) -> list[str]:
    """The control features that carry the best panel, the best of the smallest ones, or half of the ten best of those.

    A panel is carried by the gene that adds most to the distance between the classes. A control that only serves as
    a reference does not count.
    """
    held = result.abridged()
    is_control = np.asarray(control_features(held.data))
    if not len(held.rows) or not is_control.any():
        return []
    rows = held.rows

    def carrier(row: int) -> int:
        places = np.searchsorted(held.columns, rows.genes[row, : rows.size[row]])
        values = cells_of(held.data.X, columns=places)
        shifts = values[held.is_positive].mean(axis=0) - values[~held.is_positive].mean(axis=0)
        return int(places[(shifts * rows.weights[row, : rows.size[row]]).argmax()])

    smallest = [carrier(row) for row in np.flatnonzero(rows.size == rows.size.min())[:_LEADING_PANELS].tolist()]
    best = carrier(held.best_row())
    if not (is_control[best] or is_control[smallest[0]] or is_control[smallest].sum() >= _LEADING_PANELS / 2):
        return []
    return [held.gene_names[place] for place in dict.fromkeys([best, *smallest]) if is_control[place]]


def doubts_labels(result: ScanResult) -> bool:
    """Whether the samples that most panels miss may be mislabelled. A rule that misses many casts no such doubt."""
    return result.best().errors <= len(result.is_positive) / 10
