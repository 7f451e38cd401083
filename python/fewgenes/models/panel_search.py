"""The one best panel, found with as little scanning as will prove it best."""

import warnings
from collections.abc import Sequence
from math import comb
from typing import Any

import numpy as np

from fewgenes.models.inputs import Floats
from fewgenes.search.panel import Panel
from fewgenes.search.scanning import scan

# Beyond pairs, finding a panel's fewest errors takes time in about samples ** size. This much of that takes seconds.
_MOST_IMPERFECT_WORK = 5e9


def best_panel(
    values: Floats,
    is_positive: np.ndarray,
    max_size: int,
    max_errors: int | None,
    require: Sequence[int],
    exclude: Sequence[int],
    **options: Any,
) -> Panel | None:
    """The panel with the fewest errors, then genes, then the widest margin. Its genes are columns of `values`."""

    def best_up_to(size: int, errors: int | None) -> Panel | None:
        genes: dict[str, Any] = {"require": require, "exclude": exclude}
        result = scan(values, is_positive, max_size=size, top=1, max_errors=errors, **genes, **options)
        return None if result.panels.empty else result.best()

    n_samples, n_genes = len(values), values.shape[1] - len(exclude)
    sizes = range(max(len(require), 1), min(max_size, n_genes) + 1)
    if not sizes:
        return None
    # A panel with no errors beats every larger one, so the costly sizes are scanned only if it comes to that.
    for size in sizes:
        panel = best_up_to(size, max_errors or 0)
        if panel is not None and not panel.errors:
            return panel
    if max_errors is not None:
        return panel

    def is_practical(size: int) -> bool:
        work = comb(n_genes - len(require), size - len(require)) * n_samples**size
        return size <= max(2, len(require)) or work <= _MOST_IMPERFECT_WORK

    size = max(filter(is_practical, sizes))
    if size < sizes[-1]:
        warnings.warn(
            f"No panel of up to {sizes[-1]} genes separates, and those with errors were sought only up to {size} "
            "genes, since more would take too long. To search every size, give max_errors a small number.",
            stacklevel=4,
        )
    return best_up_to(size, None)
