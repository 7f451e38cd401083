"""Shuffles, figures and the report: `pytest bench/test_chance.py --benchmark-timer=time.process_time`."""

from io import BytesIO

import numpy as np
import pytest

import fewgenes as fg

SHUFFLES = {
    # name: samples, positives, genes, shuffles, options
    "pairs-22x3226": (22, 7, 3226, 1000, {}),
    "pairs-200x20000": (200, 80, 20_000, 50, {}),
    "triples-40x1000": (40, 15, 1000, 20, {"max_size": 3}),
    "any-errors-60x2000": (60, 22, 2000, 100, {"max_errors": None, "top": 100}),
    "uniform-19x1987": (19, 6, 1987, 200, {"null": "uniform"}),
}


def generated(n_samples, n_positive, n_genes, shift=1.5):
    """Gaussian noise with twenty genes raised in the positive class."""
    X, y = np.random.default_rng(0).normal(size=(n_samples, n_genes)), np.arange(n_samples) < n_positive
    X[y, :20] += shift
    return X, y


@pytest.fixture(scope="module")
def results():
    return {
        "leukemia": fg.scan(fg.datasets.leukemia(), max_size=3, threads=1),
        "10000-samples": fg.scan(*generated(10_000, 1000, 300, shift=3), max_size=1, max_errors=None, threads=1),
        "2-million-panels": fg.scan(*generated(10, 5, 10_500), top=None, threads=1),
    }


@pytest.mark.parametrize("name", SHUFFLES)
def test_shuffles(benchmark, name):
    *shape, n_shuffles, options = SHUFFLES[name]
    options = {"n_shuffles": n_shuffles, "threads": 1, **options}
    test = benchmark.pedantic(fg.permutation_test, generated(*shape), options, rounds=2)
    assert len(test.null_counts) == n_shuffles


def as_png(figure):
    file = BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "size"), [("leukemia", 2), ("leukemia", 3), ("10000-samples", 1), ("2-million-panels", 2)]
)
def test_plot(benchmark, results, name, size):
    result = results[name]
    assert benchmark.pedantic(lambda: as_png(result.plot(result.best(size))), rounds=3, warmup_rounds=1)


def test_null_histogram(benchmark):
    test = fg.permutation_test(*generated(22, 7, 1000), threads=1)
    assert benchmark.pedantic(lambda: as_png(test.plot()), rounds=3, warmup_rounds=1)


@pytest.mark.parametrize("name", ["leukemia", "10000-samples", "2-million-panels"])
def test_report(benchmark, results, name, tmp_path):
    path = benchmark.pedantic(results[name].report, [tmp_path], rounds=3, warmup_rounds=1)
    benchmark.extra_info["bytes"] = path.stat().st_size
    assert path.stat().st_size < 8_000_000
