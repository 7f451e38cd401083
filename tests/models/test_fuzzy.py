import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score

import fewgenes as fg
from planted import planted


@pytest.mark.parametrize("fuzzifier", [1.1, 1.5, 2.0, 3.0])
@pytest.mark.parametrize("n_iterations", [1, 30])
def test_it_agrees_with_scikit_fuzzy_from_the_same_start(fuzzifier, n_iterations):
    skfuzzy = pytest.importorskip("skfuzzy")
    rows = planted([20, 30, 25], n_genes=40)[0].to_numpy() + 1000
    start = rows[[0, 25, 60]] + 0.5
    closeness = cdist(start, rows) ** (-2 / (fuzzifier - 1))
    centres, shares, *_ = skfuzzy.cmeans(rows.T, 3, fuzzifier, 0, n_iterations, init=closeness / closeness.sum(axis=0))

    ours = fg.FuzzyCMeans(3, fuzzifier=fuzzifier, init=start, max_iter=n_iterations, tol=0).fit(rows)
    assert ours.n_iter_ == n_iterations
    np.testing.assert_allclose(ours.cluster_centers_, centres, rtol=0, atol=1e-9)
    np.testing.assert_allclose(ours.memberships_, shares.T, rtol=0, atol=1e-9)
    np.testing.assert_allclose(ours.predict_proba(rows), shares.T, rtol=0, atol=1e-9)


def test_the_default_fuzzifier_does_not_collapse_where_two_does():
    X, y = planted([20] * 4, n_genes=1000, shift=5)
    assert pdist(fg.FuzzyCMeans(4, fuzzifier=2).fit(X).cluster_centers_).max() < 0.01
    chosen = fg.FuzzyCMeans(4).fit(X)
    assert pdist(chosen.cluster_centers_).min() > 10
    assert adjusted_rand_score(y, chosen.labels_) == 1


def test_in_one_dimension_the_default_is_the_customary_two():
    assert fg.FuzzyCMeans(3).fit(np.arange(30.0)[:, None]).fuzzifier_ == pytest.approx(2)


@pytest.mark.filterwarnings("error")
def test_a_row_on_a_centre_belongs_to_it_wholly():
    model = fg.FuzzyCMeans(2, fuzzifier=1.01).fit([[0.0, 0], [0, 0], [5, 5], [5, 5]])
    np.testing.assert_allclose(model.predict_proba(model.cluster_centers_), np.eye(2))


@pytest.mark.filterwarnings("error")
def test_identical_rows_belong_to_every_cluster_equally():
    np.testing.assert_allclose(fg.FuzzyCMeans(3).fit(np.ones((6, 4))).memberships_, 1 / 3)
