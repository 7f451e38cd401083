"""The LIKNON linear program: the plane of least 1-norm, with a price on samples inside its margin."""

from typing import NamedTuple

import highspy
import numpy as np

from fewgenes.models.stages import advance

_TOLERANCE = 1e-7  # HiGHS's own, for a constraint
_ENTERING = 64


class SparsePlane(NamedTuple):
    weights: np.ndarray
    intercept: float


def solve_liknon(X: np.ndarray, signs: np.ndarray, prices: np.ndarray) -> SparsePlane:
    """Minimise `|w|₁ + prices · slack` subject to `signs * (X @ w + b) + slack >= 1` and `slack >= 0`.

    It solves the dual: give each sample a pull between 0 and its price, as much in all as possible, such that the
    two classes pull equally and no gene is pulled by more than 1. Few genes reach that limit, so the program starts
    with none and takes in the worst offenders, until one product with X shows that there are no more. The weights
    are the multipliers of the genes' rows.
    """
    n_samples, n_genes = X.shape
    program = highspy.Highs()
    program.setOptionValue("output_flag", False)
    program.setOptionValue("presolve", "off")
    program.setOptionValue("solver", "simplex")
    program.addVars(n_samples, np.zeros(n_samples), prices)
    program.changeColsCost(n_samples, np.arange(n_samples, dtype=np.int32), -np.ones(n_samples))
    _add_rows(program, signs[np.newaxis], limit=0)
    genes, fewest = np.empty(0, dtype=np.intp), n_genes
    while True:
        program.run()
        status = program.getModelStatus()
        if status != highspy.HighsModelStatus.kOptimal:
            raise ValueError(
                f"The LIKNON program could not be solved ({program.modelStatusToString(status)}). "
                'Put the genes on one scale with scale="zscore", or lower C.'
            )
        solution = program.getSolution()
        pulls = np.abs((signs * solution.col_value) @ X)
        pulls[genes] = 0
        entering = np.flatnonzero(pulls > 1 + _TOLERANCE)
        if not entering.size:
            break
        fewest = min(fewest, entering.size)  # the offenders dwindle by roughly one factor each round
        advance(1 - np.log1p(fewest) / np.log1p(n_genes))
        entering = entering[np.argsort(-pulls[entering], kind="stable")[:_ENTERING]]
        _add_rows(program, X[:, entering].T * signs, limit=1)
        genes = np.concatenate([genes, entering])

    multipliers = -np.asarray(solution.row_dual)
    weights = np.zeros(n_genes)
    weights[genes] = np.where(np.abs(multipliers[1:]) > _TOLERANCE**2, multipliers[1:], 0)
    return SparsePlane(weights, float(multipliers[0]))


def _add_rows(program: highspy.Highs, block: np.ndarray, limit: float) -> None:
    """Hold each row of `block`, times the pulls, between `-limit` and `limit`."""
    count, n = block.shape
    starts = np.arange(count, dtype=np.int32) * n
    columns = np.tile(np.arange(n, dtype=np.int32), count)
    limits = np.full(count, float(limit))
    program.addRows(count, -limits, limits, block.size, starts, columns, block.ravel())
