"""The input of a scan as fewgenes 0.1 saw it, for a checkpoint that it left."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from fewgenes.data.cells import are_equal
from fewgenes.data.classes import choose_classes
from fewgenes.data.coerce import as_dataset
from fewgenes.data.dataset import Dataset
from fewgenes.data.reading.aliases import OLD_RULES
from fewgenes.execution.checkpoint import stored_run
from fewgenes.results.files.identity import was_made_from
from fewgenes.storage.folder import Folder, Place

_NOTE = (
    "The checkpoint is from fewgenes 0.1, so this scan takes its input as that version did, with genes or samples "
    "that are now set aside. To scan the data as it is read today, use another folder."
)


def input_to_resume(X: Any, y: Any, negative: Any, checkpoint: Place, stacklevel: int) -> Any:
    """X itself, unless the checkpoint was made from the same source under earlier rules."""
    stored = stored_run(checkpoint.path if isinstance(checkpoint, Folder) else Path(checkpoint))
    if stored is None or "rank" in stored["options"]:  # which every version after 0.1 stores
        return X

    def matches(data: Dataset) -> bool:
        if negative is not None and data.y is not None:
            data = data.select_samples(choose_classes(data.y, stored["positive"], negative).compared)
        return data.y is not None and was_made_from(stored, data.X, data.y)

    readings: list[Callable[[Any, Any], Dataset | None]] = [as_dataset, _with_label_copies, _read_again]
    for reading in readings:
        with suppress(ValueError, OSError):  # the files may be gone, and any fault in X is reported by the scan
            if (data := reading(X, y)) is not None and matches(data):
                if reading is as_dataset:
                    return X
                warnings.warn(_NOTE, stacklevel=stacklevel + 1)
                return data
    return X


def _with_label_copies(X: Any, y: Any) -> Dataset:
    data = as_dataset(X, y, allow_missing=True)
    data.X.attrs = data.X.attrs | {OLD_RULES: True}
    return data


def _read_again(X: Any, y: Any) -> Dataset | None:
    """X's files by the earlier rules, provided that X is still what they give today, after its steps."""
    if not isinstance(X, Dataset) or X.read_with is None:
        return None
    from fewgenes.data.reading.assembly import read

    today = read(**vars(X.read_with)).prepare(*X.steps)
    has_labels = X.y is None if today.y is None else X.y is not None and today.y.equals(X.y)
    if not (has_labels and are_equal(today.X, X.X)):
        return None
    return as_dataset(read(**vars(replace(X.read_with, old_rules=True))).prepare(*X.steps), y)
