"""Excel and OpenDocument workbooks."""

from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from fewgenes.data import names
from fewgenes.data.formats.delimited import skipped_note, text_table
from fewgenes.data.formats.grid import Grid, GridBuilder, find_text_columns
from fewgenes.data.formats.header import Row, find_header
from fewgenes.data.formats.numbers import NumberStyle, as_text
from fewgenes.data.request import Request
from fewgenes.data.wording import listed

_HEAD_ROWS = 200


def read_grid(path: Path, request: Request) -> Grid:
    rows, notes = _read_sheet(path, request.sheet, of_matrix=True)
    place, header = find_header(rows[:_HEAD_ROWS], of_matrix=True)
    body = rows[place + 1 :]
    is_text = find_text_columns(header, body[:_HEAD_ROWS], request.named_columns)
    builder = GridBuilder(header, is_text, NumberStyle())
    builder.add_rows(enumerate(body, place + 2))
    grid = builder.finish()
    grid.notes += notes + skipped_note(sum(map(any, rows[:place])))
    return grid


def read_table(path: Path, sheet: str | None, wanted: str | None) -> pd.DataFrame:
    rows, _ = _read_sheet(path, sheet, of_matrix=False)
    place, header = find_header(rows[:_HEAD_ROWS], of_matrix=False, wanted=wanted)
    return text_table(header, enumerate(rows[place + 1 :], place + 2))


def _read_sheet(path: Path, name: str | None, *, of_matrix: bool) -> tuple[list[Row], list[str]]:
    """The named sheet, or the one that clearly has the most numbers (for a matrix) or is clearly the only other."""
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            titles = workbook.sheet_names
            if name is not None and (name := names.find(name, titles)) is None:
                raise ValueError(f"it has no such sheet, only {listed(titles, 20)}.")
            sheets = {title: workbook.get_sheet_by_name(title).to_python() for title in ([name] if name else titles)}
    except CalamineError as cause:
        raise ValueError(f"it cannot be opened as a workbook ({cause}). If it is text, name it .tsv or .csv.") from None

    def weight(title: str) -> int:
        rows = sheets[title]
        numbers = sum(isinstance(cell, float) for row in rows for cell in row)
        if of_matrix:
            return numbers or len(rows) // 10  # numbers may be stored as text
        is_annotation = len(rows) > 2 and len(rows[0]) > 1 and numbers <= 0.6 * len(rows) * len(rows[0])
        return len(rows) * is_annotation

    ranked = sorted(sheets, key=weight, reverse=True) if len(sheets) > 1 else list(sheets)
    if len(ranked) > 1 and 2 * weight(ranked[1]) >= weight(ranked[0]):
        flag = "--sheet" if of_matrix else "--label-sheet"
        raise ValueError(f"it has the sheets {listed(titles, 20)}. Choose one with {flag}.")
    notes = [f"Read the sheet {ranked[0]!r}, of {listed(titles)}."] if len(titles) > 1 else []
    return [[as_text(cell) for cell in row] for row in sheets[ranked[0]]], notes
