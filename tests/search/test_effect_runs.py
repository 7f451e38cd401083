"""Estimates, shuffles and refusals of the scan by effect."""

from math import comb

import numpy as np
import pandas as pd
import pytest

import fewgenes as fg
from long_runs import noise

each_kind = pytest.mark.parametrize("ratio", [False, True], ids=["free", "ratio"])


@each_kind
def test_an_estimate_covers_the_genes_and_sizes_that_the_scan_would(ratio):
    X, y = noise(20, 60)
    estimate = fg.estimate(X, y, rank="effect", ratio=ratio, max_size=6, include=list(X.columns[:30]), require="g3")
    assert estimate.panels[6] == comb(29, 5)
    assert all(estimate.times[size] > 0 for size in range(2, 7))
    assert not estimate.at_least
    assert "--rank effect" not in repr(estimate)


@each_kind
def test_the_p_value_is_the_rank_of_the_best_effect_among_all_labellings(ratio):
    """Two against four samples have 15 labellings, and the test runs them all."""
    X, options = noise(6, 12)[0], {"rank": "effect", "ratio": ratio, "max_size": 3}
    labellings = [np.isin(range(6), [first, second]) for second in range(6) for first in range(second)]
    effects = np.array([fg.scan(X, y, top=1, **options).best(3).figures["effect"] for y in labellings])
    for rank in (0, 6):
        test = fg.permutation_test(X, labellings[np.argsort(-effects)[rank]], n_shuffles=100, **options)
        assert test.best_p_values[3] == pytest.approx((rank + 1) / 15)


def test_the_command_refuses_ratios_of_unlogged_values_and_its_cures_work(cli):
    X, y = noise(12, 300)
    (2 ** (X + np.linspace(0, 12, 300))).T.to_csv("matrix.csv")
    pd.Series(y, X.index, name="class").to_csv("labels.csv", index_label="sample")
    command = ["scan", "matrix.csv", "--labels", "labels.csv", "--rank", "effect", "--ratio", "--shuffles", 0]
    for refused in (cli(*command), cli(*command, "--estimate")):
        assert (refused.returncode, refused.stdout) == (2, "")
        assert "a ratio only of logs. Take logs with --log2" in refused.stderr
    for cure in ("--log2", "--as-is"):
        cured = cli(*command, cure)
        assert cured.returncode == 0
        assert "ratio only of logs" not in cured.stderr
