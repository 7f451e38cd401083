"""Panels as plain arrays of numbers, and the order of the table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewgenes import _core


@dataclass(frozen=True, eq=False)
class Rows:
    """One row a panel. `genes` are columns of X and `missed` are compared samples, both padded with -1."""

    size: NDArray[np.intc]
    genes: NDArray[np.intc]
    cost: NDArray[np.int64]
    margin: NDArray[np.float64]
    weights: NDArray[np.float64]
    intercept: NDArray[np.float64]
    loo_errors: NDArray[np.intc]
    missed: NDArray[np.intc]

    @classmethod
    def from_core(cls, columns: dict[str, Any]) -> Rows:
        errors = columns["errors"]
        missed = np.full((len(errors), errors.max(initial=0)), -1, np.intc)
        missed[np.arange(missed.shape[1]) < errors[:, None]] = columns["missed"]
        plain = {name: columns[name] for name in ("size", "cost", "margin", "intercept", "loo_errors")}
        return cls(genes=np.array(columns["genes"]).T, weights=np.array(columns["weights"]).T, missed=missed, **plain)

    @classmethod
    def join(cls, parts: Sequence[Rows]) -> Rows:
        if len(parts) == 1:
            return parts[0]
        width = max(part.missed.shape[1] for part in parts)
        missed = [np.pad(p.missed, ((0, 0), (0, width - p.missed.shape[1])), constant_values=-1) for p in parts]
        names = [field.name for field in fields(cls) if field.name != "missed"]
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return cls(missed=np.concatenate(missed), **columns)

    def __len__(self) -> int:
        return len(self.size)

    def __getitem__(self, chosen: Any) -> Rows:
        return Rows(**{field.name: getattr(self, field.name)[chosen] for field in fields(self)})

    @property
    def errors(self) -> NDArray[np.int64]:
        return (self.missed >= 0).sum(axis=1)

    def in_order(self) -> Rows:
        """By size, cost, margin to 10 significant digits (widest first), then the genes' positions."""
        return self[np.lexsort((*self.genes.T[::-1], -_core.margin_keys(self.margin), self.cost, self.size))]
