"""Studies that come in other forms than one matrix, through Python and the command line."""

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import fewgenes as fg
from studies import NAMES_A_GENE

TABLE = "inputs"

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.fixture(scope="module")
def folder(data, tmp_path_factory):
    made = tmp_path_factory.mktemp("inputs")
    data.y.to_csv(made / "labels.csv", index_label="sample")
    return made


@pytest.fixture(scope="module")
def counts(data):
    """Whole numbers, nine tenths of them zeros."""
    return (10 * (data.X - np.quantile(data.X, 0.9))).clip(lower=0).round().astype(int)


@pytest.fixture
def read(through, folder, data):
    def run(task, *matrices):
        labels = folder / "labels.csv"
        through(
            task,
            lambda: fg.read(list(matrices) if len(matrices) > 1 else matrices[0], labels),
            lambda found: found.X.shape == data.X.shape,
            ["inspect", *matrices, "--labels", labels],
            f"{data.X.shape[1]:,} genes",
        )

    return run


def test_long_table(read, folder, data):
    if not (path := folder / "long.tsv").exists():
        data.X.rename_axis(index="Sample", columns="Target").stack().rename("value").to_csv(path, sep="\t")
    read("Read a long table", path)


def test_count_files(read, folder, counts):
    if not (path := folder / "counts").exists():
        path.mkdir()
        for sample, own in counts.iterrows():
            own.to_csv(path / f"{sample}.txt", sep="\t", header=False)
    read("Read a file of counts for each sample", path)


def test_10x(read, folder, counts):
    if not (path := folder / "10x").exists():
        path.mkdir()
        io.mmwrite(path / "matrix.mtx", sparse.coo_matrix(counts.to_numpy().T))
        pd.Series(counts.index).to_csv(path / "barcodes.tsv", header=False, index=False)
        pd.Series("Gene Expression", [counts.columns] * 2).to_csv(path / "features.tsv", sep="\t", header=False)
    read("Read a 10x folder", path)


def test_several_matrices(read, folder, data):
    paths = [folder / f"cohort{number}.tsv" for number in range(4)]
    for number, path in enumerate(paths):
        if not path.exists():
            data.X.iloc[number::4].T.to_csv(path, sep="\t", index_label="id")
    read("Read four matrices as cohorts", *paths)


def test_sparse_layer(through, folder, data, counts):
    anndata = pytest.importorskip("anndata")
    obs, var = (pd.DataFrame(index=ids.astype(object)) for ids in counts.axes)
    cells = anndata.AnnData(None, obs, var, layers={"logs": sparse.csr_matrix(np.log2(1 + counts.to_numpy()))})
    cells.obs["class"] = pd.Categorical(data.y.to_numpy(object))
    with anndata.settings.override(allow_write_nullable_strings=True):
        cells.write_h5ad(path := folder / "cells.h5ad")
    by_effect = ["--rank", "effect", "--max-size", 4, "--shuffles", 0]
    through(
        "Four genes by effect, from a sparse layer",
        lambda: fg.scan(cells, "class", layer="logs", rank="effect", max_size=4),
        lambda result: result.best(4).size == 4,
        ["scan", path, "--layer", "logs", "--label-column", "class", *by_effect],
        NAMES_A_GENE,
    )
