"""Tables for people: tab-separated text that is safe to open in a spreadsheet."""

import re
from os import PathLike
from typing import TextIO

import numpy as np
import pandas as pd

# A spreadsheet runs a cell that starts like this. A signed number, such as the label "-1", is no formula.
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)\s*[=+\-@]")


def write_table(frame: pd.DataFrame, path_or_stream: str | PathLike[str] | TextIO) -> None:
    """Write `frame` as TSV, without its index.

    Text that a spreadsheet would run as a formula, in a cell or a heading, gets a leading apostrophe.
    Numbers are written in full, a missing value is empty, and a list in a cell is joined with commas.
    """
    inert = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [_inert(cell) for cell in frame.iloc[:, position].tolist()]
            inert.isetitem(position, np.array(cells, dtype=object))
    headings = [str(_inert(heading)) for heading in frame.columns]
    inert.to_csv(path_or_stream, sep="\t", index=False, header=headings, lineterminator="\n")


def _inert(cell: object) -> object:
    if isinstance(cell, list | tuple | np.ndarray):
        cell = ", ".join(map(str, cell))
    if not isinstance(cell, str):
        return cell
    # A bare carriage return is not quoted by every Python, and would start a new row.
    cell = cell.replace("\r", " ")
    return f"'{cell}" if _FORMULA.match(cell) else cell
