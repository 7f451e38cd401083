"""AnnData, in memory or as .h5ad."""

from typing import Any

import pandas as pd

from fewgenes.data.coerce import as_dense
from fewgenes.data.dataset import Dataset


def from_anndata(adata: Any) -> Dataset:
    X = pd.DataFrame(as_dense(adata.X), index=adata.obs_names, columns=adata.var_names, copy=False)
    return Dataset(X, samples=adata.obs, genes=adata.var)
