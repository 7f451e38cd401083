"""The one order in which the command line's flags become steps."""

import numpy as np

from fewgenes.data.dataset import Dataset
from fewgenes.data.preprocessing.filters import DetectionFilter, FoldFilter, MissingFilter, RangeFilter
from fewgenes.data.preprocessing.imputers import ImputeClassMeans, ImputeNeighbours
from fewgenes.data.preprocessing.step import Step
from fewgenes.data.preprocessing.transforms import Clip, Log, LogCPM, StandardizeSamples


def recipe(
    *,
    max_missing: float | None = None,
    min_count: float | None = None,
    min_detected: float | None = None,
    floor: float | None = None,
    ceiling: float | None = None,
    min_range: float | None = None,
    min_fold: float | None = None,
    min_difference: float | None = None,
    log2: bool = False,
    log10: bool = False,
    log_cpm: bool = False,
    impute: str | None = None,
    neighbours: int = 5,
    standardize_samples: bool = False,
) -> list[Step]:
    """Unfitted steps, in the order of the arguments."""
    if log2 + log10 + log_cpm > 1:
        raise ValueError("Choose one of --log2, --log10 and --log-cpm; each takes a logarithm.")
    if max_missing and not impute:
        raise ValueError("--max-missing keeps genes with gaps, which have to be filled: add --impute knn.")

    steps: list[Step] = []
    if max_missing is not None:
        steps.append(MissingFilter(max_missing))
    if min_count is not None or min_detected is not None:
        steps.append(DetectionFilter(min_count, min_detected or 0))
    if floor is not None or ceiling is not None:
        steps.append(Clip(floor, ceiling))
    if min_range is not None:
        steps.append(RangeFilter(min_range))
    if min_fold is not None or min_difference is not None:
        steps.append(FoldFilter(min_fold or 1, min_difference or 0))
    if log2 or log10:
        steps.append(Log(2 if log2 else 10))
    if log_cpm:
        steps.append(LogCPM())
    if impute:
        steps.append({"knn": ImputeNeighbours(neighbours), "class-mean": ImputeClassMeans()}[impute])
    if standardize_samples:
        steps.append(StandardizeSamples())
    return steps


def without_gaps(data: Dataset) -> Dataset:
    """Set aside, and count, the genes that have missing values."""
    is_missing = np.isnan(data.X.to_numpy())
    if not is_missing.any():
        return data
    if is_missing.any(axis=0).all():
        gaps = is_missing.sum(axis=1)
        raise ValueError(
            f"Every gene has a missing value; the sample {data.X.index[gaps.argmax()]!r} lacks {gaps.max():,}. "
            "Impute them (--impute knn), or leave out such samples (--drop)."
        )
    complete = data.prepare(MissingFilter())
    complete.notes[-1] += " To keep them, use --impute knn."
    return complete
