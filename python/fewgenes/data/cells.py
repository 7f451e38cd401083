"""Looking at the cells of a matrix in the same way, whether it is dense or sparse.

A `function` or `test` works on each value by itself. It gets an array of float64 and then, for each array in
`by_sample`, the items of those values' samples. On a sparse matrix it is called for the stored values, and for zero.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from fewgenes.data.limits import WORKING_COPIES, check_size
from fewgenes.data.sparse import SparseFrame

Values = NDArray[np.float64]
Function = Callable[..., NDArray[Any]]

_AT_ONCE = 2**17  # values, so that what is made of them stays in the cache


def check_room_to_work(X: pd.DataFrame) -> None:
    """Refuse a sparse matrix that is too large to work on in dense form."""
    if isinstance(X, SparseFrame):
        check_size(*X.shape, copies=WORKING_COPIES)


def dense(X: pd.DataFrame) -> pd.DataFrame:
    """X for work that cannot keep it sparse, if there is memory for that. X itself stays as it is."""
    check_room_to_work(X)
    return X.to_dense() if isinstance(X, SparseFrame) else X


def side_by_side(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The genes of several matrices of the same samples, sparse if all are."""
    first, genes = parts[0], parts[0].columns.append([part.columns for part in parts[1:]])
    if not all(isinstance(part, SparseFrame) for part in parts):
        return pd.DataFrame(np.hstack([cells_of(part) for part in parts]), first.index, genes, copy=False)
    from scipy import sparse

    return SparseFrame.from_scipy(sparse.hstack([part.stored for part in parts]), first.index, genes)


def are_equal(X: pd.DataFrame, other: pd.DataFrame) -> bool:
    if not (isinstance(X, SparseFrame) and isinstance(other, SparseFrame)):
        return X.equals(other)
    return X.index.equals(other.index) and X.columns.equals(other.columns) and not (X.stored != other.stored).nnz


def stored_values(X: pd.DataFrame) -> NDArray[Any]:
    """All the values, in any shape and type, but perhaps without the zeros."""
    return X.stored.data if isinstance(X, SparseFrame) else X.to_numpy()


def has_gaps(X: pd.DataFrame) -> bool:
    return bool(np.isnan(stored_values(X)).any())


def cells_of(X: Any, rows: slice | ArrayLike = slice(None), columns: slice | ArrayLike = slice(None)) -> Values:
    """A dense part of a DataFrame or an array, by position. It must not be changed."""
    if not isinstance(X, SparseFrame):
        values: Any = np.asarray(X)
        are_lists = not isinstance(rows, slice) and not isinstance(columns, slice)
        return values[np.ix_(np.asarray(rows), np.asarray(columns))] if are_lists else values[rows, columns]
    for axis, chosen in (1, columns), (0, rows):
        if not (isinstance(chosen, slice) and chosen == slice(None)):
            X = X.take(np.arange(X.shape[axis])[chosen], axis=axis)  # type: ignore[index]
    return X.to_dense().to_numpy()


