"""Attach a table of labels and other sample annotation to a matrix."""

import re
from collections import Counter

import pandas as pd

from fewgenes.common.wording import counted, listed
from fewgenes.data import names
from fewgenes.data.classes import fold
from fewgenes.data.reading.formats.numbers import MISSING, is_whole
from fewgenes.data.reading.matching import (
    Matching,
    find_key,
    match_ids,
    match_wrapped,
    possible_keys,
    with_header_as_row,
)
from fewgenes.data.reading.matrix import Matrix
from fewgenes.data.reading.request import Request
from fewgenes.data.reading.tables import is_row_number

Found = tuple[pd.DataFrame, str, Matching]


class Join:
    """Adds the table's `columns` to `matrix.samples`, and sets aside the samples that it does not know."""

    def __init__(self, matrix: Matrix, table: pd.DataFrame, request: Request) -> None:
        self._matrix, self._repeated = matrix, table.iloc[:0]
        self.patient_column: str | None = None
        rows = self._by_id(table, request) if matrix.has_ids and table.shape[1] > 1 else self._by_position(table)
        self.columns = [name for name in rows.columns if name != self.patient_column]
        own = matrix.samples.drop(columns=rows.columns, errors="ignore")
        matrix.samples = (
            pd.concat([own, rows.set_axis(own.index)], axis=1) if own.shape[1] else rows.set_axis(own.index)
        )

    def check_agreement(self, column: str) -> None:
        """An id may stand in several rows of the table, so long as they agree in the columns that are used."""
        if column in self._repeated.columns:
            for key, cells in self._repeated[column].groupby(level=0, sort=False):
                if len({fold(cell) for cell in cells}) > 1:
                    raise ValueError(
                        f"The label table gives the id {key!r} two labels in {column!r}: {listed(cells.unique())}. "
                        f"Keep one row for each sample of the matrix ({listed(self._matrix.samples.index, 3)})."
                    )

    def _by_id(self, table: pd.DataFrame, request: Request) -> pd.DataFrame:
        matrix = self._matrix
        ids = matrix.samples.index.tolist()
        find = _find_patients(matrix.samples, table, request) if request.join_by_patient else None
        table, key, matching = find or _find_ids(ids, table, request)
        matrix.notes += [f"Joined the labels by the ids in {_column_name(key)}.", *matching.notes]
        known = table.set_index(key)
        _check_text_samples(matrix, known.index)
        if not request.keep_unlabelled:
            matrix.keep_samples(matrix.samples.index.isin(list(matching.keys)), "that the label table does not list")

        is_used = known.index.isin(list(matching.keys.values()))
        if not is_used.all():
            matrix.notes.append(
                f"The matrix lacks {counted(int((~is_used).sum()), 'sample')} of the label table: "
                f"{listed(known.index[~is_used], 3)}."
            )
        known = known[is_used]
        self._repeated = known[known.index.duplicated(keep=False)]
        keys = [matching.keys.get(name, "") for name in matrix.samples.index]
        rows = known[~known.index.duplicated()].reindex(keys, fill_value="")
        if request.join_by_patient:
            self.patient_column = key if names.is_id(key) and key in names.PATIENT else "patient"
            rows[self.patient_column] = keys
        return rows

    def _by_position(self, table: pd.DataFrame) -> pd.DataFrame:
        matrix = self._matrix
        ids = matrix.samples.index.tolist()
        if matrix.has_ids and len(match_ids(ids, table.iloc[:, 0]).keys) > max(2, len(table) / 2):
            raise ValueError("The label file holds sample ids but no labels. Add a column of labels beside them.")
        # A list of labels often has no header, and then its first line is one of the labels below.
        if table.columns[-1] in table.iloc[:, -1].tolist():
            table = with_header_as_row(table)
        lacking = "The label file" if matrix.has_ids else "The matrix"
        if len(table) != len(ids):
            raise ValueError(
                f"{lacking} has no sample ids, so labels go by position, but there are {counted(len(table), 'label')} "
                f"for {counted(len(ids), 'sample')} ({listed(ids, 3)}). If those are genes, use --samples-in."
            )
        if table.shape[1] == 1:
            _check_against_names(ids, table.iloc[:, 0].tolist())
        matrix.notes.append(f"{lacking} has no sample ids, so the labels were matched by position.")
        return table


