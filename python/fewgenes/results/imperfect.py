"""What a scan that found no panel shows instead."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from fewgenes.results.analysis import Analysis
from fewgenes.results.text import best_of_each_size

if TYPE_CHECKING:
    from fewgenes.results.result import ScanResult

TITLE = "The best by effect size, on the training samples and not tested against chance"


@dataclass(frozen=True)
class BestByEffect(Analysis):
    """The first few panels of the same comparison ranked by effect, as the columns of a table of text."""

    name = "best_by_effect"

    table: dict[str, list[str]]

    @classmethod
    def of(cls, by_effect: ScanResult) -> BestByEffect:
        return cls({str(name): cells.tolist() for name, cells in best_of_each_size(by_effect).items()})

    def as_json(self) -> dict[str, Any]:
        return dict(self.table)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> BestByEffect:
        return cls(stored)

    def columns(self, result: ScanResult) -> dict[str, Any]:
        return {}

    def summary(self, result: ScanResult) -> pd.DataFrame:
        return pd.DataFrame(self.table, columns=["size", "effect", "errors", "genes"])
