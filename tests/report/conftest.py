import numpy as np
import pandas as pd
import pytest

import fewgenes as fg

HOSTILE = ["<script>alert(1)</script>", "=1+1", '"><img src=x onerror=alert(2)>', r"$\oops$ <b>&amp;", "_low"]


def sum_of_genes(size, n_samples=40, flipped=0, names=None, seed=0):
    """Noise whose classes are split, with a clear gap, by the sum of the first `size` genes and by no fewer."""
    values = np.random.default_rng(seed).normal(size=(2 * n_samples, 5))
    values = values[np.abs(values[:, :size].sum(axis=1)) > 0.2][:n_samples]
    is_case = values[:, :size].sum(axis=1) > 0
    is_case[np.argsort(values[:, :size].sum(axis=1))[3 : 3 + flipped]] = True
    X = pd.DataFrame(values, columns=names or list("ABCDE"), index=[f"s{at}" for at in range(n_samples)])
    return X, pd.Series(np.where(is_case, "case", "control"), index=X.index)


@pytest.fixture
def make_data():
    return sum_of_genes


@pytest.fixture
def hostile():
    """A Dataset with markup, a formula or TeX in every text that a user supplies."""
    X, y = sum_of_genes(3, flipped=1, names=HOSTILE)
    X.index = y.index = [f"<i>{name}</script><!--" for name in X.index]
    genes = pd.DataFrame({"description": HOSTILE[::-1]}, index=X.columns)
    labels = y.map({"case": r"<u>case $\x$", "control": "_control</title><script>alert(3)</script>"})
    return fg.Dataset(X, labels, genes=genes, notes=["<script>alert(4)</script>"])