def _find_ids(ids: list[str], table: pd.DataFrame, request: Request) -> Found:
    """The table with a sample in each row, its column of ids, and their matching."""
    named = names.find(request.id_column, table.columns) if request.id_column else None
    label = names.find(request.label_column, table.columns) if request.label_column else None
    candidates = [named] if named else [name for name in possible_keys(table) if name != label or request.label_pattern]
    found = find_key(ids, table, candidates)
    in_header = len(match_ids(ids, table.columns).keys)
    if in_header > 1 and (found is None or in_header > len(found[1].keys)):
        turned = with_header_as_row(table).T
        table = turned.iloc[1:].set_axis(names.distinct(turned.iloc[0]), axis=1)
        found = find_key(ids, table, table.columns[:1].tolist())
    elif found is not None and match_ids(set(ids) - found[1].keys.keys(), [found[0]]).keys:
        place = table.columns.tolist().index(found[0])
        table = with_header_as_row(table)
        found = find_key(ids, table, [table.columns[place]])
    is_short = found is None or (request.join_by_patient and len(found[1].keys) < len(set(ids)))
    if is_short and (wrapped := _find_wrapped(ids, table, [name for name in candidates if name in table], request)):
        return wrapped
    if found is None:
        if table.empty:
            raise ValueError("The label table has a header, but no rows.")
        likely = next((name for name in candidates if names.is_id(name)), candidates[0] if candidates else None)
        raise ValueError(
            f"No sample id of the matrix is in the label table. The matrix has {listed(ids)}; the label table has "
            f"{listed(table[likely or table.columns[0]])}. Give both the same ids."
        )
    return table, *found


def _find_patients(samples: pd.DataFrame, table: pd.DataFrame, request: Request) -> Found | None:
    """The join by way of a column of the matrix's own that names each sample's patient."""
    named = names.find(request.group_column, samples.columns) if request.group_column else None
    for column in [named] if named else [name for name in samples.columns if str(name) in names.PATIENT][:1]:
        patients = samples[column].dropna().astype(str)
        table, key, matching = _find_ids(patients.unique().tolist(), table, request)
        keys = {str(name): matching.keys[patient] for name, patient in patients.items() if patient in matching.keys}
        return table, key, Matching(keys, matching.notes)
    return None


def _find_wrapped(ids: list[str], table: pd.DataFrame, candidates: list[str], request: Request) -> Found | None:
    """The join where names such as paths and barcodes hold the table's ids."""
    # Ages and row numbers would be found inside many names.
    are_numbers = [name for name in candidates if all(is_whole(cell) for cell in table[name] if cell)]
    columns = [name for name in candidates if name not in are_numbers or names.is_id(name)]
    found = {name: match_wrapped(ids, table[name]) for name in columns if not is_row_number(name, table[name].tolist())}
    key = max(found, key=lambda name: len(set(found[name].keys.values())), default=None)
    if key is None or 2 * len(found[key].keys) <= min(len(set(ids)), len(table)):
        return None
    matching = found[key]
    if not names.is_id(key) and match_wrapped(set(ids) - matching.keys.keys(), [key]).keys:  # there was no header
        place, table = table.columns.tolist().index(key), with_header_as_row(table)
        key = table.columns[place]
        matching = match_wrapped(ids, table[key])
    for name, keys in matching.doubtful.items():
        raise ValueError(f"The sample {name!r} could be {listed(keys)} of the label table. Give both the same ids.")
    shared, count = Counter(matching.keys.values()).most_common(1)[0]
    if count > 1 and not request.join_by_patient:
        raise ValueError(
            f"The label table's id {shared!r} is part of the names of {count} samples: "
            f"{listed(name for name, own in matching.keys.items() if own == shared)}. If it names their patient, and "
            "its labels hold for all of them, give --join-by-patient. If they are measures of one sample, choose with "
            "--measure. Otherwise leave out all but one with --drop."
        )
    if not request.join_by_patient and all(name.startswith(f"{own}-") for name, own in matching.keys.items()):
        matching.notes.append(
            "The labels' ids look like patients', each the start of one sample's id, so they were joined by patient "
            "(--join-by-patient)."
        )
    return table, key, matching


def _column_name(name: str) -> str:
    return "its unnamed column" if names.is_unnamed(name) else repr(name)


def _check_text_samples(matrix: Matrix, keys: pd.Index) -> None:
    """A sample whose cells are text has been taken for annotation; if the labels know it, that is an error."""
    for name in matrix.genes.columns.intersection(keys):
        cells = matrix.genes[name]
        for gene, cell in cells[~cells.isin(MISSING)].iloc[:1].items():
            raise ValueError(f"The sample {name!r} holds text, such as {listed([cell])} for {gene!r}, not numbers.")


def _check_against_names(ids: list[str], labels: list[str]) -> None:
    """Where every sample's name spells out its class, labels in another order are plain to see."""
    classes = {fold(label) for label in labels}
    if any(len(label) < 2 or not label.isalpha() for label in classes):
        return
    spelled = [classes.intersection(re.findall(r"[^\W\d_]+", name.casefold())) for name in ids]
    if all(len(found) == 1 for found in spelled):
        wrong = [place for place, found in enumerate(spelled) if fold(labels[place]) not in found]
        if wrong:
            raise ValueError(
                f"The label file has no ids, and by position it contradicts the names of {len(wrong)} of {len(ids)} "
                f"samples: {ids[wrong[0]]!r} would be {labels[wrong[0]]!r}. It may belong to a file in another order. "
                "Use --label-pattern, or a table of ids and labels."
            )
