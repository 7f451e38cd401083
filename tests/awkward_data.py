"""Seeded matrices of the kinds that break a careless scan."""

import numpy as np


def labels(rng, n_samples, n_positive=None):
    return rng.permutation(n_samples) < (n_positive or rng.integers(max(n_samples // 3, 1), n_samples // 2 + 2))


def gaussian(rng, y, n_genes):
    return rng.normal(size=(len(y), n_genes)) + np.outer(y, rng.normal(size=n_genes) * 0.7)


def small_integers(rng, y, n_genes):
    return (rng.integers(0, 4, (len(y), n_genes)) + np.outer(y, rng.integers(-1, 2, n_genes))).astype(float)


def mostly_zeros(rng, y, n_genes):
    return rng.integers(1, 9, (len(y), n_genes)) * (rng.random((len(y), n_genes)) < 0.4).astype(float)


def floored(rng, y, n_genes):
    return np.clip(gaussian(rng, y, n_genes), 0.1, 1.5)


def constant_and_identical_genes(rng, y, n_genes):
    X = gaussian(rng, y, n_genes)
    X[:, 0], X[:, 2], X[:, -1] = rng.choice([0, 7]), X[:, 1], -X[:, 1]
    return X


def identical_samples(rng, y, n_genes):
    X = small_integers(rng, y, n_genes)
    X[y.argmax(), 1:] = X[y.argmin(), 1:]
    return X


def decimals(rng, y, n_genes):
    """Collinear on paper, and off by a rounding error in binary."""
    return small_integers(rng, y, n_genes) * 0.1 + rng.integers(0, 3, (len(y), n_genes)) * 0.1


def large_offsets(rng, y, n_genes):
    return small_integers(rng, y, n_genes) + rng.choice([1e3, 1e6, -1e9], n_genes)


def extreme_units(rng, y, n_genes):
    return gaussian(rng, y, n_genes) * rng.choice([1e-12, 1, 1e12], n_genes)


def tied_extreme_units(rng, y, n_genes):
    return small_integers(rng, y, n_genes) * rng.choice([2.0**-40, 1, 2.0**40], n_genes)


def outliers(rng, y, n_genes):
    X = small_integers(rng, y, n_genes)
    X[rng.integers(len(y), size=2), rng.integers(n_genes, size=2)] = [1e10, -1e7]
    return X


WELL_SCALED = [gaussian, small_integers, mostly_zeros, floored, constant_and_identical_genes, identical_samples]
EVERY_KIND = [*WELL_SCALED, decimals, large_offsets, extreme_units, tied_extreme_units, outliers]
