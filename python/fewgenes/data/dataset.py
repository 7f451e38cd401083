"""An expression matrix with its labels, its annotation and the record of how it was made."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fewgenes.common.checks import several
from fewgenes.common.wording import counted, listed
from fewgenes.data.account import account
from fewgenes.data.scale import ADVICE
from fewgenes.data.technical import as_variable, is_quantity, mostly_occur_once
from fewgenes.data.technical.measures import depths

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from fewgenes.data.preprocessing import Step
    from fewgenes.options.reading import ReadOptions

# Kept in `X.attrs`, so that the mark follows `data.X` when it is passed without its Dataset.
MADE_WITH_LABELS = "fewgenes_made_with_labels"


@dataclass(repr=False, eq=False)
class Dataset:
    """Samples by genes, with what is known about both.

    Attributes
    ----------
    X : DataFrame
        Samples in rows and genes in columns, as one block of float64. A sparse matrix stays sparse in it until its
        values are used directly.
    y : Series or None
        The label of each sample, on X's index.
    samples, genes : DataFrame
        Annotation, on X's index and X's columns. `genes` has `symbol` and `description` where they are known.
    notes : list of str
        What was set aside, matched or assumed.
    groups : Series or None
        The patient, or other unit, that each sample came from.
    steps : tuple of Step
        The fitted preprocessing steps that X has been through.
    cohorts : Series or None
        The study, site or batch that each sample came from.
    kept_columns : tuple
        The columns of `samples` that a saved result keeps, beside the labels, groups and cohorts.
    technical_columns : tuple or None
        The columns of `samples` that are technical; see `with_technical`. None means those named like a batch.
    measures : DataFrame or None
        Each sample's library size, detected genes and overall level. A scan fills it in.
    finds_groups : bool
        Whether, without `groups`, a column of `samples` that names the patient or donor is taken for them.
    read_with : ReadOptions or None
        The call of `fewgenes.read` that gave it from files.
    """

    X: pd.DataFrame
    y: pd.Series | None = None
    samples: pd.DataFrame = None  # type: ignore[assignment]
    genes: pd.DataFrame = None  # type: ignore[assignment]
    notes: list[str] = field(default_factory=list)
    groups: pd.Series | None = None
    steps: tuple[Step, ...] = ()
    cohorts: pd.Series | None = None
    kept_columns: tuple[Hashable, ...] = ()
    technical_columns: tuple[Hashable, ...] | None = None
    measures: pd.DataFrame | None = None
    finds_groups: bool = True
    read_with: ReadOptions | None = None

    def __post_init__(self) -> None:
        if self.samples is None:
            self.samples = _no_annotation(self.X.index)
        if self.genes is None:
            self.genes = _no_annotation(self.X.columns)

    @property
    def made_with_labels(self) -> bool:
        """Whether the labels went into X, which makes any chance level or held-out error too good."""
        return bool(self.X.attrs.get(MADE_WITH_LABELS)) or any(step.uses_labels for step in self.steps)

    def select_samples(self, chosen: ArrayLike) -> Dataset:
        """The samples given by a boolean mask or by positions."""
        rows = np.arange(len(self.X))[np.asarray(chosen)] if np.size(chosen) else np.empty(0, np.intp)
        return replace(
            self,
            X=self.X.take(rows),
            y=None if self.y is None else self.y.iloc[rows],
            samples=self.samples.iloc[rows],
            groups=None if self.groups is None else self.groups.iloc[rows],
            cohorts=None if self.cohorts is None else self.cohorts.iloc[rows],
            measures=None if self.measures is None else self.measures.iloc[rows],
            notes=list(self.notes),
        )

    def keeping(self, names: Hashable | Iterable[Hashable]) -> Dataset:
        """The same data, of which a saved result also keeps these columns of `samples`. "*" stands for all."""
        names = self.samples.columns.tolist() if "*" in several(names) else several(names)
        if unknown := [name for name in names if name not in self.samples.columns]:
            raise ValueError(f"The samples have no column {listed(unknown)} to keep, only {listed(self.samples, 30)}.")
        return replace(self, kept_columns=(*self.kept_columns, *names))

    def with_technical(self, names: Hashable | Iterable[Hashable]) -> Dataset:
        """The same data, with these columns of `samples` as the technical ones, in place of those found by name.

        With no names, nothing is technical: not the cohorts, and not the library size or the overall level either.
        """
        names = several(names)
        if unknown := [name for name in names if name not in self.samples.columns]:
            known = f", only {listed(self.samples, 30)}" if self.samples.shape[1] else ""
            raise ValueError(f"The samples have no column {listed(unknown)} to call technical{known}.")
        for name in names:
            if self.y is not None and name == self.y.name:
                raise ValueError(f"The column {name!r} holds the labels, so it cannot be technical.")
            if not is_quantity(as_variable(self.samples[name])) and mostly_occur_once(self.samples[name]):
                raise ValueError(f"Most values of {name!r} occur once, so it sorts the samples into no batches.")
        return replace(self, technical_columns=tuple(names))

    def prepare(self, *steps: Step) -> Dataset:
        """A new Dataset that has been through copies of `steps`, fitted in turn on these samples."""
        X, notes, fitted = self.X, list(self.notes), [step.unfitted() for step in steps]
        measures = self.measures
        are_counts = any(step.name == "log-cpm" for step in fitted)  # though they may not be whole numbers
        if not self.steps or are_counts:
            measures = pd.DataFrame(depths(X, are_counts=are_counts), index=X.index)
        for step in fitted:
            before = X.shape[1]
            X = step.fit_transform_frame(X, self.y)
            if step.takes_logs:
                notes = [note for note in notes if note not in ADVICE.values()]
            notes.append(step.describe())
            if X.shape[1] < before:
                notes[-1] += f" That set aside {before - X.shape[1]:,} of {counted(before, 'gene')}."
        genes = self.genes if X.shape[1] == len(self.genes) else self.genes.loc[X.columns]
        return replace(self, X=X, genes=genes, notes=notes, steps=(*self.steps, *fitted), measures=measures)

    def __repr__(self) -> str:
        return account(self)


def _no_annotation(ids: pd.Index) -> pd.DataFrame:
    # Building from an empty array is several times quicker than `DataFrame(index=ids)`.
    return pd.DataFrame(np.empty((len(ids), 0)), index=ids, copy=False)
