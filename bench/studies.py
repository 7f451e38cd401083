"""The data that the benchmarks run on: bundled, generated, or a user's own sets."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import fewgenes as fg

Arrays = tuple[NDArray[Any], NDArray[Any]]
NAMES_A_GENE = r"gene\d"  # what a command prints if it lists a panel


def hide_panel(X: NDArray[Any], y: NDArray[Any], size: int) -> NDArray[Any]:
    """Overwrites the last genes with wide noise whose sum is 1 or -1 by class."""
    if size:
        noise = np.random.default_rng(2).normal(0, 2, (len(X), size))
        X[:, -size:] = 8 + noise + (np.where(y, 1, -1) - noise.sum(axis=1))[:, None] / size
    return X


def lists_hidden_panel(panels: pd.DataFrame, n_genes: int, size: int) -> bool:
    """For a scan of an array, whose genes are their columns' numbers."""
    genes = panels.loc[panels["size"] == size, [f"gene_{place + 1}" for place in range(size)]]
    return bool((genes.astype(int) >= n_genes - size).all(axis=1).any())


@dataclass(frozen=True)
class Generated:
    """Gaussian noise, with twenty genes raised by `shift` standard deviations in the positive class.

    The last `hidden` genes separate the classes together, and no fewer of them do. A scan has to find that panel.
    """

    n_samples: int
    n_genes: int
    shift: float = 1.5
    n_positive: int | None = None
    hidden: int = 0

    def __str__(self) -> str:
        return f"{type(self).__name__}, {self.n_samples:,} by {self.n_genes:,}"

    def arrays(self) -> Arrays:
        X = np.random.default_rng(0).normal(8, 1, (self.n_samples, self.n_genes))
        y = np.arange(self.n_samples) < (self.n_positive or self.n_samples // 2)
        X[y, :20] += self.shift
        return hide_panel(X, y, self.hidden), y


@dataclass(frozen=True)
class Planted(Generated):
    """Also three blocks of genes, such that any three genes, one from each, separate: 470 ** 3 > 1e8 triples."""

    block: int = 470

    def arrays(self) -> Arrays:
        X, y = super().arrays()
        random = np.random.default_rng(1)
        first, second = random.normal(size=(2, self.n_samples))
        # The three factors add up to 1 or -1 by class, and the three noises to less than 1.
        factors = np.column_stack([first, second, np.where(y, 1, -1) - first - second])
        planted = factors.repeat(self.block, axis=1)
        planted += random.uniform(-0.3, 0.3, planted.shape)
        X[:, -planted.shape[1] :] = 8 + planted * random.lognormal(0, 0.5, planted.shape[1])
        return X, y


class Tied(Generated):
    """Rounded to steps of one, so that each gene has about six values."""

    def arrays(self) -> Arrays:
        X, y = super().arrays()
        return X.round() + 0.5, y  # whole numbers would be taken for counts


class Floored(Generated):
    """A tenth of the genes lie at a floor, and standardising each sample makes them copies of one varying gene."""

    def arrays(self) -> Arrays:
        X, y = super().arrays()
        X[:, -self.n_genes // 10 :] = X.min()
        return (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True), y


@dataclass(frozen=True)
class Leukemia:
    """The first genes of the bundled set."""

    n_genes: int = 5000
    n_samples = 38

    def __str__(self) -> str:
        return f"Leukemia, {self.n_samples} by {self.n_genes:,}"

    def arrays(self) -> Arrays:
        data = fg.datasets.leukemia()
        return data.X.to_numpy()[:, : self.n_genes], (data.y == "AML").to_numpy()


Study = Generated | Leukemia
SMALL = Leukemia()
LARGE = Generated(200, 20_000, shift=2)  # too little for any pair to separate


def read_set(path: Path) -> Arrays:
    """`X`, samples by genes, and `y` from an .npz file."""
    with np.load(path) as stored:
        return stored["X"].astype(float), stored["y"]


def named(study: Study) -> fg.Dataset:
    """With ids and class names, and rounded as in a file."""
    values, is_case = study.arrays()
    X = pd.DataFrame(values.round(3)).add_prefix("gene").add_prefix("sample", axis=0)
    return fg.Dataset(X, pd.Series(np.where(is_case, "case", "control"), X.index, name="class"))


def write_files(study: Study, folder: Path, samples_in: str) -> tuple[Path, Path]:
    """A TSV matrix, with the samples in "rows" or "columns", and a label table."""
    data, matrix, labels = named(study), folder / "matrix.tsv", folder / "labels.csv"
    (data.X if samples_in == "rows" else data.X.T).to_csv(matrix, sep="\t", index_label="id")
    data.y.to_csv(labels, index_label="sample")
    return matrix, labels
