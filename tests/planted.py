"""Generated expression data whose markers are known."""

import numpy as np
import pandas as pd


def planted(sizes, n_genes=300, shift=2.0, seed=0):
    """Gaussian noise in which ten genes, named after each class, are raised in it."""
    names = [chr(ord("A") + code) for code in range(len(sizes))]
    y = np.repeat(names, sizes)
    values = np.random.default_rng(seed).normal(size=(len(y), n_genes))
    genes = [f"noise{column}" for column in range(n_genes)]
    for code, name in enumerate(names):
        columns = slice(10 * code, 10 * code + 10)
        values[y == name, columns] += shift
        genes[columns] = [f"{name}{number}" for number in range(10)]
    return pd.DataFrame(values, columns=genes), y
