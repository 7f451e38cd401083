"""The map and fuzzy c-means beside their peers, on the genes of the bundled set."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import fewgenes as fg
from studies import Leukemia

SHAPE, EPOCHS = (10, 6), 20
CLUSTERS, ITERATIONS = 10, 50

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.fixture(scope="module")
def genes():
    values, _ = Leukemia().arrays()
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


MAPS = {"fewgenes": fewgenes_map, "XPySom": xpysom_map, "python-som": python_som_map, "MiniSom": minisom_map}


@pytest.mark.parametrize("package", MAPS)
def test_map(measure, benchmark, genes, package):
    row = [f"A {SHAPE[0]} by {SHAPE[1]} map, {EPOCHS} epochs"]
    error = quantisation_error(genes, measure(lambda: MAPS[package](genes), "parts", row, package))
    benchmark.extra_info["quantisation_error"] = round(error, 3)
    assert quantisation_error(genes, fewgenes_map(genes)) <= error


def fewgenes_clusters(genes, fuzzifier):
    return fg.FuzzyCMeans(CLUSTERS, fuzzifier=fuzzifier, max_iter=ITERATIONS, tol=0).fit(genes).n_iter_


def scikit_fuzzy_clusters(genes, fuzzifier):
    return pytest.importorskip("skfuzzy").cmeans(genes.T, CLUSTERS, fuzzifier, 0, ITERATIONS, seed=0)[5]


CLUSTERINGS = {"fewgenes": fewgenes_clusters, "scikit-fuzzy": scikit_fuzzy_clusters}


@pytest.mark.parametrize("package", CLUSTERINGS)
@pytest.mark.parametrize("fuzzifier", [1.3, 2.0])
def test_fuzzy_c_means(measure, genes, package, fuzzifier):
    row = [f"{CLUSTERS} fuzzy clusters, {ITERATIONS} iterations, fuzzifier {fuzzifier:g}"]
    assert measure(lambda: CLUSTERINGS[package](genes, fuzzifier), "parts", row, package, rounds=5) == ITERATIONS
