"""The one way a scan runs: an engine works through the units, a state gathers, and a checkpoint may keep it."""

from __future__ import annotations

import time
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from fewgenes import _core
from fewgenes.common.progress import ProgressMeter, ProgressOption, counted_down
from fewgenes.common.signals import sigterm_interrupts, uninterrupted
from fewgenes.execution.engines import Engine, LocalEngine
from fewgenes.execution.pacing import forecast_for
from fewgenes.execution.plan import Plan
from fewgenes.execution.problem import Problem, heed_signals
from fewgenes.execution.state import ScanState, total_counts
from fewgenes.execution.threads import scanning_threads
from fewgenes.results.memory import check_room
from fewgenes.results.result import ScanResult, Shard
from fewgenes.results.rows import RowSource

if TYPE_CHECKING:
    from fewgenes.execution.checkpoint import Checkpoint
    from fewgenes.storage.folder import Folder

_ADVICE = (
    "Keep the best with top=1000 (add count=True for the total), raise min_margin, or stream them all to disk with "
    "top=None and checkpoint=DIR (--top all --out DIR)."
)


class ScanInterrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped a scan. `result` holds the best panels so far, marked partial."""

    def __init__(self, result: Any) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return (
            f"The scan was stopped at {min(self.result.coverage, 0.999):.1%}. The best panels so far are in this "
            "exception's `result`; at a prompt or in a notebook, that is `sys.last_value.result`."
        )


def run(
    problem: Problem,
    threads: int,
    progress: ProgressOption,
    matrix: _core.Matrix | None = None,
    *,
    folder: Folder | None = None,
    shard: tuple[int, int] | None = None,
    client: Any = None,
) -> ScanResult:
    """Scan to the end. Problems with the same compared samples may share `matrix`.

    With `folder`, which the caller holds and later finishes, the scan resumes from it and leaves its result there.
    """
    job = _Run(problem, threads, matrix, shard, client)
    if folder is None:
        return job.complete(progress)

    from fewgenes.execution.checkpoint import Checkpoint

    checkpoint = Checkpoint(folder, problem, job.hashes, job.state)
    if (earlier := checkpoint.finished_result()) is not None:
        return earlier
    with sigterm_interrupts():
        checkpoint.open()
        return job.complete(progress, checkpoint)


class _Run:
    def __init__(
        self, problem: Problem, threads: int, matrix: _core.Matrix | None, shard: tuple[int, int] | None, client: Any
    ) -> None:
        self._began = time.perf_counter()
        self._problem, self._threads, self._client = problem, threads, client
        matrix = matrix or problem.matrix(threads)
        self._scan = problem.core_scan(matrix, threads, heed_signals)
        self.hashes = problem.hashes(matrix)
        self.state = ScanState(problem.options, Plan(self._scan), shard)

    def complete(self, progress: ProgressOption, checkpoint: Checkpoint | None = None) -> ScanResult:
        engine, stop = self._engine(), None
        try:
            self._work(engine, progress, checkpoint)
        except KeyboardInterrupt as interruption:
            stop = interruption
        engine.settle()
        if checkpoint is not None:
            with uninterrupted():
                checkpoint.save()
        result = self._result(engine, checkpoint, is_stopped=stop is not None)
        if checkpoint is not None:
            result = checkpoint.publish(result)
        if stop is not None:
            raise ScanInterrupted(result) from stop
        return result

    def _engine(self) -> Engine:
        if self._client is None:
            return LocalEngine(self._scan, self.state, self._threads)
        from fewgenes.execution.dask_engine import ClusterEngine

        return ClusterEngine(self._client, self._problem, self.state)

    def _work(self, engine: Engine, progress: ProgressOption, checkpoint: Checkpoint | None) -> None:
        state, options, began = self.state, self._problem.options, time.perf_counter()
        top = options.top

        def seconds_left() -> float | None:
            if forecast is None or (work := forecast.work_left(state.seconds)) is None:
                return None
            if self._client is None:
                return counted_down(work / scanning_threads(self._threads), time.perf_counter() - state.last_finish)
            return work * (time.perf_counter() - began) / max(float(state.seconds.sum()), 1e-9)

        def share() -> float:
            return min(engine.covered() / max(state.plan.panels[state.wanted].sum(), 1), 1.0)

        def tick() -> None:
            if checkpoint is not None and checkpoint.is_due():
                began = time.perf_counter()
                with uninterrupted():
                    engine.settle()
                    checkpoint.save()
                checkpoint.schedule(cost=time.perf_counter() - began)
            check_room(state.n_unsaved if top is None else min(top, int(state.counts.sum())), _ADVICE)
            meter(share(), seconds_left)

        with nullcontext(progress) if isinstance(progress, ProgressMeter) else ProgressMeter(progress) as meter:
            if checkpoint is not None and state.finished.any():
                meter.note(f"Resuming from the checkpoint in {checkpoint.folder.path}, at {share():.1%}.")
            units, forecast = state.to_do(), None
            if meter.is_shown and len(units):
                forecast = forecast_for(units, state.plan, prunes=options.prunes)
            engine.run(units if forecast is None else forecast.order, tick)

    def _result(self, engine: Engine, checkpoint: Checkpoint | None, is_stopped: bool) -> ScanResult:
        state, options = self.state, self._problem.options
        columns = None
        if options.top is None and checkpoint is not None and not is_stopped:
            rows: RowSource = checkpoint.spool.in_order()
            columns = checkpoint.spool.columns
        else:
            rows = state.all_unsaved().in_order() if state.best is None else state.best
        found, shard = state.found(), None
        if state.shard is not None:
            shard = Shard(*state.shard, state.plan.fingerprint, not is_stopped, found)
        partial = is_stopped or (shard is not None and shard.of > 1)
        covered = engine.covered() if is_stopped else state.done()
        return self._problem.result(
            rows,
            dict.fromkeys(found) if partial else total_counts(options, found, rows.listed),
            columns,
            hashes=self.hashes,
            partial=partial,
            coverage=min(covered / max(float(state.plan.panels.sum()), 1), 1.0) if partial else 1.0,
            seconds=time.perf_counter() - self._began + (0 if checkpoint is None else checkpoint.earlier_seconds),
            shard=shard,
        )
