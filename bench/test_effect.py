"""The scan by effect size: from Python, from the command line, and beside two searches for one best subset."""

import re

import numpy as np
import pytest

import fewgenes as fg
from processes import flags, run_command
from studies import NAMES_A_GENE, Generated

SMALL, LARGE = Generated(60, 2000, shift=1), Generated(200, 20_000, shift=1)
SEARCHES = [
    ("The best panel of up to 4 genes", SMALL, {"max_size": 4, "top": 1}),
    ("The best 100 of up to 12 genes", SMALL, {"max_size": 12, "top": 100}),
    ("The best 100 of up to 12 genes", LARGE, {"max_size": 12, "top": 100}),
    ("The best 100 ratios of up to 4 genes", SMALL, {"max_size": 4, "top": 100, "ratio": True}),
    ("The best 100 ratios of up to 4 genes", LARGE, {"max_size": 4, "top": 100, "ratio": True}),
]
MANY_SAMPLES = ("The best 100 of up to 12 genes", Generated(2000, 20_000, shift=1), {"max_size": 12, "top": 100})


@pytest.mark.parametrize(("search", "study", "options"), [*SEARCHES, MANY_SAMPLES], ids=str)
def test_python(measure, search, study, options):
    X, y = study.arrays()
    row = [search, str(study)]
    panels = measure(lambda: fg.scan(X, y, rank="effect", threads=1, **options).panels, "effect", row, "Python")
    assert (panels["size"] == options["max_size"]).sum() == options["top"]


@pytest.mark.parametrize(("search", "study", "options"), SEARCHES, ids=str)
def test_command(measure, files, search, study, options):
    matrix, labels = files(study)
    line = ["scan", matrix, "--labels", labels, *flags(options | {"rank": "effect", "threads": 1, "shuffles": 0})]
    finished = measure(lambda: run_command(*line), "effect", [search, str(study)], "Command", rounds=2)
    assert re.search(NAMES_A_GENE, finished.output)


def by_effect(X, y, size):
    return fg.scan(X, y, rank="effect", max_size=size, top=1, threads=1).best(size).genes


def by_abess(X, y, size):
    from abess import LogisticRegression

    return np.flatnonzero(LogisticRegression(support_size=[size], thread=1).fit(X, y.astype(float)).coef_)


def by_fastsparsegams(X, y, size):
    from fastsparsegams import fit

    options = {"loss": "Logistic", "penalty": "L0L2", "algorithm": "CDPSI", "max_support_size": size + 2}
    model = fit(X, np.where(y, 1.0, -1.0), num_gamma=1, gamma_min=0.1, gamma_max=0.1, **options)
    supports = [np.flatnonzero(weights) for weights in model.coeffs[0].toarray().T]
    return [support for support in supports if len(support) <= size][-1]


METHODS = {"fewgenes": by_effect, "abess": by_abess, "fastsparsegams": by_fastsparsegams}


@pytest.mark.usefixtures("one_thread")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("study", "size"), [(SMALL, 4), (LARGE, 4), (LARGE, 8)], ids=str)
def test_one_panel(measure, study, size, method):
    pytest.importorskip(method)
    X, y = study.arrays()
    X = np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0))
    row = [f"One panel of {size} genes", str(study)]
    assert len(measure(lambda: METHODS[method](X, y, size), "effect-peers", row, method, rounds=2))
