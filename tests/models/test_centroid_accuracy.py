import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

import fewgenes as fg

MOST_ERROR = {"golub3571": 0.045, "colon": 0.15, "brain": 0.21, "nci60": 0.31}


@pytest.mark.slow
@pytest.mark.parametrize("kind", [fg.SomFcmClassifier, fg.PrototypeClassifier])
@pytest.mark.parametrize("name", MOST_ERROR)
def test_held_out_error_on_wang_s_sets(shared, kind, name):
    with np.load(shared / "data" / f"{name}.npz") as stored:
        X, y = stored["X"].astype(float), stored["y"]
    X = zscore(np.log10(X) if name == "colon" else X, axis=1)
    splits = StratifiedShuffleSplit(100, test_size=1 / 3, random_state=1)
    assert 1 - cross_val_score(kind(), X, y, cv=splits, error_score="raise").mean() <= MOST_ERROR[name]
