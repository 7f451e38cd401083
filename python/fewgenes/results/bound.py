"""An upper bound on how many panels shuffled labels would give, from Cover's counting theorem."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fewgenes.rankings.margin import MARGIN
from fewgenes.results.doubts import comparisons, confounders_of

if TYPE_CHECKING:
    from fewgenes.results.result import ScanResult

# Below this many expected panels, a shuffle finds any at all in fewer than 1 case in 20.
RULES_OUT_LUCK = 0.05


def chance_bound(n_free: int, n_required: int, size: int, n_samples: int, n_positive: int, errors: int) -> float:
    """The most panels of this size, with at most so many errors, that shuffled labels give on average.

    A plane cuts n points in `size` dimensions in at most 2 sum C(n - 1, i) ways, over i up to `size`. Each cut lies
    within the errors of at most sum C(n, j) labellings, and the shuffle picks one of C(n, positives).
    """
    if not 0 <= size - n_required <= n_free:
        return 0.0
    cuts = math.log(2) + _log_sum(_log_choose(n_samples - 1, i) for i in range(min(size, n_samples - 1) + 1))
    near = _log_sum(_log_choose(n_samples, j) for j in range(min(errors, n_samples) + 1))
    logarithm = _log_choose(n_free, size - n_required) + cuts + near - _log_choose(n_samples, n_positive)
    return math.exp(min(logarithm, 700))


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _log_sum(logarithms: Iterable[float]) -> float:
    terms = list(logarithms)
    largest = max(terms)
    return largest + math.log(sum(math.exp(term - largest) for term in terms))


def sizes_found(result: ScanResult) -> list[int]:
    return [size for size, count in result.counts.items() if count or result.listed[size]]


def why_bound_fails(result: ScanResult) -> str | None:
    """The bound holds only for independent samples that differ by nothing but their class."""
    if result.data.made_with_labels:
        return "the labels went into the values"
    if result.data.groups is not None:
        return "the samples come in groups"
    return "a technical variable goes with the class" if confounders_of(result) else None


def sizes_in_doubt(result: ScanResult) -> list[int]:
    """The sizes whose best panel the bound does not put beyond luck."""
    return sizes_found(result) if why_bound_fails(result) else sizes_within_luck(result)


def sizes_within_luck(result: ScanResult) -> list[int]:
    """The same, were the samples independent and alike in all but their class."""
    sizes, limit = sizes_found(result), RULES_OUT_LUCK / comparisons(result)
    in_doubt = [size for size in sizes if result.chance_bound(size, result.best_errors(size)) >= limit]
    # A gene more never lowers the effect, so there the sizes stand or fall together.
    return in_doubt if ranks_by_errors(result) or in_doubt == sizes else []


def ranks_by_errors(result: ScanResult) -> bool:
    return result.options.ranking is MARGIN
