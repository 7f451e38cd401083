"""Scans with too many genes for brute force: independent checks, and what must not change the answer."""

from functools import reduce
from itertools import combinations

import numpy as np
import pytest

import fewgenes as fg
from awkward_data import floored, gaussian, labels, mostly_zeros, small_integers
from brute_force import highs_margin

# A word holds 64 signed genes and a block 512; every gene comes with two signs.
AROUND_A_WORD = [31, 32, 33, 63, 64, 65]
AROUND_A_BLOCK = [255, 256, 257, 511, 512, 513]


def panels_of(result, size):
    table = result.panels[result.panels["size"] == size]
    return [tuple(genes) for genes in table[[f"gene_{at + 1}" for at in range(size)]].to_numpy(int).tolist()]


def separating_pairs(X, y):
    """Exact for small whole numbers, and with no LP.

    Two genes separate if the differences between the classes lie in an open half-plane. One of them is then the
    clockwise-most: each other is to its left, or points the same way.
    """
    differences = (X[y][:, None] - X[~y]).reshape(-1, X.shape[1]).astype(np.int16)
    first, second = np.triu_indices(X.shape[1], 1)
    u, v = differences[:, first], differences[:, second]
    edge_u, edge_v = u[0], v[0]
    for next_u, next_v in zip(u, v, strict=True):
        is_right = edge_u * next_v < edge_v * next_u
        edge_u, edge_v = np.where(is_right, next_u, edge_u), np.where(is_right, next_v, edge_v)
    left, along = edge_u * v - edge_v * u, edge_u * u + edge_v * v
    separates = ((left > 0) | ((left == 0) & (along > 0))).all(axis=0)
    alone = (differences > 0).all(axis=0) | (differences < 0).all(axis=0)
    minimal = separates & ~alone[first] & ~alone[second]
    return np.flatnonzero(alone), set(zip(first[minimal].tolist(), second[minimal].tolist(), strict=True))


def separates_by_cones(X, y, panels):
    """For values in general position: by Kirchberger's theorem, k genes fail only if they fail on some k + 2 samples.

    Those have one affine dependence, and the classes' hulls meet if its signs are the labels.
    """
    size = panels.shape[1]
    subsets = np.array(list(combinations(range(len(y)), size + 1)))
    points = np.concatenate([X[:, panels], np.ones((len(y), len(panels), 1))], axis=2)
    orientations = {tuple(some): np.linalg.det(points[some].transpose(1, 0, 2)) > 0 for some in subsets.tolist()}
    separates = np.ones(len(panels), bool)
    for some in combinations(range(len(y)), size + 2):
        agrees = [orientations[some[:at] + some[at + 1 :]] ^ bool(at % 2) ^ y[some[at]] for at in range(size + 2)]
        separates &= reduce(np.logical_or, agrees) & ~reduce(np.logical_and, agrees)
    return separates


def minimal_panels(X, y, max_size):
    found = {}
    for size in range(1, max_size + 1):
        panels = np.array(list(combinations(range(X.shape[1]), size)))
        smaller = set().union(*found.values())
        found[size] = {
            panel
            for panel in map(tuple, panels[separates_by_cones(X, y, panels)].tolist())
            if not any(part in smaller for fewer in range(1, size) for part in combinations(panel, fewer))
        }
    return found


@pytest.mark.parametrize("n_genes", AROUND_A_WORD + AROUND_A_BLOCK)
@pytest.mark.parametrize("kind", [small_integers, mostly_zeros])
def test_pairs_agree_with_exact_geometry(scan_everywhere, kind, n_genes):
    rng = np.random.default_rng(n_genes)
    y = labels(rng, 9 if n_genes < 100 else 11, 4)
    X = kind(rng, y, n_genes)
    singles, pairs = separating_pairs(X, y)
    result = scan_everywhere(X, y, top=None)
    assert pairs
    assert sorted(panels_of(result, 1)) == [(gene,) for gene in singles]
    assert sorted(panels_of(result, 2)) == sorted(pairs)
    assert panels_of(scan_everywhere(X, y, top=7), 2) == panels_of(result, 2)[:7]


