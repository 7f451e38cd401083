"""Running a scan's work units on this machine, and gathering what they find."""

import time

import numpy as np

from fewgenes import _core
from fewgenes.search.machine import usable_memory
from fewgenes.search.problem import Problem, heed_signals
from fewgenes.search.progress import ProgressMeter, ProgressOption
from fewgenes.search.result import ScanResult
from fewgenes.search.rows import Rows

# At the peak, while the table is sorted and built.
_BYTES_PER_PANEL = 500
_SURELY_FITS = 500_000


class ScanInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a scan. `result` holds the best panels so far, marked partial."""

    def __init__(self, result: ScanResult) -> None:
        super().__init__(
            f"The scan was stopped at {result.coverage:.1%}. The best panels so far are in this exception's `result`; "
            "at a prompt or in a notebook, that is `sys.last_value.result`."
        )
        self.result = result


class TooManyPanels(ValueError, MemoryError):
    """Keeping the panels would exhaust memory."""


def run(problem: Problem, threads: int, progress: ProgressOption, matrix: _core.Matrix | None = None) -> ScanResult:
    """Scan to the end. Problems with the same compared samples may share `matrix`."""
    began = time.perf_counter()
    matrix = matrix or problem.matrix(threads)
    scan = _core.Scan(matrix, problem.is_positive, problem.core_options(), threads, heed_signals)
    tally = _Tally(problem, scan)
    stopped = False
    with ProgressMeter(progress) as meter:

        def poll() -> None:
            tally.collect()
            meter(tally.coverage())

        try:
            scan.run(np.arange(len(scan.unit_sizes)), threads, poll)
        except KeyboardInterrupt:
            stopped = True
    tally.collect()
    rows = tally.rows(threads)
    result = ScanResult.of(
        problem,
        rows,
        dict.fromkeys(problem.sizes) if stopped else tally.counts(rows),
        hashes=problem.hashes(matrix),
        partial=stopped,
        coverage=tally.coverage() if stopped else 1.0,
        seconds=time.perf_counter() - began,
    )
    if stopped:
        raise ScanInterrupted(result)
    return result


class _Tally:
    def __init__(self, problem: Problem, scan: _core.Scan) -> None:
        self._problem, self._scan = problem, scan
        self._total = scan.unit_panels.sum()
        self._unit_counts = np.zeros(len(scan.unit_sizes), np.int64)
        self._parts: list[Rows] = []
        self._n_kept = 0

    def collect(self) -> None:
        panels, finished = self._scan.take()
        self._unit_counts[finished["unit"]] = finished["count"]
        top = self._problem.options.top
        if top is None:
            self._parts.append(Rows.from_core(panels))
            self._n_kept += len(self._parts[-1])
        else:
            self._n_kept = min(top, int(self._unit_counts.sum()))
        if self._n_kept > _SURELY_FITS and self._n_kept * _BYTES_PER_PANEL > usable_memory():
            raise TooManyPanels(
                f"The scan has found {self._n_kept:,} panels after {self.coverage():.1%} of its work, and keeping more "
                "would exhaust memory. Keep the best with top=1000 (add count=True for the total), or raise min_margin."
            )

    def coverage(self) -> float:
        return min(self._scan.covered / self._total, 1.0) if self._total else 1.0

    def rows(self, threads: int) -> Rows:
        if self._problem.options.top is None:
            return Rows.join(self._parts).in_order()
        return Rows.from_core(self._scan.best(threads, heed_signals))

    def counts(self, rows: Rows) -> dict[int, int | None]:
        options, sizes = self._problem.options, self._scan.unit_sizes
        if not options.prunes:
            return {size: int(self._unit_counts[sizes == size].sum()) for size in self._problem.sizes}
        listed = {size: int((rows.size == size).sum()) for size in self._problem.sizes}
        return {size: None if count == options.top else count for size, count in listed.items()}
