"""The map and fuzzy c-means beside their peers, on 7,000 genes by 72 samples.

    OMP_NUM_THREADS=1 pytest bench/test_classifiers.py --benchmark-timer=time.process_time

The data is generated, unless FEWGENES_DATA names a folder with Golub's raw intensities as golub.npz (`X`, `y`).
"""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import fewgenes as fg

SHAPE, EPOCHS = (10, 6), 20
CLUSTERS, ITERATIONS = 10, 50


@pytest.fixture(scope="module")
def samples():
    if folder := os.environ.get("FEWGENES_DATA"):
        with np.load(Path(folder) / "golub.npz") as stored:
            return np.log2(np.maximum(stored["X"][:, :7000], 20), dtype=float), stored["y"]
    random = np.random.default_rng(0)
    y = np.arange(72) % 2
    programmes = np.column_stack([2 * y, random.normal(size=(72, 9))])
    return programmes @ random.laplace(0, 0.15, (10, 7000)) + random.normal(size=(72, 7000)), y


@pytest.fixture(scope="module")
def genes(samples):
    values, _ = samples
    return np.ascontiguousarray((values - values.mean(axis=0)).T)


def fewgenes_map(genes):
    return fg.SelfOrganizingMap(SHAPE, n_epochs=EPOCHS).fit(genes).weights_


def xpysom_map(genes):
    # Its rectangular grid is the faster of the two.
    som = pytest.importorskip("xpysom").XPySom(*SHAPE, genes.shape[1], random_seed=0, xp=np)
    som.train(genes, EPOCHS)
    return som.get_weights()


def python_som_map(genes):
    som = pytest.importorskip("python_som").SOM(*SHAPE, genes.shape[1], random_seed=0)
    som.weight_initialization(mode="linear", data=genes)
    som.train(genes, EPOCHS, mode="batch")
    return som.get_weights()


def minisom_map(genes):
    som = pytest.importorskip("minisom").MiniSom(*SHAPE, genes.shape[1], topology="hexagonal", random_seed=0)
    som.pca_weights_init(genes)
    som.train_batch_offline(genes, EPOCHS)
    return som.get_weights()


def quantisation_error(genes, weights):
    return cdist(genes, weights.reshape(-1, genes.shape[1])).min(axis=1).mean()


@pytest.mark.benchmark(group="one map")
@pytest.mark.parametrize("train", [fewgenes_map, xpysom_map, python_som_map, minisom_map])
def test_map(benchmark, genes, train):
    error = quantisation_error(genes, benchmark.pedantic(train, (genes,), rounds=5, warmup_rounds=1))
    benchmark.extra_info["quantisation_error"] = error
    assert quantisation_error(genes, fewgenes_map(genes)) <= error


def fewgenes_clusters(genes, fuzzifier):
    return fg.FuzzyCMeans(CLUSTERS, fuzzifier=fuzzifier, max_iter=ITERATIONS, tol=0).fit(genes).n_iter_


def scikit_fuzzy_clusters(genes, fuzzifier):
    return pytest.importorskip("skfuzzy").cmeans(genes.T, CLUSTERS, fuzzifier, 0, ITERATIONS, seed=0)[5]


@pytest.mark.parametrize("fuzzifier", [1.3, 2.0])
@pytest.mark.parametrize("cluster", [fewgenes_clusters, scikit_fuzzy_clusters])
def test_fuzzy_c_means(benchmark, genes, cluster, fuzzifier):
    benchmark.group = f"fuzzy c-means, fuzzifier {fuzzifier}"
    assert benchmark.pedantic(cluster, (genes, fuzzifier), rounds=10, warmup_rounds=1) == ITERATIONS


@pytest.mark.benchmark(group="a whole fit")
@pytest.mark.parametrize("kind", [fg.SomFcmClassifier, fg.PrototypeClassifier])
def test_whole_fit(benchmark, samples, kind):
    model = benchmark.pedantic(kind().fit, samples, rounds=5, warmup_rounds=1)
    assert model.score(*samples) > 0.9
