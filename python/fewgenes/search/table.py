"""Panels as the table that users see."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewgenes.data.dataset import Dataset
from fewgenes.search.rows import Rows


def panel_table(
    rows: Rows, data: Dataset, columns: NDArray[Any], is_positive: NDArray[np.bool_], allows_errors: bool
) -> pd.DataFrame:
    """`data` holds the genes that stand in `columns` of the scanned matrix."""
    places = np.where(rows.genes >= 0, np.searchsorted(columns, rows.genes), -1)

    def per_gene(name: str, values: pd.Index | pd.Series) -> dict[str, Any]:
        # Whole numbers would turn into floats where a smaller panel leaves a gap.
        array = pd.array(values.to_numpy(), "Int64") if values.dtype.kind in "iu" else values.array
        return {f"{name}_{at}": array.take(place, allow_fill=True) for at, place in enumerate(places.T, 1)}

    table = {"size": rows.size.astype(np.int64), **per_gene("gene", data.X.columns.to_flat_index())}
    if "symbol" in data.genes:
        table |= per_gene("symbol", data.genes["symbol"])
    table |= {"errors": rows.errors, "margin": rows.margin}
    table |= {f"weight_{at}": weights for at, weights in enumerate(rows.weights.T, 1)}
    table |= {"intercept": rows.intercept, "loo_errors": rows.loo_errors.astype(np.int64)}
    table["missed"] = _missed_ids(rows, data.X.index)
    if allows_errors:
        false_negatives = (is_positive[rows.missed] & (rows.missed >= 0)).sum(axis=1)
        false_positives = table["errors"] - false_negatives
        table |= {
            "false_negatives": false_negatives,
            "false_positives": false_positives,
            "sensitivity": 1 - false_negatives / is_positive.sum(),
            "specificity": 1 - false_positives / (~is_positive).sum(),
        }
    if "description" in data.genes:
        table |= per_gene("description", data.genes["description"])
    return pd.DataFrame(table, copy=False)


def _missed_ids(rows: Rows, samples: pd.Index) -> NDArray[np.object_]:
    cells = np.empty(len(rows), dtype=object)
    cells.fill(())
    if rows.missed.size:
        ids = samples.tolist()
        imperfect = np.flatnonzero(rows.missed[:, 0] >= 0)
        named = (tuple([ids[sample] for sample in missed if sample >= 0]) for missed in rows.missed[imperfect].tolist())
        cells[imperfect] = np.fromiter(named, dtype=object, count=len(imperfect))
    return cells
