"""AnnData, in memory or as .h5ad."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from fewgenes.common.wording import listed
from fewgenes.data.dataset import Dataset
from fewgenes.data.reading.annotation import with_known_columns
from fewgenes.data.reading.gene_ids import choose_gene_ids
from fewgenes.data.reading.matrix import Matrix
from fewgenes.data.reading.request import Request
from fewgenes.data.scale import Scale, apparent_scale
from fewgenes.data.sparse import is_scipy_sparse
from fewgenes.data.values import with_ids


def is_anndata(X: Any) -> bool:
    """Whether X is an AnnData, or the `raw` of one."""
    anndata = sys.modules.get("anndata")
    return anndata is not None and isinstance(X, anndata.AnnData | anndata.Raw)


def read_h5ad(path: Path, request: Request) -> Matrix:
    try:
        import anndata
        import h5py
    except ImportError:
        raise ValueError("reading .h5ad needs anndata: pip install 'fewgenes[anndata]'.") from None

    def load(values: Any, genes: Any) -> Any:
        with _opening():
            return anndata.AnnData(*map(anndata.io.read_elem, (values, file["obs"], genes)))

    with _opening():
        file = h5py.File(path)
    with file:
        with _opening():
            # Only anndata itself knows the layouts that came before its specification.
            whole = None if file.attrs.get("encoding-type") == "anndata" else anndata.read_h5ad(path)
            parts = _parts_on_disk(file) if whole is None else whole
        matrix = _to_matrix(parts, request.layer, load if whole is None else None, old_rules=request.old_rules)
    if not request.old_rules:
        _strip_spaces(matrix.samples)
    return matrix


def _strip_spaces(samples: pd.DataFrame) -> None:
    """As the other formats' readers do. A stray space would make two donors of one."""
    for place, (_, cells) in enumerate(samples.items()):
        if cells.dtype.kind == "O" and any(isinstance(cell, str) and cell != cell.strip() for cell in cells.unique()):
            samples.isetitem(
                place, np.array([cell.strip() if isinstance(cell, str) else cell for cell in cells], object)
            )


@contextmanager
def _opening() -> Iterator[None]:
    from importlib.metadata import version

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*names are not unique")  # we deal with those ourselves
            yield
    except MemoryError:
        raise
    except Exception as cause:  # anndata's errors have no common class, and that for an unknown encoding is private
        reason = str(cause).partition("\n")[0].rstrip(".")
        raise ValueError(
            f"it cannot be opened as AnnData by anndata {version('anndata')} ({reason}). If a newer anndata wrote "
            "it, run: pip install --upgrade anndata. Otherwise save it again."
        ) from None


def _parts_on_disk(group: Any) -> SimpleNamespace:
    """A file's matrices and tables of genes, unread, under the names that an AnnData gives them."""
    held = {name: part for name, part in group.items() if part.attrs.get("encoding-type") != "null"}
    raw = _parts_on_disk(held["raw"]) if "raw" in held else None
    return SimpleNamespace(X=held.get("X"), var=group["var"], raw=raw, layers=dict(held.get("layers", {})))


def read_in_memory(request: Request) -> Matrix:
    matrix = _to_matrix(_in_memory(request.matrix), request.layer)
    if isinstance(matrix.values, np.ndarray):  # reading moves dense values in place
        matrix.values = np.array(matrix.values, dtype=np.float64)
    return matrix


def from_anndata(adata: Any, layer: str | None = None) -> Dataset:
    """X, or a layer, of an AnnData in memory; float64 is not copied."""
    matrix = _to_matrix(_in_memory(adata), layer)
    choose_gene_ids(matrix)
    matrix.name_genes()
    X = with_ids(matrix.values, matrix.samples.index, matrix.genes.index)
    return matrix.with_records(Dataset(X, samples=matrix.samples, genes=matrix.genes, notes=matrix.notes))


def _in_memory(adata: Any) -> Any:
    if isinstance(adata, sys.modules["anndata"].Raw):
        # Its own `to_adata` would copy the matrix, and fails for one that is still on disk.
        values = adata.X if is_scipy_sparse(adata.X) else adata.X[:]
        return sys.modules["anndata"].AnnData(values, adata._adata.obs, adata.var)
    return adata.to_memory() if adata.isbacked else adata


def _to_matrix(
    adata: Any, layer: str | None, load: Callable[[Any, Any], Any] | None = None, *, old_rules: bool = False
) -> Matrix:
    """`load` makes an AnnData of the chosen matrix and its genes, where those are still on disk."""
    choices = {"X": (adata.X, adata.var)} if adata.X is not None else {}
    if adata.raw is not None:
        choices["raw"] = adata.raw.X, adata.raw.var
    choices |= {name: (values, adata.var) for name, values in adata.layers.items() if name is not None}
    if adata.raw is not None and "raw" in adata.layers and not old_rules:
        choices |= {".raw": (adata.raw.X, adata.raw.var), "layers/raw": choices.pop("raw")}
        if layer == "raw":
            raise ValueError("it has both .raw and a layer named raw. Choose --layer .raw or --layer layers/raw.")
    name = layer or "X"
    if name not in choices:
        raise ValueError(f"The AnnData has no layer {name!r}, only {listed(choices, 20)}; choose with --layer.")
    values, genes = choices.pop(name)
    if load is not None:
        adata = load(values, genes)
        values, genes = adata.X, adata.var

    notes = [f"Took the values from {name!r}; there is also {listed(choices)} (--layer)."] if choices else []
    # Judged on all cells, since one cell type's z-scores no longer have mean 0. Z-scores are never sparse.
    if isinstance(values, np.ndarray) and apparent_scale(values) is Scale.ZSCORED:
        cure = "--layer raw, or adata.raw.to_adata()" if "raw" in choices else "a layer that was not scaled"
        notes.append(
            "The values are z-scored already, so margins are not in units of expression and a rule will not carry "
            f"over to other cells. Use {cure}."
        )
    matrix = Matrix(values, adata.obs, with_known_columns(genes), notes=notes)
    # SeuratDisk numbers the genes of .raw, and leaves their names in a column.
    if "_index" in genes and genes.index.str.isdecimal().all() and not old_rules:
        matrix.rename_genes(pd.Index(matrix.genes["_index"].astype(str).tolist()))
        matrix.genes = matrix.genes.drop(columns="_index")
    return matrix
