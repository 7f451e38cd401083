import numpy as np
import pytest

import fewgenes as fg
from planted import planted

each_classifier = pytest.mark.parametrize(
    "classifier", [fg.LiknonClassifier(), fg.SomFcmClassifier(n_repeats=3), fg.PrototypeClassifier()], ids=repr
)


@each_classifier
def test_a_fit_tells_its_progress_on_the_way(classifier):
    shares = []
    fg.fit(classifier, *planted([8, 8, 8], n_genes=60), progress=shares.append)
    assert np.diff([0, *shares]).min() > -1e-12
    assert np.diff([0, *shares]).max() < 0.7
    assert shares[-1] == 1


@each_classifier
def test_a_fit_writes_to_a_log_and_the_next_is_silent(classifier, monkeypatch, capsys):
    monkeypatch.setattr("fewgenes.common.progress._FIRST_LOG_SECONDS", 0)
    X, y = planted([8, 8], n_genes=40)
    model = fg.fit(classifier, X, y, progress=True)
    assert capsys.readouterr().err.startswith("Fitting: ")
    model.estimator.fit(X, y)
    assert not capsys.readouterr().err
