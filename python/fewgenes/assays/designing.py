"""`fewgenes.design`."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from fewgenes.assays import tables
from fewgenes.assays.assay import Assay, Assays
from fewgenes.assays.choice import Chooser
from fewgenes.assays.conclusion import conclude, shuffle_labels
from fewgenes.assays.held_out import cross_validate
from fewgenes.assays.methods import methods
from fewgenes.assays.recommendation import SUBSTITUTE_COLUMNS, Recommendation
from fewgenes.assays.rules import Candidate, best_rules
from fewgenes.assays.shortlist import Shortlist
from fewgenes.assays.study import Study, TooFewSamples
from fewgenes.common.checks import several
from fewgenes.common.progress import ProgressMeter, ProgressOption, part
from fewgenes.common.wording import counted
from fewgenes.data.cells import check_room_to_work, reduced
from fewgenes.data.classes import all_classes
from fewgenes.data.coerce import as_dataset, in_layer
from fewgenes.data.dataset import Dataset
from fewgenes.data.preprocessing import Step
from fewgenes.data.readiness import comparison
from fewgenes.execution.resampling import Report
from fewgenes.execution.running import ScanInterrupted
from fewgenes.execution.threads import thread_count
from fewgenes.options.declaration import called_as
from fewgenes.options.design import RULES, DesignOptions
from fewgenes.results.class_scans import ClassScans
from fewgenes.search.ratios import ratio_complaint, warn_of_unlogged
from fewgenes.validation.significance import PermutationTest
from fewgenes.validation.verdict import confounder_table

_MOST_CLASSES = 100
# Rough shares of the time: the first of the whole, and the second of the rest.
_SHUFFLING, _CROSS_VALIDATING = 0.25, 0.5


@dataclass(eq=False)
class _Design(DesignOptions):
    """The options, with what to design on and how to run it."""

    X: Any
    y: Any = None
    _: KW_ONLY
    layer: str | None = None
    groups: Any = None
    cohorts: Any = None
    positive: Any = None
    negative: Any = None
    steps: Sequence[Step] | None = None
    threads: int | None = None
    progress: ProgressOption = None


@called_as(_Design)
def design(call: _Design) -> Any:
    """Recommend the smallest panel and rule that do about as well as the best, and say how well that is.

    Parameters
    ----------
    X, y, layer : as for `fewgenes.scan`
    groups, cohorts : optional
        Each sample's patient, and its study or site, or the names of those columns; by default a Dataset's own. A
        group is never split, and each cohort is held out in turn.
    positive, negative : optional
        As for `fewgenes.scan`. With more than two classes and neither, each class gets a panel against the rest.
    steps : steps of `fewgenes.preprocessing`
        Fitted inside each fold. By default the scale of the values chooses them; `steps=()` leaves them as they are.
    {options}
    threads, progress
        As for `fewgenes.scan`. The result does not depend on the threads.

    Returns
    -------
    Assay, or for each of many classes, a mapping from the class to its Assay
    """
    options, threads = DesignOptions.of(call), thread_count(call.threads)
    if not all(isinstance(step, Step) for step in several(call.steps or ())) or isinstance(call.steps, Step):
        raise ValueError("steps takes a list of the steps of fewgenes.preprocessing.")
    data = as_dataset(in_layer(call.X, call.layer), call.y, call.groups, call.cohorts, allow_missing=True)
    if data.y is None:
        raise ValueError("A design needs labels: pass y, or give labels= to fewgenes.read.")
    has_sides = comparison(data, call.positive, call.negative, multiclass=True)[1] is not None
    positives = [call.positive] if has_sides else all_classes(data.y)
    if len(positives) > _MOST_CLASSES:
        raise ValueError(
            f"The labels have {len(positives):,} classes, and a design takes at most {_MOST_CLASSES}. Check that they "
            "are the right column, or name one class with positive (--positive)."
        )

    @lru_cache(maxsize=1)  # each holds a copy of the matrix
    def study_of(positive: Any) -> Study:
        return _checked(Study.of(data, positive, call.negative, call.steps, options), options)

    with ProgressMeter(call.progress, "Designing") as meter, warnings.catch_warnings():
        meter(0)
        # What a fold lacks, and the whole study has, is no concern of the user's.
        warnings.filterwarnings("ignore", r"(Only \d+ of \d+|No) pairs? w|Set aside the cohorts")
        try:
            tests = _tests(study_of, positives, options, threads, part(meter, 0, _SHUFFLING))
            reports = _parts(part(meter, _SHUFFLING, 1), len(tests))
            assays = {
                positive: _design(study_of(positive), test, options, threads, report)
                for (positive, test), report in zip(tests.items(), reports, strict=True)
            }
        except ScanInterrupted as stop:  # whose result is that of some fold
            raise (stop.__cause__ or KeyboardInterrupt()) from None
        meter(1)
    return assays[call.positive] if has_sides else Assays(assays)


def _checked(study: Study, options: DesignOptions) -> Study:
    X = study.prepared.X
    check_room_to_work(X)
    n_genes = int((study.usable(X) & (reduced(X, np.fmin, 0) < reduced(X, np.fmax, 0))).sum())
    if n_genes < (1 if options.rule in (None, "plane") else 2):
        raise ValueError(
            f"No rule can be made, with {counted(n_genes, 'varying gene')} left. Check include (--include), exclude "
            "(--exclude) and the filters."
        )
    return study


def _tests(
    study_of: Callable[[Any], Study], positives: list[Any], options: DesignOptions, threads: int, report: Report
) -> dict[Any, PermutationTest]:
    """The shuffles of every class come first, since each verdict allows for the others."""
    results = {}
    for positive, own in zip(positives, _parts(report, len(positives)), strict=True):
        try:
            results[positive] = shuffle_labels(study_of(positive), options, len(positives), threads, own)
        except TooFewSamples as refusal:
            if not results and positive == positives[-1]:
                raise
            warnings.warn(f"{refusal} That class gets no panel.", stacklevel=4)
    if len(positives) > 1:
        ClassScans(results, "rest", len(positives)).settle_verdicts()
    return {positive: PermutationTest(result) for positive, result in results.items()}


def _design(study: Study, test: PermutationTest, options: DesignOptions, threads: int, report: Report) -> Assay:
    training = Shortlist(replace(study.prepared, y=study.sides.y), study.usable(study.prepared.X))
    fitted = {
        Candidate(rule, size): each
        for rule in _rules(study.prepared, options)
        for size, each in best_rules(training, rule, options.max_size, threads, part(report, 0, 0)).items()
    }
    if not fitted:
        raise ValueError("No rule of this kind tells the classes apart at all, even on these samples.")
    candidates = sorted(fitted, key=lambda candidate: (candidate.size, RULES.index(candidate.rule)))
    held_out = cross_validate(study, candidates, options.seed, threads, part(report, 0, _CROSS_VALIDATING))
    chooser = Chooser(held_out, options)
    column, cut = chooser.choose(held_out.weights)
    rates = chooser.corrected_rates(lambda: report(_CROSS_VALIDATING))
    verdict = conclude(test, rates.balanced_accuracy, study)

    chosen = None
    if verdict.answer == "yes":
        chosen = Recommendation(study, training, candidates[column], fitted[candidates[column]], cut)
    return Assay(
        positive=study.task.classes[0],
        negative=study.task.classes[1],
        options=replace(options, include=None, exclude=None),
        conclusion=verdict,
        confounders=confounder_table(test),
        **vars(rates),
        sizes=tables.sizes(chooser, None if chosen is None else column),
        cohorts=tables.cohorts(held_out, column, cut),
        scores=tables.scores(held_out, column),
        cut=cut,
        held_out=held_out.folds.design,
        preparation=study.account(),
        notes=[*study.notes, *held_out.folds.notes],
        methods=methods(held_out, test),
        **_recommended(chosen, options.seed, threads, part(report, _CROSS_VALIDATING, 1)),
    )


def _rules(prepared: Dataset, options: DesignOptions) -> Sequence[str]:
    """Ratios are left out of the comparison where the values are no logarithms."""
    if options.rule == "ratio":
        warn_of_unlogged(prepared.X, stacklevel=5)
    if options.rule is not None:
        return [options.rule]
    return [rule for rule in RULES if rule != "ratio" or ratio_complaint(prepared.X) is None]


def _recommended(chosen: Recommendation | None, seed: int, threads: int, report: Report) -> dict[str, Any]:
    """The attributes of an Assay that only a finding has."""
    if chosen is None:
        empty = {name: pd.DataFrame(columns=["gene"]) for name in ("panel", "directions", "annotation")}
        empty["substitutes"] = pd.DataFrame(columns=SUBSTITUTE_COLUMNS)
        return empty | dict.fromkeys(["model", "rule", "training_accuracy", "doublings", "may_be_ct"])
    panel = chosen.panel(seed, threads, part(report, 0, 0.9))
    substitutes = chosen.substitutes(threads, part(report, 0.9, 0.9))
    return {
        "model": chosen.model,
        "rule": chosen.candidate.rule,
        "panel": panel,
        "directions": chosen.directions,
        "substitutes": substitutes,
        "annotation": chosen.annotation(list(dict.fromkeys([*panel["gene"], *substitutes["substitute"].dropna()]))),
        "training_accuracy": chosen.training_accuracy,
        "doublings": chosen.doublings,
        "may_be_ct": chosen.may_be_ct,
    }


def _parts(report: Report, number: int) -> list[Report]:
    return [part(report, at / number, (at + 1) / number) for at in range(number)]