@pytest.mark.parametrize(("n_genes", "max_size"), [(31, 3), (32, 3), (33, 4), (65, 3)])
def test_larger_panels_agree_with_signs_of_determinants(scan_everywhere, n_genes, max_size):
    rng = np.random.default_rng(n_genes)
    y = labels(rng, 9, 4)
    X = rng.normal(size=(9, n_genes))
    result = scan_everywhere(X, y, top=None, max_size=max_size)
    for size, panels in minimal_panels(X, y, max_size).items():
        assert sorted(panels_of(result, size)) == sorted(panels)
    assert result.counts[max_size] > 100


@pytest.mark.parametrize(("n_genes", "size"), [(n, 3) for n in AROUND_A_BLOCK] + [(n, 4) for n in AROUND_A_WORD])
def test_a_part_of_the_genes_gives_its_part_of_the_panels(n_genes, size):
    """The parts are of a size that the other tests check; the widest panels are also put to HiGHS."""
    rng = np.random.default_rng(n_genes)
    y = labels(rng, 20, 9)
    X = rng.normal(size=(len(y), n_genes))
    whole = fg.scan(X, y, max_size=size, top=None)
    panels = np.array(panels_of(whole, size))
    for _ in range(6):
        part = np.unique([0, n_genes - 1, *rng.choice(n_genes, 15), *rng.choice(panels, 5).ravel()])
        expected = part[np.array(panels_of(fg.scan(X[:, part], y, max_size=size, top=None), size), int)]
        assert panels[np.isin(panels, part).all(axis=1)].tolist() == expected.tolist()
    best = fg.scan(X, y, max_size=size, top=10)
    assert panels_of(best, size) == panels_of(whole, size)[:10]
    assert best.best(size).margin == pytest.approx(highs_margin(X[:, panels[0]], y, [1] * size))


def test_a_long_join_finds_the_triples_that_requiring_a_gene_finds(scan_everywhere):
    """Only among thousands of genes does the join weigh duels and peel by a sample. A required gene needs no join."""
    rng = np.random.default_rng(0)
    y = labels(rng, 29, 14)
    X = rng.normal(size=(29, 3000)) + rng.normal(size=(29, 2)) @ rng.normal(0, 0.4, (2, 3000))
    whole = scan_everywhere(X, y, max_size=3, top=None)
    pairs, triples = set(panels_of(whole, 2)), panels_of(whole, 3)
    genes = rng.choice(3000, 60, replace=False).tolist()
    assert np.isin(triples, genes).sum() > 50
    for gene in genes:
        found = panels_of(fg.scan(X, y, max_size=3, top=None, require=[gene], threads=1), 3)
        minimal = [triple for triple in found if pairs.isdisjoint(combinations(triple, 2))]
        assert minimal == [triple for triple in triples if gene in triple]


@pytest.mark.parametrize("max_errors", [0, 1])
@pytest.mark.parametrize("kind", [gaussian, small_integers, floored])
def test_reordering_samples_and_genes_finds_the_same_panels(kind, max_errors):
    rng = np.random.default_rng(max_errors)
    y = labels(rng, 26 + 6 * max_errors, 12)
    X = kind(rng, y, 36)

    def found(samples, genes):
        result = fg.scan(X[np.ix_(samples, genes)], y[samples], max_size=4, top=None, max_errors=max_errors)
        panels = [frozenset(genes[list(panel)]) for size in result.counts for panel in panels_of(result, size)]
        return dict(zip(panels, result.panels["errors"] * 100 + result.panels["margin"], strict=True))

    expected = found(np.arange(len(y)), np.arange(36))
    assert len(expected) > 50
    assert found(rng.permutation(len(y)), rng.permutation(36)) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"max_errors": 2, "max_size": 3, "top": None},
        {"max_errors": 1, "max_size": 4, "top": 30},
        {"max_errors": 9, "top": 200, "count": True},
        {"max_errors": None, "max_size": 3, "top": 30},
        {"max_errors": None, "balanced": False, "minimal": False, "top": 100},
    ],
    ids=str,
)
@pytest.mark.parametrize("kind", [gaussian, small_integers, floored])
def test_scans_with_errors_are_the_same_everywhere(scan_everywhere, kind, options):
    rng = np.random.default_rng(1)
    y = labels(rng, 44, 15)
    X = kind(rng, y, 40)
    result = scan_everywhere(X, y, **options)
    assert len(result.panels) > 20
    for row in np.linspace(0, len(result.panels) - 1, 20, dtype=int):
        panel = result.panel(row)
        assert set(np.flatnonzero((X[:, panel.genes] @ panel.weights + panel.intercept > 0) != y)) <= set(panel.missed)
