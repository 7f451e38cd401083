"""Shuffles, figures and the report."""

from io import BytesIO

import pytest

import fewgenes as fg
from studies import Generated

SHUFFLES = [
    # search, study, shuffles, options
    ("Pairs", Generated(22, 3226, n_positive=7), 1000, {}),
    ("Pairs", Generated(200, 20_000, n_positive=80), 50, {}),
    ("Triples", Generated(40, 1000, n_positive=15), 20, {"max_size": 3}),
    ("The best 100 pairs at any errors", Generated(60, 2000, n_positive=22), 100, {"max_errors": None, "top": 100}),
    ("Pairs in uniform data", Generated(19, 1987, n_positive=6), 200, {"null": "uniform"}),
]
RESULTS = {
    "Leukemia, 2,001 panels": lambda: fg.scan(fg.datasets.leukemia(), max_size=3),
    "10,000 samples, 300 single genes": lambda: fg.scan(
        *Generated(10_000, 300, shift=3, n_positive=1000).arrays(), max_size=1, max_errors=None
    ),
    "Two million pairs": lambda: fg.scan(*Generated(10, 10_500).arrays(), top=None),
}


@pytest.mark.parametrize(("search", "study", "n_shuffles", "options"), SHUFFLES, ids=str)
def test_shuffles(measure, search, study, n_shuffles, options):
    X, y = study.arrays()
    row = [search, str(study), f"{n_shuffles:,}"]
    test = measure(lambda: fg.permutation_test(X, y, n_shuffles=n_shuffles, **options), "shuffles", row, rounds=2)
    assert len(test.null_counts) == n_shuffles


@pytest.fixture(scope="module", params=RESULTS)
def scanned(request):
    return [request.param], RESULTS[request.param]()


def as_png(figure):
    file = BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()


def test_plot(measure, scanned):
    row, result = scanned
    assert measure(
        lambda: as_png(result.plot(result.best(result.options.max_size))), "report", row, "One figure as PNG"
    )


def test_report(measure, scanned, tmp_path):
    row, result = scanned
    assert measure(lambda: result.report(tmp_path, force=True), "report", row, "Report").stat().st_size < 8_000_000


def test_null_histogram(measure):
    test = fg.permutation_test(*Generated(22, 1000, n_positive=7).arrays())
    assert measure(lambda: as_png(test.plot()), "report", ["1,000 shuffles"], "One figure as PNG")
