"""The LIKNON linear program: the plane of least 1-norm, with a price on samples inside its margin."""

from typing import NamedTuple

import highspy
import numpy as np

# A gene enters the program when the duals value it this much above its cost of 1; HiGHS's own tolerance.
_TOLERANCE = 1e-7
_FEWEST_ENTERING = 20
_PRIMAL_SIMPLEX = 4


class SparsePlane(NamedTuple):
    weights: np.ndarray
    intercept: float


def solve_liknon(X: np.ndarray, signs: np.ndarray, prices: np.ndarray) -> SparsePlane:
    """Minimise `|w|₁ + prices · slack` subject to `signs * (X @ w + b) + slack >= 1` and `slack >= 0`.

    At most one gene a sample gets a weight, so the program starts with no genes and takes in those that
    its duals favour, until one product with X shows that no other gene could improve on it.
    """
    n_samples, n_genes = X.shape
    program = _program_without_genes(signs, prices)
    # A column is a gene with a sign: position j for a positive weight, n_genes + j for a negative one.
    columns = np.empty(0, dtype=np.intp)
    batch = max(_FEWEST_ENTERING, n_samples // 4)
    while True:
        program.run()
        status = program.getModelStatus()
        if status != highspy.HighsModelStatus.kOptimal:
            raise ValueError(
                f"The LIKNON program could not be solved ({program.modelStatusToString(status)}). "
                'Put the genes on one scale with scale="zscore", or lower C.'
            )
        solution = program.getSolution()
        worth = (signs * solution.row_dual) @ X
        worth = np.concatenate([worth, -worth])
        worth[columns] = 0
        entering = np.flatnonzero(worth > 1 + _TOLERANCE)
        if not entering.size:
            break
        entering = entering[np.argsort(-worth[entering], kind="stable")[:batch]]
        block = X[:, entering % n_genes].T * np.outer(np.where(entering < n_genes, 1, -1), signs)
        _add_dense_columns(program, block, cost=1, lower=0)
        columns = np.concatenate([columns, entering])
        # New columns leave the last basis feasible, so the primal method carries on from it.
        program.setOptionValue("simplex_strategy", _PRIMAL_SIMPLEX)

    values = np.asarray(solution.col_value)
    signed = np.zeros(2 * n_genes)
    signed[columns] = values[n_samples + 1 :]
    signed[signed < _TOLERANCE**2] = 0
    return SparsePlane(signed[:n_genes] - signed[n_genes:], float(values[n_samples]))


def _program_without_genes(signs: np.ndarray, prices: np.ndarray) -> highspy.Highs:
    """A row and a slack column for each sample, then a column for the intercept."""
    n = len(signs)
    program = highspy.Highs()
    program.setOptionValue("output_flag", False)
    program.setOptionValue("presolve", "off")
    program.setOptionValue("solver", "simplex")
    no_index = np.empty(0, dtype=np.int32)
    program.addRows(n, np.ones(n), np.full(n, np.inf), 0, no_index, no_index, np.empty(0))
    diagonal = np.arange(n, dtype=np.int32)
    program.addCols(n, prices, np.zeros(n), np.full(n, np.inf), n, diagonal, diagonal, np.ones(n))
    _add_dense_columns(program, signs[np.newaxis], cost=0, lower=-np.inf)
    return program


def _add_dense_columns(program: highspy.Highs, block: np.ndarray, cost: float, lower: float) -> None:
    """Add each row of `block` as a column."""
    count, n = block.shape
    starts = np.arange(count, dtype=np.int32) * n
    rows = np.tile(np.arange(n, dtype=np.int32), count)
    costs, lowers, uppers = (np.full(count, value, dtype=float) for value in (cost, lower, np.inf))
    program.addCols(count, costs, lowers, uppers, block.size, starts, rows, block.ravel())
