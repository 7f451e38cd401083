import numpy as np
import pytest
from scipy.optimize import linprog

import fewgenes as fg
from planted import planted


def whole_program(X, signs, prices):
    """The optimum of the program with every gene in it from the start."""
    n, g = X.shape
    signed = signs[:, None] * X
    constraints = -np.hstack([signed, -signed, np.eye(n), signs[:, None]])
    costs = np.concatenate([np.ones(2 * g), prices, [0]])
    return linprog(costs, constraints, -np.ones(n), bounds=[(0, None)] * (2 * g + n) + [(None, None)]).fun


@pytest.mark.filterwarnings("ignore:No gene is worth")
@pytest.mark.parametrize("seed", range(24))
def test_taking_genes_in_by_their_duals_reaches_the_optimum(seed):
    random = np.random.default_rng(seed)
    n, g = random.integers(6, 40), random.choice([1, 5, 200])
    X = random.integers(0, 3, (n, g)).astype(float) if seed % 3 == 0 else random.normal(5, 3, size=(n, g))
    y = np.arange(n) < random.integers(1, n)
    C, scale, balanced = random.choice([0.05, 0.5, 100]), [None, "zscore"][seed % 2], seed % 4 < 2
    model = fg.LiknonClassifier(C, scale=scale, balanced=balanced).fit(X, y)

    units = np.ones(g) if scale is None else X.std(axis=0, ddof=1)
    prices = C * n / (2 * np.bincount(y)[y.astype(int)]) if balanced else np.full(n, C)
    signs = np.where(y, 1.0, -1.0)
    slack = np.maximum(0, 1 - signs * model.decision_function(X))
    np.testing.assert_allclose(model.slack_, slack, atol=2e-6)
    objective = np.abs(model.coef_[0] * units).sum() + prices @ slack
    assert objective == pytest.approx(whole_program(X / units, signs, prices), rel=1e-5)


def test_a_high_price_gives_the_margin_of_the_paper():
    X, y = np.array([[1000, 1002], [1002, 1002], [1000, 1001]]), [1, 0, 0]
    model = fg.LiknonClassifier(1e4, scale=None).fit(X, y)
    assert 1 / np.abs(model.coef_).sum() == pytest.approx(1 / 3)


def test_mislabelled_samples_have_the_most_slack():
    X, y = planted([40, 40], n_genes=1000, shift=3)
    y[[3, 70]] = y[[70, 3]]
    table = fg.LiknonClassifier().fit(X, y).slack_table([f"s{i}" for i in range(80)])
    assert set(table["sample"][:2]) == {"s3", "s70"}
    assert table["slack"][1] > 1 > table["slack"][2]


def test_units_offsets_and_constant_genes_do_not_matter():
    X, y = planted([15, 15])
    expected = fg.LiknonClassifier().fit(X, y)
    changed = ((X + 1e4) * np.logspace(-6, 6, X.shape[1])).assign(flat=0.1)
    model = fg.LiknonClassifier().fit(changed, y)
    np.testing.assert_array_equal(model.markers_, expected.markers_)
    np.testing.assert_allclose(model.decision_function(changed), expected.decision_function(X), atol=1e-6)


@pytest.mark.parametrize(("sizes", "positive"), [([9, 12], "A"), ([9, 12], "B"), ([9, 8, 7], None)])
def test_coefficients_are_the_decision_function(sizes, positive):
    X, y = planted(sizes)
    model = fg.LiknonClassifier(positive=positive).fit(X, y)
    formula = (X.to_numpy() @ model.coef_.T + model.intercept_).squeeze()
    np.testing.assert_allclose(formula, model.decision_function(X), atol=1e-12)
    assert list(model.marker_table()["class"].unique()) == ([positive] if positive else ["A", "B", "C"])


def test_a_price_too_low_for_any_gene_warns():
    with pytest.warns(UserWarning, match="larger C"):
        assert not fg.LiknonClassifier(1e-4).fit(*planted([6, 6])).markers_.size


@pytest.mark.parametrize("options", [{"C": 0}, {"C": np.nan}, {"C": "1"}, {"scale": "minmax"}])
def test_a_bad_setting_is_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        fg.LiknonClassifier(**options).fit(*planted([6, 6]))
