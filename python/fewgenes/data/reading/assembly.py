"""Files to Dataset."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd

from fewgenes.common.checks import several
from fewgenes.common.wording import counted, listed
from fewgenes.data import names
from fewgenes.data.account import label_choices, possible_labels
from fewgenes.data.controls import mark_controls
from fewgenes.data.dataset import Dataset
from fewgenes.data.reading.aliases import OLD_RULES, record_former
from fewgenes.data.reading.annotation import annotate, with_known_columns
from fewgenes.data.reading.formats import files
from fewgenes.data.reading.formats.numbers import MISSING, as_text
from fewgenes.data.reading.gene_ids import note_dates, split_ids
from fewgenes.data.reading.joining import Join
from fewgenes.data.reading.labels import (
    groups_note,
    is_one_of,
    label_copies,
    labels_from_pattern,
    unify_spelling,
    usual_groups,
    usual_label_column,
    without_unknown,
)
from fewgenes.data.reading.matrix import Matrix
from fewgenes.data.reading.request import Request, fits
from fewgenes.data.scale import ADVICE, apparent_scale
from fewgenes.options.declaration import called_as
from fewgenes.options.reading import ReadOptions


@called_as(ReadOptions)
def read(options: ReadOptions) -> Dataset:
    """Read an expression matrix and its labels. No value is changed, and missing ones stay NaN.

    Parameters
    ----------
    matrix
        Delimited text (plain or compressed, either way round), a workbook, Parquet, GCT, RES, a GEO series matrix
        or GDS file, ARFF, h5ad, a 10x folder or a folder with a file for each sample. A list of these is read as
        cohorts, on the genes that they have in common. It may also be an AnnData in memory.
    {options}

    In Python, `labels` may also be a Series or DataFrame indexed by sample id, and `where` a dict such as
    `{"tissue": "liver", "stage": ["I", "II"]}`.

    Returns
    -------
    Dataset
        Its `notes` say what was set aside, matched or assumed.
    """
    data = assemble(request := Request(**vars(options)))
    data.read_with = options if request.paths else None
    return data


def assemble(request: Request) -> Dataset:
    table = files.read_labels(request) if _has_label_file(request) else None
    request.in_label_table = [] if table is None else table.columns.tolist()
    matrix = files.read_matrices(request, table)
    _drop_non_genes(matrix, request)
    join = None if table is None or matrix.genes.index.empty else Join(matrix, table, request)
    matrix.samples = _with_gaps(matrix.samples)

    def column(name: str) -> pd.Series:
        found = names.require(name, list(matrix.samples.columns))
        if join is not None:
            join.check_agreement(found)
        return matrix.samples[found]

    if matrix.genes.index.empty and not request.survey:
        raise ValueError(f"Cannot read {next(iter(request.paths), 'the AnnData')}: {matrix.why_empty}")
    for name, values in request.conditions.items():
        matrix.keep_samples(is_one_of(column(name), values), f"without {name}={' or '.join(values)}")

    label_name = request.label_column or (None if request.label_pattern else _usual_label(matrix, join, request))
    y = column(label_name) if label_name else None
    if request.label_pattern:
        y = labels_from_pattern(matrix.samples.index.to_series() if y is None else y, request.label_pattern)
        if y.index.has_duplicates and y.tolist() == y.index.tolist():  # the header holds classes in place of names
            y.index = matrix.samples.index = pd.Index(names.distinct(y.index))
            matrix.notes.append("The samples are named only by their classes, so they were numbered.")
    elif y is not None and not request.old_rules:
        y = without_unknown(y, [*request.named_classes, *request.conditions.get(str(y.name), [])], matrix.notes)
    if y is not None:
        if y.isna().all():
            raise ValueError(f"No sample has a label in {y.name!r}.{label_choices(matrix.samples)}")
        if not request.keep_unlabelled:
            matrix.keep_samples(y.notna(), "with no label")
            y = y.dropna()
        y = unify_spelling(y, matrix.notes, old_rules=request.old_rules)
    group_name = request.group_column or (join.patient_column if join and request.finds_groups else None)
    cohort_name = request.cohort_column or matrix.cohort_column
    groups, cohorts = (column(name) if name else None for name in (group_name, cohort_name))
    if groups is not None and not request.group_column and (groups.is_unique or groups.hasnans):
        groups = None
    for cells in groups, cohorts:
        if cells is not None and cells.hasnans:
            raise ValueError(f"The samples {listed(cells.index[cells.isna()])} have no {cells.name!r}. Fill it in.")
    for cells in y, groups, cohorts:
        if join is not None and cells is not None:
            _drop_copy(matrix, cells)
    if groups is None and request.finds_groups:
        groups = usual_groups(matrix.samples, [label_name, None if cohorts is None else cohorts.name])
        matrix.notes += [] if groups is None else [groups_note(groups)]

    matrix.genes = split_ids(with_known_columns(matrix.genes))
    note_dates(matrix)
    if request.annotation is not None:
        annotate(matrix, files.read_annotation(request.annotation))
    matrix.name_genes()
    data = _to_dataset(matrix, y, groups, cohorts)
    if request.old_rules:
        data.X.attrs[OLD_RULES] = True
        data.notes.append("Read by the rules of fewgenes 0.1, which misread some files, to match what it stored.")
    _set_aside_label_copies(data, matrix.former_genes)
    mark_controls(data)
    if request.technical_columns is not None:
        data = data.with_technical([column(name).name for name in request.technical_names])
    return data


def _has_label_file(request: Request) -> bool:
    """Naming the matrix again as its own labels means that they are in it, unless on another sheet."""
    if not isinstance(request.labels, str | Path):
        return request.labels is not None
    path = Path(request.labels).expanduser()
    if [path] == request.paths and path.suffix.lower() not in files.WORKBOOKS:
        request.labels = None
    return request.labels is not None


def _drop_non_genes(matrix: Matrix, request: Request) -> None:
    ids, first_ids = matrix.genes.index, matrix.first_ids
    if summaries := ids[names.matches(ids, names.COUNTER_SUMMARY)].tolist():
        matrix.keep_genes(~matrix.genes.index.isin(summaries))
        matrix.notes.append(f"Set aside {counted(len(summaries), 'total')} of the read counter: {listed(summaries)}.")
    for name in several(request.drop or []):
        genes = [gene for gene, first in zip(ids, first_ids, strict=True) if fits(gene, name) or fits(first, name)]
        samples = [sample for sample in matrix.samples.index if fits(sample, name)]
        if not genes and not samples and not any(fits(str(other), name) for other in (*matrix.samples, *matrix.genes)):
            raise ValueError(f"There is no row or column {name!r} to drop. `fewgenes inspect` shows their names.")
        matrix.keep_genes(~matrix.genes.index.isin(genes))
        matrix.keep_samples(~matrix.samples.index.isin(samples))
        if genes or samples:
            matrix.notes.append(f"Left out {len(genes + samples):,}, as asked: {listed(genes + samples)}.")


def _usual_label(matrix: Matrix, join: Join | None, request: Request) -> str | None:
    taken = {names.find(name, matrix.samples.columns) for name in request.named_columns}
    among = [name for name in (join.columns if join else matrix.samples.columns) if name not in taken]
    found = usual_label_column(matrix.samples, among, from_label_file=join is not None)
    if join is None:
        return found or matrix.usual_label
    if found is None and not request.survey:
        choices = label_choices(matrix.samples) or f" The columns are {listed(join.columns, 20)}."
        raise ValueError(f"Name the column of the label table that holds the labels, with --label-column.{choices}")
    return found


def _drop_copy(matrix: Matrix, y: pd.Series) -> None:
    """The matrix may repeat the label table as numbers. A true gene of that name, as with EGFR status, stays."""
    name = names.find(str(y.name), matrix.genes.index.tolist())
    for place in np.flatnonzero(matrix.genes.index == name)[:1]:
        values = matrix.gene_values(int(place))
        if len(set(zip(values, y, strict=True))) == len(set(values)) == y.nunique():
            matrix.keep_genes(np.arange(len(matrix.genes)) != place)
            matrix.notes.append(f"Set aside {name!r} of the matrix, which repeats the label table.")


def _with_gaps(table: pd.DataFrame) -> pd.DataFrame:
    """Text such as NA becomes a missing value."""
    return table.mask(table.isin(MISSING))


def _to_dataset(matrix: Matrix, y: pd.Series | None, groups: pd.Series | None, cohorts: pd.Series | None) -> Dataset:
    samples, genes = matrix.samples.index.rename("sample"), matrix.genes.index.rename("gene")
    if not samples.is_unique:
        raise ValueError(
            f"The matrix has duplicate sample ids: {listed(samples[samples.duplicated()].unique())}. "
            + _cure_for_duplicates(matrix.samples)
        )
    X = matrix.kept_values(samples, genes)
    if genes.empty:
        matrix.notes.append(matrix.why_empty)
    elif advice := ADVICE.get(apparent_scale(X)):
        matrix.notes.append(advice)
    y, groups, cohorts = (
        None if cells is None else pd.Series(cells.tolist(), samples, name=cells.name) for cells in (y, groups, cohorts)
    )
    gene_table = _with_gaps(matrix.genes).set_axis(genes)
    data = Dataset(
        X, y, matrix.samples.set_axis(samples), gene_table, matrix.notes, groups, cohorts=cohorts, finds_groups=False
    )
    return matrix.with_records(data)


def _cure_for_duplicates(samples: pd.DataFrame) -> str:
    """A column may tick one row for each id, as DepMap's does."""
    for name in possible_labels(samples):
        for value, rows in samples.groupby(name, sort=False, observed=True):
            if rows.index.is_unique and len(rows) == samples.index.nunique():
                return f"To keep one row of each, give --where {shlex.quote(f'{name}={value}')}."
    return "Make them distinct; if they are genes, say which way round the table is with --samples-in."


def _set_aside_label_copies(data: Dataset, former_genes: list[str]) -> None:
    if data.y is not None and (is_copy := label_copies(data.X, data.y)).any():
        copies = data.X.take(np.flatnonzero(is_copy), axis=1).map(as_text)
        data.samples = data.samples.join(copies.drop(columns=data.samples.columns, errors="ignore"))
        data.X, data.genes = data.X.take(np.flatnonzero(~is_copy), axis=1), data.genes[~is_copy]
        record_former(data.X, {}, [*former_genes, *copies.columns])
        data.notes.append(f"Took {listed(copies)} as annotation, since it is the label written as a number.")
