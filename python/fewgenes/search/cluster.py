"""The engine that runs a scan's units on Dask."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewgenes import _core
from fewgenes.data.dataset import Dataset
from fewgenes.search.ledger import Bar, Harvest, Ledger
from fewgenes.search.plan import Plan
from fewgenes.search.problem import Problem, gene_major
from fewgenes.search.rows import Rows
from fewgenes.search.signals import uninterrupted
from fewgenes.search.spreading import spread

_Task = tuple[NDArray[np.intp], list[Bar]]
_Answer = tuple[list[Harvest], Rows | None]

# Long enough to hide Dask's overhead, and the cost of sending the best panels back.
_TASK_SECONDS, _SECONDS_A_BEST_PANEL = 0.5, 2e-4


class ClusterEngine:
    def __init__(self, client: Any, problem: Problem, ledger: Ledger) -> None:
        self._client, self._ledger = client, ledger
        # Workers need only the numbers, so ids and annotation stay here.
        values = pd.DataFrame(gene_major(problem.data.X.to_numpy()), copy=False)
        options = replace(problem.options, require=(), exclude=())
        bare = replace(problem, data=Dataset(values), positive=True, negative=[False], options=options)
        self._job = _ScanJob(bare, ledger.plan.fingerprint)
        self._to_do = ledger.to_do()
        self._lengths = dict.fromkeys(problem.sizes, 1)

    def run(self, tick: Callable[[], None]) -> None:
        spread(self._client, self._job, self._next_task, self._receive, tick)

    def settle(self) -> None:
        """The ledger is up to date after every task."""

    def covered(self) -> float:
        return self._ledger.done()

    def _next_task(self, n_threads: int) -> _Task | None:
        if not len(self._to_do):
            return None
        sizes = self._ledger.plan.sizes[self._to_do]
        # Tasks shrink towards the end, so that all threads finish together.
        length = min(self._lengths[sizes[0]], int((sizes == sizes[0]).sum()), max(len(sizes) // (4 * n_threads), 1))
        units, self._to_do = self._to_do[:length], self._to_do[length:]
        return units, self._ledger.bars()

    def _receive(self, answer: _Answer) -> None:
        harvests, best = answer
        top = self._ledger.options.top or 0
        with uninterrupted():
            if best is not None:
                self._ledger.add_best(best, top)
            for harvest in harvests:
                self._ledger.add(harvest)
        units = np.concatenate([harvest.units for harvest in harvests])
        seconds = sum(harvest.seconds.sum() for harvest in harvests)
        wanted = _TASK_SECONDS + _SECONDS_A_BEST_PANEL * (0 if best is None else len(best))
        growth = min(wanted / max(seconds, 1e-9), 4)
        self._lengths[self._ledger.plan.sizes[units[0]]] = max(int(len(units) * growth), 1)


@dataclass(frozen=True)
class _ScanJob:
    problem: Problem
    plan: str

    @cached_property
    def _matrix(self) -> _core.Matrix:
        return self.problem.matrix(1, None)

    def start(self) -> Callable[[_Task, Callable[[], None]], _Answer]:
        scan = _core.Scan(self._matrix, self.problem.is_positive, self.problem.core_options(), 1, None)
        if Plan(scan).fingerprint != self.plan:
            raise ValueError("A Dask worker has another version of fewgenes. Install the same one everywhere.")

        def work(task: _Task, poll: Callable[[], None]) -> _Answer:
            units, bars = task
            harvests = []

            def collect() -> None:
                harvests.append(Harvest.take(scan))
                poll()

            for bar in bars:
                scan.raise_bar(*bar)
            scan.run(units, 1, collect)
            collect()
            news = [harvest for harvest in harvests if len(harvest.units) or harvest.rows is not None]
            return news, Rows.from_core(scan.best(1, None)) if self.problem.options.top else None

        return work
