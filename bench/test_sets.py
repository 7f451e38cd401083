"""A user's own sets: `--sets=FOLDER`. Each is scanned as stored, its largest class against the rest."""

import numpy as np
import pytest

import fewgenes as fg
from studies import read_set

SEARCHES = {
    # name: options, the most genes
    "Pairs": ({}, None),
    "Pairs, counted": ({"count": True}, None),
    "Pairs, any errors": ({"max_errors": None, "top": 100}, None),
    "Triples of 5,000 genes": ({"max_size": 3}, 5000),
}


@pytest.mark.parametrize("name", SEARCHES)
def test_set(measure, name, set_path):
    options, most_genes = SEARCHES[name]
    X, labels = read_set(set_path)
    classes, members = np.unique(labels, return_counts=True)
    y = labels == classes[members.argmax()]
    row = [set_path.stem, f"{len(X):,} by {X.shape[1]:,}"]
    if most_genes:
        X = X[:, np.sort(np.argsort(-X.var(axis=0), kind="stable")[:most_genes])]
    panels = measure(lambda: fg.scan(X, y, **options).panels, "sets", row, name, rounds=1)
    assert (panels["margin"] > 0).all()
