"""What a permutation test found."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewgenes.results.analysis import Analysis
from fewgenes.results.bound import RULES_OUT_LUCK
from fewgenes.results.doubts import comparisons, leading_controls
from fewgenes.results.result import ScanResult
from fewgenes.search.rescanning import cost_per_error
from fewgenes.validation import verdict
from fewgenes.validation.p_values import Figure, at_least_as_good, joint_p_value, p_value
from fewgenes.validation.records import Link, Shuffles

if TYPE_CHECKING:
    import matplotlib.figure

    from fewgenes.results.verdict import Verdict


@dataclass(frozen=True, eq=False)
class NullRecord(Analysis):
    """The shuffles' outcomes and how they were drawn. A result stores it as JSON, so the names must stay."""

    name = "chance"

    null: str
    seed: int
    n_groups: int | None
    pruned: bool  # a shuffle's best is known only where it could match a listed panel
    counts: list[int] | None  # of the real labels, for each size from 1
    floors: list[int]  # the sizes at which counting stopped, above every free shuffle
    free: Shuffles  # those that heed no technical variable, except `kept_variable`
    links: tuple[Link, ...] | None = None  # None where none were sought, as in format 1
    kept_variable: str | None = None  # given where the bound stood in for wholly free shuffles

    def as_json(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "free"}
        links = None if self.links is None else [link.as_json() for link in self.links]
        return own | self.free.as_json() | {"links": links}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> NullRecord:
        own = (stored[name] for name in ("null", "seed", "n_groups", "pruned", "counts", "floors"))
        links = None if stored.get("links") is None else tuple(map(Link.from_json, stored["links"]))
        free, kept = Shuffles.from_json(stored), stored.get("kept_variable")
        return cls(*own, free=free, links=links, kept_variable=kept)  # type: ignore[misc]

    def columns(self, result: ScanResult) -> dict[str, Any]:
        return {"p_value": PermutationTest(result).panel_p_values}

    def summary(self, result: ScanResult) -> PermutationTest:
        return PermutationTest(result)


def listed_errors(result: ScanResult) -> NDArray[np.float64]:
    """Each listed panel's errors, measured as a shuffle's are."""
    return result.rows.cost / cost_per_error(result.is_positive, result.options.balanced)


