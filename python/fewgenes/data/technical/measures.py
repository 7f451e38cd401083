"""What a matrix itself shows about how each sample was measured."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewgenes.data.cells import Function, cells_of, dense, mapped, reduced, spaced
from fewgenes.data.scale import Scale, apparent_scale

LIBRARY_SIZE, DETECTED_GENES, OVERALL_LEVEL = "library size", "detected genes", "overall level"

# The sum of a handful of genes is just another panel.
_FEWEST_GENES = 5
# Among few markers, the number that lie at the floor is the signal itself.
_FEWEST_GENES_FOR_A_FLOOR = 100
_GENES_FOR_A_LEVEL = 4000
_GLANCE = 100  # samples and genes, which tell the scale well enough at no cost to a scan


def depths(X: pd.DataFrame, *, are_counts: bool = False) -> dict[str, NDArray[np.float64]]:
    """The library size and the detected genes, as far as they apply. Preprocessing would hide them."""
    if X.shape[1] < _FEWEST_GENES or not len(X):
        return {}
    glance = _glance(X)
    if are_counts or apparent_scale(glance) is Scale.COUNTS:
        return {LIBRARY_SIZE: _sums(X), DETECTED_GENES: _above(X, np.zeros(len(X)))}
    # Counts that were normalised or logged elsewhere still show their zeros, as a pile at each sample's lowest value.
    on_floor = np.count_nonzero(glance == np.fmin.reduce(glance, axis=1, keepdims=True)) - len(glance)
    if X.shape[1] >= _FEWEST_GENES_FOR_A_FLOOR and on_floor > 0.01 * glance.size:
        return {DETECTED_GENES: _above(X, reduced(X, np.fmin, 1))}
    return {}


def measures(X: pd.DataFrame, before_steps: pd.DataFrame | None = None) -> pd.DataFrame:
    """The depths, from before any preprocessing if they were kept, and the mean log value of X as it is."""
    if before_steps is None:
        found = depths(X)
    else:
        kept = before_steps.drop(columns=OVERALL_LEVEL, errors="ignore").reindex(X.index)
        found = {str(name): cells.to_numpy() for name, cells in kept.items()}
    if X.shape[1] >= _FEWEST_GENES:
        if is_logged(X):
            levels, size = _sums(X, fill=True) / X.shape[1], np.nan_to_num(np.abs(cells_of(X, [0]))).max()
        else:
            # A plain mean would follow the few most abundant genes, and say little about the depth of the rest.
            step = X.shape[1] // _GENES_FOR_A_LEVEL
            X = X.take(range(0, X.shape[1], step), axis=1) if step > 1 else X
            levels = _sums(X, _quick_logs, fill=True) / X.shape[1] / math.log(2)
            size = levels.max()
        # Samples that were normalised to one level differ only by rounding.
        if np.ptp(levels) > 1e-9 * size:
            found[OVERALL_LEVEL] = levels
    return pd.DataFrame(found, index=X.index)


def is_logged(X: pd.DataFrame) -> bool:
    return apparent_scale(_glance(X)) not in (Scale.COUNTS, Scale.UNLOGGED)


def without_level(X: pd.DataFrame) -> pd.DataFrame:
    """The log values less each sample's mean, so that an offset common to its genes leaves no trace.

    A value on the floor did not move with the offset, and would now show it. So the mean is of the genes that stay
    clear of the floor, and all samples then get the highest floor that any of them has.
    """
    values = dense(X if is_logged(X) else mapped(X, _logs)).to_numpy()
    varies, on_floor = np.ptp(values, axis=0) > 0, values == values.min()
    is_clear = varies & ~on_floor.any(axis=0)
    has_floor = np.count_nonzero(on_floor) > 1
    levels = values[:, is_clear if has_floor and is_clear.sum() >= _FEWEST_GENES else varies].mean(axis=1)
    centred = np.where(varies, values - levels[:, None], 0.0)
    if has_floor:
        centred = centred.clip(values.min() - levels.min())
    return pd.DataFrame(centred, X.index, X.columns, copy=False)


def _logs(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.log2(values.clip(0) + 1)


def _quick_logs(values: NDArray[np.float64]) -> NDArray[np.float32]:
    """Every scan of unlogged values pays for these. Natural logs in single precision take a quarter of the time."""
    logs = values.astype(np.float32)
    logs.clip(0, np.finfo(np.float32).max, out=logs)
    logs += 1
    return np.log(logs, out=logs)


def _glance(X: pd.DataFrame) -> NDArray[np.float64]:
    return spaced(X, _GLANCE, _GLANCE**2)


def _sums(X: pd.DataFrame, function: Function = np.asarray, *, fill: bool = False) -> NDArray[np.float64]:
    """Each sample's sum of the function's results. Gaps count as nothing or, with `fill`, as the sample's mean."""
    with np.errstate(all="ignore"):
        sums = reduced(X, np.add, 1, function)
        if np.isnan(sums).any():
            n_known = X.shape[1] - reduced(X, np.add, 1, np.isnan)
            sums = reduced(X, np.add, 1, lambda values: np.where(np.isnan(values), 0, function(values)))
            sums *= X.shape[1] / n_known.clip(1) if fill else 1
    return np.nan_to_num(sums, posinf=0, neginf=0)


def _above(X: pd.DataFrame, floors: NDArray[np.float64]) -> NDArray[np.float64]:
    return reduced(X, np.add, 1, np.greater, floors).astype(float)