def spaced(X: Any, n_samples: int, n_values: int) -> Values:
    """An evenly spaced part of a large matrix, with about so many samples and values."""
    height, width = np.shape(X)
    step = max(1, height // n_samples)
    return cells_of(X, np.s_[::step], np.s_[:: max(1, len(range(0, height, step)) * width // n_values)])


def reduced(
    X: pd.DataFrame, ufunc: np.ufunc, axis: Literal[0, 1], function: Function = np.asarray, *by_sample: Values
) -> NDArray[Any]:
    """`np.add`, `np.fmin` or `np.fmax` of the function's results, for each gene (axis 0) or each sample (axis 1)."""
    if not isinstance(X, SparseFrame):
        results = function(X.to_numpy(), *(items[:, None] for items in by_sample))
        return ufunc.reduce(results, axis=axis, dtype=np.float64 if results.dtype.kind == "f" else None)
    result = np.full(X.shape[1 - axis], 0 if ufunc is np.add else np.nan, dtype=np.float64)
    starts = X.stored.indptr
    for genes, rows, results in _results(X, function, by_sample):
        if axis == 1:
            ufunc.at(result, rows, results)
        elif len(filled := genes[starts[genes] < starts[genes + 1]]):
            result[filled] = ufunc.reduceat(results, starts[filled] - starts[filled[0]])
    of_zero = function(np.zeros(len(result)), *by_sample)
    if ufunc is np.add and not of_zero.any():
        return result
    n_zeros = X.shape[axis] - (np.diff(starts) if axis == 0 else _stored_in_rows(X))
    return np.where(n_zeros > 0, ufunc(result, n_zeros * of_zero if ufunc is np.add else of_zero), result)


def totals(X: pd.DataFrame) -> Values:
    """Each sample's sum, in which gaps count as nothing. A sparse matrix gives the same bits as a dense one."""
    if not isinstance(X, SparseFrame):
        return _row_sums(X.to_numpy())
    if X.order == "F" or not _holds_somewhere(X, lambda values: values != np.rint(values)):
        return reduced(X, np.add, 1, lambda values: np.where(np.isnan(values), 0, values))
    # The sum of fractions depends on their order, and NumPy adds a dense row in pairs.
    by_row, step = X.stored.tocsr(), 1 + _AT_ONCE // X.shape[1]
    blocks = (by_row[start : start + step].astype(np.float64).toarray() for start in range(0, len(X), step))
    return np.concatenate([_row_sums(block) for block in blocks])


def _holds_somewhere(X: SparseFrame, test: Function) -> bool:
    has_zeros = X.stored.nnz < X.size
    return bool(has_zeros and test(np.zeros(1))[0]) or any(found.any() for *_, found in _results(X, test, ()))


def first_where(X: pd.DataFrame, test: Function) -> tuple[int, int] | None:
    """The row and column of the first value that passes the test, if one does."""
    if not (_holds_somewhere(X, test) if isinstance(X, SparseFrame) else test(X.to_numpy()).any()):
        return None
    row = int(np.flatnonzero(reduced(X, np.add, 1, test))[0])
    return row, int(test(cells_of(X, [row])).argmax())


def mapped(X: pd.DataFrame, function: Function, *by_sample: Values) -> pd.DataFrame:
    """The function's results under X's ids. They are sparse if X is and zero stays zero."""
    if not isinstance(X, SparseFrame) or function(np.zeros(len(X)), *by_sample).any():
        results = function(dense(X).to_numpy(), *(items[:, None] for items in by_sample))
        return pd.DataFrame(results, X.index, X.columns, copy=False)
    values, starts = np.empty(X.stored.nnz), X.stored.indptr
    for genes, _, results in _results(X, function, by_sample):
        values[starts[genes[0]] : starts[genes[-1] + 1]] = results
    return X.with_values(type(X.stored)((values, X.stored.indices, starts), shape=X.shape))


def _results(
    X: SparseFrame, function: Function, by_sample: tuple[Values, ...]
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp], Values]]:
    """For a few genes at a time: their columns, and the rows and the function's results of their stored values."""
    starts = X.stored.indptr
    cuts = np.searchsorted(starts, np.arange(0, X.stored.nnz, _AT_ONCE))
    for first, end in pairwise(np.union1d(cuts, [X.shape[1]])):
        part = slice(starts[first], starts[end])
        rows = X.stored.indices[part].astype(np.intp)
        results = function(X.stored.data[part].astype(np.float64, copy=False), *(items[rows] for items in by_sample))
        yield np.arange(first, end), rows, results.astype(np.float64, copy=False)


def _stored_in_rows(X: SparseFrame) -> NDArray[np.intp]:
    counts = np.zeros(len(X), np.intp)
    np.add.at(counts, X.stored.indices, 1)
    return counts


def _row_sums(values: Values) -> Values:
    return values.sum(axis=1, where=~np.isnan(values))
