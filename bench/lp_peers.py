"""Grate's method: one linear program a panel, in one reused model of a general solver.

Both solvers get the same program. With w = u - v and b = c - d, all at least 0, minimise sum(u + v) subject to
y (w x + b) >= 1. The margin is one over the optimum, and there is none where the classes do not separate.
"""

import ctypes
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

LP_SOLVE = Path("/usr/lib/lp_solve/liblpsolve55.so")  # from Debian's lp-solve


def _signed(X: NDArray[Any], y: NDArray[np.bool_]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each gene's columns for u and v, and the columns for c and d."""
    signs = np.where(y, 1.0, -1.0)
    return np.stack([X.T * signs, -X.T * signs], axis=1), np.stack([signs, -signs])


def highs_margins(X: NDArray[Any], y: NDArray[np.bool_], panels: Sequence[Iterable[int]], size: int) -> list[float]:
    genes, intercept = _signed(X, y)
    n_samples, n_weights = len(y), 2 * size
    highspy.Highs.resetGlobalScheduler(True)  # HiGHS refuses to run if this process has used another number of threads
    solver = highspy.Highs()
    for option, value in {"output_flag": False, "presolve": "off", "threads": 1}.items():
        solver.setOptionValue(option, value)
    solver.addRows(n_samples, np.ones(n_samples), np.full(n_samples, np.inf), 0, [], [], [])
    starts = np.arange(n_weights, dtype=np.int32) * n_samples
    rows = np.tile(np.arange(n_samples, dtype=np.int32), n_weights)
    ones, zeros, unbounded = np.ones(n_weights), np.zeros(n_weights), np.full(n_weights, np.inf)
    solver.addCols(2, zeros, zeros, unbounded, intercept.size, starts, rows, intercept.ravel())
    weights, margins = np.arange(2, 2 + n_weights, dtype=np.int32), []
    for panel in panels:
        solver.addCols(n_weights, ones, zeros, unbounded, len(rows), starts, rows, genes[list(panel)].ravel())
        if solver.run() == highspy.HighsStatus.kError:
            raise RuntimeError("HiGHS did not solve a panel.")
        separates = solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
        margins.append(1 / solver.getObjectiveValue() if separates else 0.0)
        solver.deleteCols(n_weights, weights)
    return margins


def lp_solve_margins(X: NDArray[Any], y: NDArray[np.bool_], panels: Sequence[Iterable[int]], size: int) -> list[float]:
    at_least, optimal = 2, 0  # GE and OPTIMAL in lp_lib.h
    library = ctypes.CDLL(str(LP_SOLVE))
    library.make_lp.restype, library.get_objective.restype = ctypes.c_void_p, ctypes.c_double
    model = ctypes.c_void_p(library.make_lp(len(y), 2 * size + 2))
    library.set_verbose(model, 0)
    for row in range(1, len(y) + 1):
        library.set_constr_type(model, row, at_least)
        library.set_rh(model, row, ctypes.c_double(1))

    def set_columns(first: int, columns: NDArray[Any]) -> None:
        for number, column in enumerate(columns, first):
            library.set_column(model, number, column.ctypes)

    # A column starts with its cost.
    genes, intercept = _signed(X, y)
    genes = np.ascontiguousarray(np.insert(genes, 0, 1, axis=2))
    set_columns(1, np.insert(intercept, 0, 0, axis=1))
    margins = []
    for panel in panels:
        for place, gene in enumerate(panel):
            set_columns(3 + 2 * place, genes[gene])
        library.default_basis(model)
        margins.append(1 / library.get_objective(model) if library.solve(model) == optimal else 0.0)
    library.delete_lp(model)
    return margins
