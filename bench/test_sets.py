"""A user's own sets, each with its largest class against the rest: `--sets=FOLDER` and `--quadruples=FILE`."""

from math import comb

import numpy as np
import pytest

import fewgenes as fg
from studies import hide_panel, lists_hidden_panel, read_set

SEARCHES = {
    # name: options, the most genes
    "Pairs": ({}, None),
    "Pairs, counted": ({"count": True}, None),
    "Pairs, any errors": ({"max_errors": None, "top": 100}, None),
    "Triples of 5,000 genes": ({"max_size": 3}, 5000),
}


def read_comparison(path):
    X, labels = read_set(path)
    classes, members = np.unique(labels, return_counts=True)
    return X, labels == classes[members.argmax()]


@pytest.mark.parametrize("name", SEARCHES)
def test_set(measure, name, set_path):
    options, most_genes = SEARCHES[name]
    X, y = read_comparison(set_path)
    row = [set_path.stem, f"{len(X):,} by {X.shape[1]:,}"]
    if most_genes:
        X = X[:, np.sort(np.argsort(-X.var(axis=0), kind="stable")[:most_genes])]
    panels = measure(lambda: fg.scan(X, y, **options).panels, "sets", row, name, rounds=1)
    assert (panels["margin"] > 0).all()
    if panels.empty:
        # A set may have no perfect panel. The same scan must then find one that is hidden in it.
        size = options.get("max_size", 2)
        assert "max_errors" not in options
        assert lists_hidden_panel(fg.scan(hide_panel(X, y, size), y, **options).panels, X.shape[1], size)


def test_all_quadruples(measure, benchmark, pytestconfig):
    path = pytestconfig.getoption("quadruples")
    if path is None:
        pytest.skip("needs --quadruples=FILE")
    X, y = read_comparison(path)
    row = [path.stem, f"{len(X):,} by {X.shape[1]:,}"]
    result = measure(lambda: fg.scan(np.log2(X), y, max_size=4, count=True), "quadruples", row, rounds=1)
    benchmark.extra_info["sizes"] = [
        {
            "panels": comb(X.shape[1], size),
            "found": found,
            "bound": result.chance_bounds[size],
            "columns": [int(column) for column in result.best(size).genes] if found else [],
            "margin": result.best(size).margin if found else None,
        }
        for size, found in result.counts.items()
    ]
    result.save(pytestconfig.cache.mkdir("quadruples"), force=True)
    assert all(found is not None for found in result.counts.values())
