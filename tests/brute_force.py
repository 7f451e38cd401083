"""The scan, done the slow and obvious way: one LP for each panel and each choice of samples to leave out."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations

import highspy
import numpy as np

TOUCH = Fraction(1, 10**12)


def margin_program(X, y, units, up_only):
    """Maximise the last variable, the margin, subject to rows . variables <= limits, all of them at least 0.

    The others are the positive and negative parts of the weights and the intercept.
    """
    signs = [1] if up_only else [1, -1]
    rows = []
    for values, label in zip(X, y, strict=True):
        side = 1 if label else -1
        rows.append([-side * sign * value for sign in signs for value in values] + [-side, side, 1])
    rows.append([unit for _ in signs for unit in units] + [0, 0, 0])
    return rows, [0] * len(X) + [1]


def exact_margin(X, y, units, up_only=False):
    """The textbook simplex method with Bland's rule, in fractions."""
    rows, limits = margin_program(fractions(X), y, units, up_only)
    table = [[*map(Fraction, row), Fraction(limit)] for row, limit in zip(rows, limits, strict=True)]
    width = len(rows[0])
    table.append([Fraction(-(column == width - 1)) for column in range(width + 1)])
    outside, inside = list(range(width)), list(range(width, width + len(rows)))
    while improving := [column for column in range(width) if table[-1][column] < 0]:
        column = min(improving, key=outside.__getitem__)
        _, _, row = min(
            (table[r][-1] / table[r][column], inside[r], r) for r in range(len(rows)) if table[r][column] > 0
        )
        pivot, table[row][column] = table[row][column], Fraction(1)
        table[row] = [entry / pivot for entry in table[row]]
        for other in range(len(table)):
            if other != row and (factor := table[other][column]):
                table[other][column] = Fraction(0)
                table[other] = [a - factor * b for a, b in zip(table[other], table[row], strict=True)]
        outside[column], inside[row] = inside[row], outside[column]
    return table[-1][-1]


def fractions(X):
    return [[Fraction(value) for value in row] for row in X.tolist()]


@cache
def _solver():
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("presolve", "off")
    return solver


def highs_margin(X, y, units, up_only=False):
    """The same LP by HiGHS, which is right only on well-scaled data."""
    rows, limits = margin_program(X.tolist(), y, units, up_only)
    rows = np.array(rows, dtype=float)
    n_rows, width = rows.shape
    solver = _solver()
    solver.clearModel()
    solver.addVars(width, np.zeros(width), np.full(width, np.inf))
    solver.changeColCost(width - 1, -1)
    starts, columns = np.arange(n_rows) * width, np.tile(np.arange(width), n_rows)
    solver.addRows(n_rows, np.full(n_rows, -np.inf), np.array(limits, float), rows.size, starts, columns, rows.ravel())
    solver.run()
    margin = -solver.getObjectiveValue()
    return margin if margin > 1e-9 else 0


@dataclass(frozen=True)
class Fit:
    genes: tuple
    cost: int
    margin: float
    missed: tuple


def rounded(margin):
    return float(f"{float(margin):.9e}")


def brute_force(
    X,
    y,
    margin_of,
    *,
    max_size=2,
    top=None,
    max_errors=0,
    balanced=None,
    min_margin=0,
    minimal=True,
    scale=None,
    require=(),
    exclude=(),
    direction="any",
):
    """The listed panels of each size, in the table's order."""
    n, n_positive = len(y), int(y.sum())
    balanced = max_errors is None if balanced is None else balanced
    costs = np.where(y, n - n_positive, n_positive) if balanced else np.ones(n, int)
    one_class = min(costs[y].sum(), costs[~y].sum())
    budget = one_class - 1 if max_errors is None else min(max_errors, one_class - 1)
    choices = [missed for k in range(budget // costs.min() + 1) for missed in combinations(range(n), k)]
    priced = sorted((cost, missed) for missed in choices if (cost := int(costs[list(missed)].sum())) <= budget)
    deviations = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0, ddof=1), 1)
    units = deviations if scale == "zscore" else np.ones(X.shape[1])
    largest = np.where(X.any(axis=0), np.abs(X).max(axis=0), 1)

    @cache
    def fit(genes):
        best = None
        for cost, missed in priced:
            if best and cost > best.cost:
                break
            kept = np.setdiff1d(range(n), missed)
            part, columns = X[np.ix_(kept, genes)], list(genes)
            margin = margin_of(part, y[kept], units[columns].tolist(), direction == "up")
            if margin <= min_margin or (best and rounded(margin) <= rounded(best.margin)):
                continue
            if 2 * margin_of(part, y[kept], largest[columns].tolist(), direction == "up") > TOUCH:
                best = Fit(genes, cost, float(margin), missed)
        return best

    def beats(panel, subset):
        if subset is None or panel.cost < subset.cost:
            return True
        return not minimal and panel.cost == subset.cost and panel.margin > subset.margin * (1 + 1e-9)

    def subsets(genes):
        proper = (subset for size in range(1, len(genes)) for subset in combinations(genes, size))
        return [subset for subset in proper if set(require) <= set(subset)]

    allowed = [gene for gene in range(X.shape[1]) if gene not in exclude]
    listed = {}
    for size in range(1, max_size + 1):
        fits = [fit(genes) for genes in combinations(allowed, size) if set(require) <= set(genes)]
        panels = [panel for panel in fits if panel and all(beats(panel, fit(part)) for part in subsets(panel.genes))]
        listed[size] = sorted(panels, key=lambda panel: (panel.cost, -rounded(panel.margin), panel.genes))[:top]
    return listed
