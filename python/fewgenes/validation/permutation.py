"""`fewgenes.permutation_test`."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from fewgenes.common.checks import whole_number
from fewgenes.common.progress import ProgressMeter, ProgressOption
from fewgenes.common.signals import sigterm_interrupts
from fewgenes.data.cells import check_room_to_work
from fewgenes.data.coerce import as_dataset, in_layer
from fewgenes.data.dataset import Dataset
from fewgenes.data.technical import cohort_name
from fewgenes.data.technical.association import Slots, with_score
from fewgenes.data.technical.confounding import Confounder, confounders
from fewgenes.data.technical.labellings import Labellings
from fewgenes.data.technical.measures import OVERALL_LEVEL, is_logged, without_level
from fewgenes.execution.problem import Problem
from fewgenes.execution.resampling import Report
from fewgenes.execution.running import run
from fewgenes.execution.threads import thread_count
from fewgenes.options.scan import ScanOptions
from fewgenes.results import doubts
from fewgenes.results.bound import RULES_OUT_LUCK, ranks_by_errors
from fewgenes.results.files.identity import current_hashes
from fewgenes.results.files.saving import add_analyses
from fewgenes.results.result import ScanResult
from fewgenes.results.verdict import PLAIN_LINK
from fewgenes.search.rescanning import Outcomes, Rescanner
from fewgenes.search.scanning import scan
from fewgenes.storage.folder import holding
from fewgenes.validation.records import Link
from fewgenes.validation.shuffling import MOST_SHUFFLES, Shuffler
from fewgenes.validation.significance import NullRecord, PermutationTest, listed_errors

_MOST_LABELS = 2_000_000_000  # shuffles times samples, a byte each
# Where the scan did not count its panels, they are counted up to here, or as far as the p-value needs.
_COUNTED_AT_LEAST = 1_000_000


def permutation_test(
    X: Any,
    y: Any = None,
    *,
    layer: str | None = None,
    n_shuffles: int = 1000,
    seed: int = 0,
    groups: Any = None,
    cohorts: Any = None,
    technical: Any = None,
    comparisons: int = 1,
    null: str = "labels",
    result: ScanResult | None = None,
    whole_null: bool = False,
    threads: int | None = None,
    progress: ProgressOption = None,
    client: Any = None,
    checkpoint: Any = None,
    force: bool = False,
    **options: Any,
) -> PermutationTest:
    """Scan, then repeat the whole search on shuffled labels to see how often chance does as well.

    Where a technical variable such as the batch or the library size goes with the class, the labels are also shuffled
    within it, and the result is a finding only if it beats those shuffles too.

    Parameters
    ----------
    X, y, layer
        As for `fewgenes.scan`.
    n_shuffles : int
        Where the study has at most twice as many other labellings, each is run once and the p-values are exact.
    seed : int
        With the data and the options, it fixes the outcome.
    groups : a value for each sample, or the name of a column of the samples' annotation
        The patient that each sample came from; a Dataset brings its own. Labels move within a group that has both
        classes, and whole groups of one class swap labels. False says that the samples are independent.
    technical : names of columns of the samples' annotation
        The technical ones, in place of those named like a batch. An empty list turns all technical checks off.
    comparisons : int
        How many comparisons this is one of; the verdict allows for them, given 20 shuffles or more for each. A result
        of `fewgenes.scan_classes` knows its own.
    null : "labels" or "uniform"
        "uniform" keeps the labels and draws each gene uniformly over its range, as Grate did. That ignores the
        correlation between genes, so it is a point of reference, and not a valid test.
    result : ScanResult
        A finished scan of this data, to test instead of scanning again. It keeps the outcome.
    whole_null : bool
        With `max_errors=None`, also find each shuffle's best panel where it is worse than every listed one. That
        completes the histogram, changes no p-value, and can take many times as long.
    checkpoint : folder
        The scan and the shuffles are saved here, and the same call resumes them.
    cohorts, threads, progress, client, force, **options
        As for `fewgenes.scan`: `max_size`, `max_errors`, `positive` and so on.

    Examples
    --------
    >>> import fewgenes as fg
    >>> fg.permutation_test(fg.datasets.leukemia(), n_shuffles=99).p_values
    {1: 0.01, 2: 0.01}
    """
    X = in_layer(X, layer)
    if technical is not None:
        X, y, groups, cohorts = as_dataset(X, y, groups, cohorts).with_technical(technical), None, None, None
    data = as_dataset(X, y, groups, cohorts)
    check_request(data, n_shuffles, seed, null)
    family = doubts.Family(whole_number(comparisons, "comparisons", 1))
    if result is not None and (given := [*options, *["checkpoint"] * (checkpoint is not None)]):
        raise ValueError(f"The result brings its own options, so leave out {', '.join(given)}.")
    with ExitStack() as stack:
        folder = None if checkpoint is None else stack.enter_context(holding(checkpoint, force))
        if folder is not None:
            stack.enter_context(sigterm_interrupts())
        if result is None:
            result = scan(data, threads=threads, progress=progress, client=client, checkpoint=folder, **options)
        shuffler = Shuffler(n_shuffles, int(seed), thread_count(threads), client, folder)
        rescanner = prepare(result, data, shuffler.threads, whole_null=whole_null)
        if family.comparisons > 1:
            result.analyses = result.analyses | {family.name: family}
        test = run_test(result, rescanner, shuffler, progress, null)
        if folder is not None:
            add_analyses(result, folder.path)
        return test


def check_request(data: Dataset, n_shuffles: int, seed: int, null: str) -> None:
    """Refuse a test that cannot be run, or would mislead, before any scan."""
    whole_number(n_shuffles, "n_shuffles (--shuffles)", 1, min(MOST_SHUFFLES, _MOST_LABELS // len(data.X)))
    whole_number(seed, "seed", 0)
    if null not in ("labels", "uniform"):
        raise ValueError(f"null must be 'labels' or 'uniform', not {null!r}.")
    if null == "uniform":
        check_room_to_work(data.X)
    if data.made_with_labels:
        raise ValueError(
            "The labels went into these values, as class-mean imputation does, so the real labels would beat any "
            "shuffle. Prepare the data without them (ImputeNeighbours, --impute knn)."
        )


def prepare(result: ScanResult, data: Dataset, threads: int, *, whole_null: bool = False) -> Rescanner:
    """What repeats the scan that gave `result`, once `data` is known to be its input."""
    if result.partial:
        raise ValueError("A partial result cannot be tested against whole scans of shuffles. Finish the scan first.")
    problem = Problem.pose(data, result.options, result.positive, result.negative)
    matrix = problem.matrix(threads)
    stored = current_hashes(result.hashes, problem.data.X)
    if differing := [name for name, digest in problem.hashes(matrix).items() if stored[name] != digest]:
        raise ValueError(
            f"This is not the data that the result was scanned from: its {' and '.join(differing)} differ."
        )
    prunes = ranks_by_errors(result) and not result.options.limits_errors and len(result.source) and not whole_null
    return Rescanner(problem, matrix, _errors_that_matter(result.abridged()) if prunes else [])


def run_test(
    result: ScanResult, rescanner: Rescanner, shuffler: Shuffler, progress: ProgressOption, null: str = "labels"
) -> PermutationTest:
    """Run the shuffles, and leave their record in `result`."""
    with ProgressMeter(progress, "Shuffling") as meter:
        record = null_record(result, rescanner, shuffler, meter, null)
        meter(1.0)
    return attach(record, result)


def attach(record: NullRecord, result: ScanResult) -> PermutationTest:
    result.analyses = result.analyses | {record.name: record}
    return PermutationTest(result)


def null_record(
    result: ScanResult,
    rescanner: Rescanner,
    shuffler: Shuffler,
    report: Report,
    null: str = "labels",
    *,
    skips_free: bool = False,
) -> NullRecord:
    """With `skips_free`, the first shuffles already keep to a variable. Such a record can tell only of a finding."""
    problem, strata = rescanner.problem, doubts.strata(result)
    groups, suspects = None, []
    if null == "labels":
        groups, is_symmetric = problem.data.groups, problem.options.direction == "any"
        suspects = confounders(problem.data, problem.is_positive, strata, is_symmetric=is_symmetric)

    def stage(number: int) -> Report:
        """The free shuffles come first, then those within each variable, and perhaps the centred test."""
        n_stages = 1 + len(suspects) + any(suspect.name == OVERALL_LEVEL for suspect in suspects)
        return lambda share: report((number + share) / n_stages)

    kept = next((suspect for suspect in suspects if skips_free and not suspect.fixes_class), None)
    labellings = Labellings(problem.is_positive, groups, strata) if kept is None else kept.labellings
    if null == "uniform":
        free = shuffler.uniform(rescanner, stage(0))
    else:
        free = shuffler.labels(rescanner, labellings, stage(0))
    counts, floors = _real_counts(result, rescanner, free.outcomes, shuffler.threads, lambda: stage(0)(1.0))
    n_groups = None if groups is None else int(groups.nunique())
    record = NullRecord(null, shuffler.seed, n_groups, bool(rescanner.most_errors), counts, floors, free)
    if null == "uniform":
        return record

    test, links = PermutationTest(result, record), _links(result, problem.data, suspects)
    stands = test.p_value <= RULES_OUT_LUCK
    stands &= not any(suspect.fixes_class and suspect.name != OVERALL_LEVEL for suspect in suspects)
    # The overall level comes last, so that it is known by then whether it alone defeats the finding.
    for at, suspect in enumerate(suspects):
        if stands and not suspect.fixes_class:
            is_cohort = strata is not None and suspect.name == cohort_name(problem.data)
            is_kept_anyway = is_cohort if kept is None else suspect is kept
            within = free if is_kept_anyway else shuffler.labels(rescanner, suspect.labellings, stage(1 + at))
            links[at] = replace(links[at], shuffles=within)
        if stands and suspect.name == OVERALL_LEVEL:
            p = _level_p_value(links[at], test.explains(links[at]), problem, shuffler, stage(2 + at))
            links[at] = replace(links[at], centred_p_value=p)
        stands = stands and not test.explains(links[at])
    return replace(record, links=tuple(links), kept_variable=None if kept is None else kept.name)


def _links(result: ScanResult, data: Dataset, suspects: list[Confounder]) -> list[Link]:
    """One for each suspect, and then one for each other column that is worth listing."""
    held = result.abridged()
    slots, scores = Slots(held.is_positive, data.groups), doubts.best_scores(held)

    def known(p: float) -> float | None:
        return None if math.isnan(p) else p

    links = []
    for suspect in suspects:
        p_score = None if scores is None else known(with_score(suspect.values, scores, slots))
        least = min((1 + suspect.mirrored) / suspect.labellings.count, 1.0) if suspect.fixes_class else None
        links.append(Link(suspect.name, True, suspect.p_class, p_score, least))
    others = doubts.linked_columns(held, data)
    return links + [Link(name, False, p_class, known(p_score)) for name, (p_class, p_score) in others.items()]


def _level_p_value(link: Link, explains: bool, problem: Problem, shuffler: Shuffler, report: Report) -> float | None:
    """The p-value without the overall level, where that overrules the shuffles within it."""
    if not is_logged(problem.data.X):
        # Depth scales every such value, and bands of a rough measure of it leave too much. So both tests must pass.
        p = None if explains or link.p_class >= PLAIN_LINK else _centred_p_value(problem, shuffler, report)
        return None if p is None or p <= RULES_OUT_LUCK else p
    if not explains:
        return None
    # Markers set the level of a small panel themselves. After the bands this is a second chance, so it counts double.
    chances = 1 if link.shuffles is None else 2
    p = _centred_p_value(problem, replace(shuffler, n_shuffles=chances * shuffler.n_shuffles), report)
    return None if p is None else min(chances * p, 1.0)


def _centred_p_value(problem: Problem, shuffler: Shuffler, report: Report) -> float | None:
    """Whether genes or pairs still tell the classes apart once each sample's level is subtracted."""
    data, options = problem.data, problem.options
    others = None if data.measures is None else data.measures.drop(columns=OVERALL_LEVEL)
    excluded = data.X.columns[problem.excluded].tolist()
    small = ScanOptions(rank="effect", max_size=2, top=1, direction=options.direction, exclude=excluded)
    try:
        centred = replace(data, X=without_level(data.X), measures=others)
        posed = Problem.pose(centred, small, problem.positive, problem.negative)
        matrix = posed.matrix(shuffler.threads)
        result = run(posed, shuffler.threads, False, matrix)
    except ValueError:  # nothing else varies, a class is too small for an effect size, or X is too large to be dense
        return None
    return PermutationTest(result, null_record(result, Rescanner(posed, matrix), shuffler, report)).p_value


def _real_counts(
    result: ScanResult, rescanner: Rescanner, outcomes: Outcomes, threads: int, poll: Callable[[], object]
) -> tuple[list[int] | None, list[int]]:
    """The real labels' count of each size, and the sizes at which it is only a floor, above every shuffle's."""
    if not result.options.limits_errors:
        return None, []
    counts, floors = [], []
    for size in range(1, rescanner.problem.options.max_size + 1):
        count = result.counts[size]
        if count is None:
            enough = max(int(outcomes.counts[:, size - 1].max()), _COUNTED_AT_LEAST, result.options.top or 0)
            count, is_whole = rescanner.count(size, enough, threads, poll)
            floors += [] if is_whole else [size]
        counts.append(count)
    return counts, floors


def _errors_that_matter(result: ScanResult) -> list[float]:
    """For each size, the most errors with which a shuffle could match a listed panel of that size or a larger one."""
    errors, sizes = listed_errors(result), result.rows.size
    return [float(errors[sizes >= size].max(initial=errors.min())) for size in range(1, result.options.max_size + 1)]
