"""Shuffles that the command runs by itself, where luck is possible and they cost a few seconds."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fewgenes.common.progress import ProgressMeter, ProgressOption
from fewgenes.data.dataset import Dataset
from fewgenes.data.technical.labellings import Labellings
from fewgenes.execution.resampling import Report, resample
from fewgenes.results.bound import RULES_OUT_LUCK, sizes_in_doubt, sizes_within_luck, why_bound_fails
from fewgenes.results.doubts import comparisons, confounders_of, strata
from fewgenes.results.result import ScanResult
from fewgenes.search.rescanning import Rescanner
from fewgenes.validation.permutation import attach, null_record, prepare
from fewgenes.validation.shuffling import Shuffler
from fewgenes.validation.significance import NullRecord, PermutationTest

# So many shuffles, if they are expected to take no longer than this.
_PLANS = ((1000, 3.0), (200, 4.0))
_PILOT_SHUFFLES = 4
# A first look at 59 shuffles ends the test if none does as well, or if five do. The second way to stop prevents more
# false findings than the first one adds, so the whole test keeps its level of 5%.
FIRST_LOOK, CLEAR, HOPELESS = 60, 0.02, 0.1
# A whole test that is as quick as this needs no first look.
_MOMENT_SECONDS = 0.25
# Where the bound does not hold, only shuffles can give any verdict, so those of the smallest size may take longer.
_PATIENCE_WITHOUT_BOUND = 4
# The pilot can be wrong, as when a few labellings give millions of panels.
_GIVE_UP_SECONDS = 15.0


def shuffle_if_quick(
    result: ScanResult, data: Dataset, shuffler: Shuffler, progress: ProgressOption = False
) -> PermutationTest | None:
    """Test as many sizes as there is time for, provided that one of them is in doubt. It chooses how many shuffles."""
    doubts = [] if result.partial or data.made_with_labels else sizes_in_doubt(result)
    if not doubts:
        return None
    whole = prepare(result, data, shuffler.threads)
    labellings = Labellings(result.is_positive, whole.problem.data.groups, strata(result))
    pilot = labellings.sample(_PILOT_SHUFFLES, np.random.default_rng(shuffler.seed))
    # The comparisons share the time, and each needs enough shuffles to reach its share of 0.05.
    patience, fewest = min(2 / comparisons(result), 1), round(comparisons(result) / RULES_OUT_LUCK)
    n_sets = 1 + len(confounders_of(result))
    plans = [
        (max(n_shuffles, fewest), seconds * patience * shuffler.threads / n_sets) for n_shuffles, seconds in _PLANS
    ]
    extra = _PATIENCE_WITHOUT_BOUND * n_sets if why_bound_fails(result) else 1
    last_resort = (plans[-1][0], plans[-1][1] * extra)

    chosen = None
    for size in range(doubts[0], result.options.max_size + 1):
        rescanner = whole.up_to(size)
        n_shuffles, seconds = _affordable(
            rescanner, pilot, labellings.count, plans if chosen else [*plans, last_resort]
        )
        if not n_shuffles:
            break
        chosen = rescanner, replace(shuffler, n_shuffles=n_shuffles), seconds * n_sets / shuffler.threads
    if chosen is None:
        return None
    rescanner, shuffler, seconds = chosen
    with suppress(TimeoutError), ProgressMeter(progress, "Shuffling") as meter:
        report = _Deadline(_GIVE_UP_SECONDS * patience * extra, meter)
        record = _first_look(result, rescanner, shuffler, report) if seconds > _MOMENT_SECONDS else None
        return attach(record or null_record(result, rescanner, shuffler, report), result)
    return None


def _first_look(result: ScanResult, rescanner: Rescanner, shuffler: Shuffler, report: Report) -> NullRecord | None:
    """The test on a few shuffles, if that leaves no doubt."""
    few = replace(shuffler, n_shuffles=FIRST_LOOK * comparisons(result) - 1)
    if few.n_shuffles >= shuffler.n_shuffles:
        return None
    beats_free = result.data.groups is None and not sizes_within_luck(result)
    record = null_record(result, rescanner, few, lambda _: report(0.0), skips_free=beats_free)
    p = PermutationTest(result, record).adjusted_p_value
    if CLEAR < p < HOPELESS:
        return None
    if p > CLEAR and record.kept_variable is not None:  # only free shuffles can tell an artefact from luck
        return null_record(result, rescanner, few, report)
    return record


def _affordable(
    rescanner: Rescanner, pilot: np.ndarray, n_labellings: int, plans: Sequence[tuple[int, float]]
) -> tuple[int, float]:
    """How many shuffles there is time for, and their seconds on one thread. The pilot ends once the answer is none."""
    longest_each = [seconds / min(n_shuffles, n_labellings) for n_shuffles, seconds in plans]
    began = time.perf_counter()
    try:
        resample(rescanner.on_labels, pilot, 1, _Deadline(min(max(longest_each) * len(pilot), 1.0)))
    except TimeoutError:
        return 0, 0.0
    each = (time.perf_counter() - began) / len(pilot)
    n_shuffles = next((plan[0] for plan, longest in zip(plans, longest_each, strict=True) if each <= longest), 0)
    return n_shuffles, each * min(n_shuffles, n_labellings)


class _Deadline:
    """Stands in for a progress function, and raises when the time is up."""

    def __init__(self, seconds: float, report: Report = lambda _: None) -> None:
        self._end, self._report = time.perf_counter() + seconds, report

    def __call__(self, share: float) -> None:
        if time.perf_counter() > self._end:
            raise TimeoutError
        self._report(share)