class PermutationTest:
    """A scan beside the same search on shuffled labels. Every p-value is (1 + at least as good) / (1 + shuffles).

    Where technical variables go with the class, the labels are also shuffled within each, and every p-value is the
    largest that any of these sets of shuffles gives.

    `PermutationTest(result)` reads the test that a result keeps, also after `fewgenes.load`.

    Attributes
    ----------
    result : ScanResult
        The scan of the real labels.
    held : ScanResult
        The same or, of over a million panels, the best 100,000 of each size. These have p-values.
    n_shuffles : int
        How many were run; with `exact`, that is every other labelling.
    within : str or None
        The technical variable whose shuffles do as well as the real labels. `n_shuffles`, the `null_` tables and the
        plots then show those shuffles, and otherwise the free ones.
    sizes : range
        The panel sizes that were tested.
    """

    def __init__(self, result: ScanResult, record: NullRecord | None = None) -> None:
        kept = record or result.analyses.get("chance")
        if not isinstance(kept, NullRecord):
            raise ValueError("This result has not been tested. Call fewgenes.permutation_test(X, y, result=result).")
        self.result, self.held, self.record = result, result.abridged(), kept
        self.sizes = range(result.options.sizes.start, kept.free.outcomes.counts.shape[1] + 1)
        self.links = kept.links or ()
        # The centred test stands in for the shuffles within the overall level.
        deciding = [link for link in self.links if link.centred_p_value is None or self.explains(link)]
        self._nulls = [kept.free, *(link.shuffles for link in deciding if link.shuffles is not None)]
        self._least = max((link.least_p_value or 0.0 for link in deciding), default=0.0)
        shown = [(link.name, link.shuffles) for link in deciding if link.shuffles is not None and self.explains(link)]
        self.within = shown[0][0] if shown else None
        self._shown = shown[0][1] if shown else kept.free
        self.n_shuffles, self.exact = len(self._shown), self._shown.exact

    @property
    def counts(self) -> dict[int, int | None]:
        """The real labels' panels of each size. Past a million and every shuffle, counting may have stopped."""
        counts = self.record.counts
        return {size: None if counts is None else counts[size - 1] for size in self.sizes}

    @property
    def null_counts(self) -> pd.DataFrame:
        """A row a shuffle and a column a size. With `max_errors=None` nothing is counted, and all are NaN."""
        counts = self._by_size(self._shown.outcomes.counts)
        return counts * np.nan if self.record.counts is None else counts

    @property
    def null_errors(self) -> pd.DataFrame:
        """The errors (the error rate, if balanced) of each shuffle's best set of each size; NaN where it has none."""
        return self._by_size(self._shown.outcomes.errors).replace(np.inf, np.nan)

    @property
    def null_margins(self) -> pd.DataFrame:
        """The margins of those sets."""
        return self._by_size(self._shown.outcomes.merits).where(self.null_errors.notna())

    def null_best(self, size: int) -> Figure:
        """Both for one size, with infinity and 0 where a shuffle has no set."""
        return _best(self._shown, size)

    @property
    def p_values(self) -> dict[int, float]:
        """For each size's count; with `max_errors=None`, which counts nothing, for its best panel."""
        if self.record.counts is None:
            return {size: self.best_p_values.get(size, 1.0) for size in self.sizes}
        return {size: self._count_p_value(size, self.record.counts[size - 1]) for size in self.sizes}

    def _count_p_value(self, size: int, count: int) -> float:
        p_values = (p_value((null.outcomes.counts[:, size - 1] >= count).sum(), len(null)) for null in self._nulls)
        return max(self._least, *map(float, p_values))

    @cached_property
    def panel_p_values(self) -> NDArray[np.float64]:
        """For each listed panel, the family-wise p-value against each shuffle's best set of its size."""
        rows, errors = self.held.rows, listed_errors(self.held)
        p_values = np.full(len(rows), np.nan)
        for size in self.sizes:
            chosen = rows.size == size
            p_values[chosen] = self._least
            for null in self._nulls:
                as_good = at_least_as_good(_best(null, size), errors[chosen], rows.merit[chosen])
                p_values[chosen] = np.maximum(p_values[chosen], p_value(as_good, len(null)))
        return p_values

    @property
    def panels(self) -> pd.DataFrame:
        """The result's panels, with each one's family-wise `p_value`."""
        table = self.held.panels.assign(p_value=self.panel_p_values)
        return table.set_axis(self.held.row_numbers(np.arange(len(table))))

    @cached_property
    def best_p_values(self) -> dict[int, float]:
        """That of the best panel of each size that has one."""
        listed = [size for size in self.sizes if self.held.listed[size]]
        return {size: float(self.panel_p_values[self.held.best_row(size)]) for size in listed}

    @cached_property
    def p_value(self) -> float:
        """For the scan as a whole. It allows for the technical variables, and for having looked at every size."""
        within = [self.p_value_within(link) for link in self.links]
        return max([self.p_value_against(self.record.free), *(p for p in within if p is not None)])

    def p_value_against(self, null: Shuffles) -> float:
        """Against one set of shuffles. It allows for having looked at the count and the best panel of every size."""
        rows, errors = self.held.rows, listed_errors(self.held)
        figures: list[Figure] = []
        best = (np.inf, 0.0)
        for size in self.sizes:
            if self.record.counts is not None:
                counts = np.r_[self.record.counts[size - 1], null.outcomes.counts[:, size - 1]]
                figures.append((-counts.astype(float), np.zeros(len(counts))))
            if self.held.listed[size]:
                row = self.held.best_row(size)
                best = min(best, (errors[row], -rows.merit[row]))
            if self.result.options.top != 0:
                null_errors, null_merits = _best(null, size)
                figures.append((np.r_[best[0], null_errors], np.r_[-best[1], null_merits]))
        return joint_p_value(figures)

    def p_value_within(self, link: Link) -> float | None:
        """The scan's p-value once this variable is allowed for. None where that was not needed."""
        if link.centred_p_value is not None:
            return link.centred_p_value
        return link.least_p_value if link.shuffles is None else self.p_value_against(link.shuffles)

    def explains(self, link: Link) -> bool:
        """Whether this variable can account for the finding."""
        return (self.p_value_within(link) or 0) > RULES_OUT_LUCK

    @property
    def confounders(self) -> pd.DataFrame:
        """A row for each variable that goes with the class, and for each other column that goes with the best score.

        `p_class` and `p_score` test those two links. `p_value` is the scan's once a `technical` variable is allowed
        for. It is NaN for the others, and where the finding had already failed.
        """
        rows = [
            (
                link.technical,
                link.p_class,
                link.p_score,
                link.least_p_value is not None,
                self.p_value_within(link),
                self.explains(link),
            )
            for link in self.links
        ]
        types = {
            "technical": bool,
            "p_class": float,
            "p_score": float,
            "fixes_class": bool,
            "p_value": float,
            "explains": bool,
        }
        names = pd.Index([link.name for link in self.links], name="variable", dtype=object)
        return pd.DataFrame(rows, index=names, columns=list(types)).astype(types)

    @property
    def comparisons(self) -> int:
        """How many comparisons share the 5% with this one, itself included."""
        return comparisons(self.result)

    @property
    def adjusted_p_value(self) -> float:
        """`p_value` times `comparisons`."""
        return min(round(self.p_value * self.comparisons, 12), 1.0)

    @property
    def too_small(self) -> bool:
        """Whether the study has so few labellings that no outcome could reach p = 0.05."""
        return self.least_p_value > RULES_OUT_LUCK

    @property
    def least_p_value(self) -> float:
        """The smallest exact p-value that the study's design allows; 0 where it is under one in a million."""
        return self.record.free.least_p_value

    @property
    def is_significant(self) -> bool:
        """Whether `adjusted_p_value` is at most 0.05."""
        return self.adjusted_p_value <= RULES_OUT_LUCK and not self.too_small

    @property
    def beats_chance(self) -> bool:
        """Whether this is a finding: it is significant, and control features do not lead the scan."""
        return self.is_significant and not leading_controls(self.held)

    @property
    def conclusion(self) -> Verdict:
        """The verdict in its parts."""
        return verdict.of_test(self)

    @property
    def verdict(self) -> str:
        """The conclusion in plain sentences."""
        return str(self.conclusion)

    def plot(self, size: int | None = None, figure: str | None = None) -> matplotlib.figure.Figure:
        """The null histogram of the "count" or the "best" panel; by default, of both, for each size with panels."""
        from fewgenes.report.null import plot_null

        return plot_null(self, size, figure)

    def __repr__(self) -> str:
        return verdict.as_text(self)

    def _repr_html_(self) -> str:
        return verdict.as_html(self)

    def _by_size(self, values: NDArray[Any]) -> pd.DataFrame:
        shuffles = pd.RangeIndex(self.n_shuffles, name="shuffle")
        return pd.DataFrame(values[:, self.sizes.start - 1 :], shuffles, pd.Index(self.sizes, name="size"), copy=True)


def _best(null: Shuffles, size: int) -> Figure:
    return null.outcomes.errors[:, size - 1], null.outcomes.merits[:, size - 1]
