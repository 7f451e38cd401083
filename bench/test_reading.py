"""Reading beside `pandas.read_csv`, on generated files."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fewgenes as fg

# Genes, samples, the kind of value, and whether the samples are in rows.
FILES = {
    "large": (60_000, 500, "logs", False),
    "large-counts": (60_000, 500, "counts", False),
    "large-gaps": (60_000, 500, "gaps", False),
    "wide": (20_000, 200, "logs", True),
    "small": (5_000, 40, "logs", False),
}
PEAK_MEMORY = """
import sys, fewgenes
X = fewgenes.read(*sys.argv[1:]).X
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(int(peak.split()[1]) * 1024 / X.to_numpy().nbytes)
"""


@pytest.fixture(scope="module", params=FILES)
def files(request, tmp_path_factory):
    n_genes, n_samples, kind, samples_in_rows = FILES[request.param]
    rng = np.random.default_rng(0)
    if kind == "counts":
        spellings = np.array([str(count) for count in rng.negative_binomial(0.2, 0.002, 10_000)], dtype=object)
    else:
        spellings = np.array([f"{value:.4f}" for value in rng.normal(8, 2, 10_000)], dtype=object)
    if kind == "gaps":
        spellings[:100] = "NA"
    genes, samples = [f"ENSG{i:011}" for i in range(n_genes)], [f"S{i}" for i in range(n_samples)]
    rows, columns = (samples, genes) if samples_in_rows else (genes, samples)

    folder = tmp_path_factory.mktemp(request.param)
    matrix, labels = folder / "matrix.tsv", folder / "labels.csv"
    with matrix.open("w") as file:
        print("id", *columns, sep="\t", file=file)
        for name in rows:
            print(name, "\t".join(rng.choice(spellings, len(columns))), sep="\t", file=file)
    # One sample has no label, so the reader must also take it out of the matrix.
    labels.write_text("id,class\n" + "".join(f"{name},{i % 2}\n" for i, name in enumerate(samples[1:])))
    yield request.param, matrix, labels
    matrix.unlink()


def test_pandas(benchmark, files):
    benchmark.group, matrix, _ = files
    table = benchmark.pedantic(pd.read_csv, (matrix,), {"sep": "\t", "index_col": 0}, rounds=5)
    assert sorted(table.shape) == sorted(FILES[benchmark.group][:2])


def test_fewgenes(benchmark, files):
    benchmark.group, matrix, labels = files
    n_genes, n_samples = FILES[benchmark.group][:2]
    data = benchmark.pedantic(fg.read, (matrix, labels), rounds=5)
    assert data.X.shape == (n_samples - 1, n_genes)
    if sys.platform == "linux" and benchmark.group.startswith("large"):
        peak = float(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, matrix, labels]))
        benchmark.extra_info["peak_memory_in_matrices"] = peak
        print(f"\n{benchmark.group}: the whole process peaks at {peak:.2f} times the matrix")
