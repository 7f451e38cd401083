"""Every pair and triple, beside an LP a panel and MDFS, on one thread.

A peer that would take too long does `done` of the `panels`, and the docs extrapolate.
"""

from math import comb

import numpy as np
import pytest

import fewgenes as fg
from lp_peers import LP_SOLVE, highs_margins, lp_solve_margins
from studies import Generated, Leukemia, hide_panel

SAMPLED_PANELS = 2000
MDFS_GENES = {2: 5000, 3: 300}

pytestmark = [
    pytest.mark.usefixtures("one_thread"),
    pytest.mark.parametrize("size", [2, 3]),
    pytest.mark.parametrize("study", [Leukemia(2000), Generated(100, 4000)], ids=str),
]


def widest_margin(X, y):
    return np.max(fg.scan(X, y, max_size=X.shape[1], minimal=False).panels["margin"].to_numpy(), initial=0)


@pytest.fixture
def race(measure, study, size):
    def run(job, peer, done=None):
        row, panels = ["Pairs" if size == 2 else "Triples", str(study)], comb(study.n_genes, size)
        return measure(job, "peers", row, peer, rounds=2, panels=panels, done=done or panels)

    return run


def test_fewgenes(race, study, size):
    """It counts, so that, like the LPs, it decides every panel and skips none for its rank."""
    X, y = study.arrays()
    X = hide_panel(X.copy(), y, size)
    assert race(lambda: fg.scan(X, y, max_size=size, count=True), "fewgenes").counts[size] > 0


@pytest.mark.parametrize(
    ("peer", "solve"),
    [
        ("HiGHS", highs_margins),
        pytest.param("lp_solve", lp_solve_margins, marks=pytest.mark.skipif(not LP_SOLVE.exists(), reason="absent")),
    ],
)
def test_lp_a_panel(race, study, size, peer, solve):
    X, y = study.arrays()
    random = np.random.default_rng(0)
    panels = [random.choice(study.n_genes, size, replace=False).tolist() for _ in range(SAMPLED_PANELS)]
    margins = race(lambda: solve(X, y, panels, size), peer, SAMPLED_PANELS)

    # The race is fair only if both sides answer the same question. Random panels seldom separate, so some are planted.
    for index in np.argsort(margins)[-20:]:
        assert widest_margin(X[:, panels[index]], y) == pytest.approx(margins[index], abs=1e-6)
    planted = X[:, : 5 * size] + 4 * y[:, None]
    panels = np.arange(5 * size).reshape(5, size).tolist()
    expected = [widest_margin(planted[:, panel], y) for panel in panels]
    assert max(expected) > 0
    assert solve(planted, y, panels, size) == pytest.approx(expected, abs=1e-6)


def test_mdfs(race, study, size):
    mdfs = pytest.importorskip("mdfs")
    X, y = study.arrays()
    X, y = np.asfortranarray(X[:, : MDFS_GENES[size]]), y.astype(np.intc)
    # A range of 0 cuts each gene at its median; the default refuses triples of so few samples.
    gains = race(lambda: mdfs.compute_max_ig(X, y, dimensions=size, range_=0, seed=0), "MDFS", comb(X.shape[1], size))
    assert gains.max_igs.max() > 0
