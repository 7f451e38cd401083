"""Foretelling the time that a running scan has left, from the times of the units that it has finished.

The strongest genes come first, and a panel of theirs can cost a thousand times the average. So the share of panels
that is done says little about the time left.
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fewgenes.execution.plan import Plan

Units = NDArray[np.intp]
Floats = NDArray[np.float64]

# Until so much of the time that it foretells has passed, a forecast needs other grounds to be trusted.
_TRUSTED_SHARE = 0.06
_AGREEMENT = 1.5

# The runs of units between the rounds of probes lengthen, up to a share of all.
_RUN_GROWTH, _LONGEST_RUN = 4, 0.12
# A probe under a loose cutoff wastes time, so the first round has few. Their number doubles, up to a share of all.
_FIRST_PROBES, _FEWEST_PROBES, _PROBED_SHARE = 16, 5, 0.03
_GOLDEN = 0.618034  # moves each round's probes to other places
_CROWDING = 1.5  # the power that crowds the probes towards the start, where the pace changes most
# Of neighbouring units, the larger hold weaker genes. So a unit's time grows only as this power of its panels.
_PANEL_POWER = 0.5
_NEIGHBOURHOOD = 0.05  # the units within this share of a unit's place go at about its pace

_SIZES_FOR_GROWTH = 4


class Forecast(Protocol):
    order: Units
    """The units as they must be run. Smaller sizes come first."""

    def work_left(self, seconds: Floats) -> float | None:
        """The seconds of the units left, given those of the finished ones; None until that can be trusted."""


def forecast_for(units: Units, plan: Plan, *, prunes: bool) -> Forecast:
    sizes = plan.sizes[units]
    by_size = [units[sizes == size] for size in np.unique(sizes)]
    if len(by_size) > _SIZES_FOR_GROWTH:
        return _GrowthForecast(by_size)
    return _ProbedForecast(by_size, plan.panels, prunes)


class _ProbedForecast:
    """For a few sizes, of which the last takes nearly all the time.

    Some units from the whole length of a size are run early, as probes. There are several rounds of them, since every
    unit gets quicker as the cutoff rises.
    """

    def __init__(self, by_size: list[Units], panels: Floats, prunes: bool) -> None:
        *smaller, rest = by_size
        self._first_unit, self._weights = rest[0], panels**_PANEL_POWER
        self._prunes, self._is_trusted = prunes, False
        self._rounds: list[slice] = []  # where the probes stand in the order
        most_probes, longest = max(int(_PROBED_SHARE * len(rest)), _FEWEST_PROBES), int(_LONGEST_RUN * len(rest)) + 1
        order, length = smaller, 1
        while len(rest) > length:
            order.append(rest[:length])
            rest, start = rest[length:], sum(map(len, order))
            n_probes = min(_FIRST_PROBES * 2 ** len(self._rounds), most_probes)
            places = (np.arange(n_probes) + (0.5 + len(self._rounds) * _GOLDEN) % 1) / n_probes
            probes = np.unique((places**_CROWDING * len(rest)).astype(int))
            order.append(rest[probes])
            self._rounds.append(slice(start, start + len(probes)))
            rest, length = np.delete(rest, probes), min(length * _RUN_GROWTH, longest)
        self.order = np.concatenate([*order, rest])

    def work_left(self, seconds: Floats) -> float | None:
        is_timed = seconds[self.order] > 0
        whole = [probes for probes in self._rounds if is_timed[probes].all()]
        if not whole:
            return None

        def projected(sample: slice) -> float:
            return self._project(np.sort(self.order[sample][is_timed[sample]]), self.order[~is_timed], seconds)

        latest, left = projected(slice(whole[-1].start, None)), projected(slice(None))
        if self._prunes and left > _AGREEMENT * latest:  # a risen cutoff has outdated the earlier probes
            left = latest
        # The first two rounds are so close that they may agree under a cutoff that has yet to rise.
        if len(whole) > 2 and not self._is_trusted:
            before = projected(whole[-2])
            self._is_trusted = max(latest, before) <= _AGREEMENT * min(latest, before)
        self._is_trusted |= _is_well_under_way(seconds, left)
        return left if self._is_trusted else None

    def _project(self, timed: Units, waiting: Units, seconds: Floats) -> float:
        """Each waiting unit goes at the pace of the timed ones near it, and at least of the next two on either side."""
        reach, after = _NEIGHBOURHOOD * np.abs(waiting - self._first_unit), np.searchsorted(timed, waiting)
        starts = np.minimum(np.searchsorted(timed, waiting - reach), np.maximum(after - 2, 0))
        ends = np.maximum(np.searchsorted(timed, waiting + reach), np.minimum(after + 2, len(timed)))
        spent, weight = (np.append(0, each[timed].cumsum()) for each in (seconds, self._weights))
        return float((spent[ends] - spent[starts]) / (weight[ends] - weight[starts]) @ self._weights[waiting])


class _GrowthForecast:
    """For the many sizes of a scan by effect.

    Each takes a steady multiple of the time of the one before, and spreads that time over its units in the same way.
    Sizes are compared two apart, because for ratios an odd size costs more than an even one.
    """

    def __init__(self, by_size: list[Units]) -> None:
        self._by_size, self.order = by_size, np.concatenate(by_size)
        self._is_trusted = False

    def work_left(self, seconds: Floats) -> float | None:
        taken = [seconds[units] for units in self._by_size]
        n_whole = next((place for place, own in enumerate(taken) if not own.all()), len(taken))
        if n_whole < _SIZES_FOR_GROWTH:
            return None
        totals, left = [own.sum() for own in taken[:n_whole]], 0.0
        for own in taken[n_whole:]:
            growth = max(sum(totals[-2:]) / sum(totals[-4:-2]), 1)  # over two sizes
            # The mean of what the last size and the one before it each foretell.
            expected = np.sqrt(totals[-1] * growth**0.5 * totals[-2] * growth)
            waiting = _shares(taken[n_whole - 1], len(own))[own == 0].sum()
            # The more of the size is done, the more its own times count against the expected one.
            rest = waiting * (own.sum() + waiting * expected)
            totals.append(own.sum() + rest)
            left += rest
        self._is_trusted |= _is_well_under_way(seconds, left)
        return left if self._is_trusted else None


def _shares(earlier: Floats, n_units: int) -> Floats:
    """The share of a size's time that each of its units will take, from the units' seconds in an earlier size."""
    done = np.append(0, earlier.cumsum()) / earlier.sum()
    return np.diff(np.interp(np.linspace(0, 1, n_units + 1), np.linspace(0, 1, len(done)), done))


def _is_well_under_way(seconds: Floats, left: float) -> bool:
    return bool(seconds.sum() >= _TRUSTED_SHARE * (seconds.sum() + left))
