"""`fewgenes.scan_classes`: a scan for each class against the rest, or against each other class."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import TYPE_CHECKING, Any

from fewgenes.common.progress import ProgressOption
from fewgenes.data.classes import all_classes, choose_classes
from fewgenes.data.coerce import in_layer
from fewgenes.data.dataset import Dataset
from fewgenes.execution.problem import Problem
from fewgenes.execution.running import ScanInterrupted, run
from fewgenes.execution.series import SeriesMeter
from fewgenes.execution.threads import thread_count
from fewgenes.options.scan import ScanOptions
from fewgenes.results.class_scans import ClassScans, folder_names
from fewgenes.search.scanning import scan_input

if TYPE_CHECKING:
    from fewgenes.execution.estimating import Estimate
    from fewgenes.storage.folder import Folder

MOST_COMPARISONS = 5000


def scan_classes(
    X: Any,
    y: Any = None,
    *,
    against: str = "rest",
    threads: int | None = None,
    progress: ProgressOption = None,
    checkpoint: Any = None,
    force: bool = False,
    client: Any = None,
    **options: Any,
) -> ClassScans:
    """Scan every class of a study.

    Parameters
    ----------
    against : "rest" or "each"
        "rest" tells each class from all the others together; the results are keyed by class. "each" compares every
        two classes, keyed by (positive, negative); with `direction="up"` it does so both ways round.
    X, y, threads, progress, checkpoint, force, client, **options
        As for `fewgenes.scan`, without `positive`, `negative` and `shard`.

    Examples
    --------
    >>> import fewgenes as fg
    >>> scans = fg.scan_classes(fg.datasets.leukemia(), "subtype", max_size=1)
    >>> list(scans)
    ['AML', 'B-cell ALL', 'T-cell ALL']
    """
    if checkpoint is not None and not force:
        from fewgenes.search.earlier_input import input_to_resume

        X = input_to_resume(in_layer(X, options.pop("layer", None)), y, None, checkpoint, stacklevel=2)
    study, n_threads = _Study.of(X, y, against, options), thread_count(threads)
    if checkpoint is None:
        return _scan_all(study, n_threads, progress, None, client)

    from fewgenes.results.files.classes import claim, write_summary
    from fewgenes.storage.folder import holding

    with holding(checkpoint, force) as folder:
        claim(folder, folder_names(study.comparisons, against))
        scans = _scan_all(study, n_threads, progress, folder, client)
        write_summary(scans, folder.path)
        return scans


def estimate_classes(X: Any, y: Any = None, *, against: str, threads: int | None = None, **options: Any) -> Estimate:
    from fewgenes.execution.estimating import project_many

    study = _Study.of(X, y, against, options)
    return project_many(study.problems(), len(study.comparisons), thread_count(threads))


@dataclass(frozen=True)
class _Study:
    data: Dataset
    options: ScanOptions
    against: str
    comparisons: list[Any]

    @classmethod
    def of(cls, X: Any, y: Any, against: str, options: dict[str, Any]) -> _Study:
        if against not in ("rest", "each"):
            raise ValueError(f"against must be 'rest' or 'each', not {against!r}.")
        if given := [name for name in ("positive", "negative", "shard") if options.pop(name, None) is not None]:
            raise ValueError(f"{given[0]} (--{given[0]}) is for a scan of one class, so it cannot go with against.")
        X, cohorts = in_layer(X, options.pop("layer", None)), options.pop("cohorts", None)
        checked = ScanOptions(**options)
        data = scan_input(X, y, cohorts, checked, stacklevel=3)
        if data.y is None:
            raise ValueError("A scan needs labels: pass y, or give labels= to fewgenes.read.")
        return cls(data, checked, against, _comparisons(data.y, against, both_ways=checked.direction == "up"))

    def problems(self) -> Iterator[Problem]:
        for comparison in self.comparisons:
            yield Problem.pose(self.data, self.options, *([comparison] if self.against == "rest" else comparison))


def _comparisons(labels: Any, against: str, both_ways: bool) -> list[Any]:
    classes = all_classes(labels)
    if (len(classes) if against == "rest" else len(classes) * (len(classes) - 1) // 2) > MOST_COMPARISONS:
        raise ValueError(
            f"The labels have {len(classes):,} classes, which makes more than {MOST_COMPARISONS:,} comparisons. "
            "Check that they are the right column."
        )
    if against == "rest":
        return classes
    if both_ways:
        return list(permutations(classes, 2))
    pairs = map(choose_classes, map(list, combinations(classes, 2)))
    return [(pair.positive, pair.negative[0]) for pair in pairs]


def _scan_all(study: _Study, threads: int, progress: ProgressOption, folder: Folder | None, client: Any) -> ClassScans:
    total, names = len(study.comparisons), folder_names(study.comparisons, study.against)
    results: dict[Hashable, Any] = {}
    scans = ClassScans(results, study.against, total)
    whole = None
    try:
        with SeriesMeter(progress, total) as meter:
            for comparison, name, problem in zip(study.comparisons, names, study.problems(), strict=True):
                if problem.data.X is study.data.X:  # no sample was set aside
                    matrix = whole = whole or problem.matrix(threads)
                else:
                    matrix = problem.matrix(threads)
                results[comparison] = run(
                    problem,
                    threads,
                    meter,
                    matrix,
                    folder=None if folder is None else folder.child(name),
                    client=client,
                )
                meter.finish(results[comparison].seconds)
    except KeyboardInterrupt as stop:
        if isinstance(stop, ScanInterrupted):
            results[study.comparisons[len(results)]] = stop.result
        raise ScanInterrupted(scans) from stop.__cause__ or stop
    return scans
