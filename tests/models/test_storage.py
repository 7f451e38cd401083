import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fewgenes as fg
from fewgenes.models.storage import decode, encode
from planted import planted

# Users' files of format 1 must open in every later version, so these are never written again.
FORMAT_1 = Path(__file__).parent / "format_1"
CLASSIFIERS = [fg.PanelClassifier, fg.LiknonClassifier, fg.SomFcmClassifier, fg.PrototypeClassifier]


def assert_same(first, second):
    if isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first, second, check_index_type=False, check_exact=True)
    elif hasattr(first, "get_params"):
        assert type(first) is type(second)
        assert vars(first).keys() == vars(second).keys()
        for name in vars(first):
            assert_same(vars(first)[name], vars(second)[name])
    else:
        np.testing.assert_equal(first, second)


@pytest.mark.parametrize("kind", [*CLASSIFIERS, fg.SelfOrganizingMap, fg.FuzzyCMeans, fg.PairwiseFisherSelector])
def test_an_estimator_comes_back_whole(kind):
    estimator = kind().fit(*planted([6, 7, 5], n_genes=50))
    assert_same(estimator, decode(json.loads(json.dumps(encode(estimator), allow_nan=False))))


def test_values_that_json_lacks_come_back():
    value = {
        1: (np.array([[np.nan, -np.inf, 0.1]]), np.empty((0, 3), dtype=int), np.array([True])),
        "float": [np.array(["nan", "é", "001"]), np.array(["NA", 7, None], dtype=object), np.inf, Path("genes.txt")],
    }
    assert repr(decode(json.loads(json.dumps(encode(value), allow_nan=False)))) == repr(value)


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize("labels", [["=1+1", "NA"], [7, 3], [True, False]])
def test_a_saved_model_predicts_the_same_bits(kind, labels, tmp_path):
    X, y = planted([6, 6], n_genes=40)
    X.columns = [f"<script>{gene}" for gene in X.columns] if labels[0] == "=1+1" else 100 + np.arange(40)
    model = fg.fit(kind(), X, np.where(y == "A", *labels))
    model.save(tmp_path / "model.json")
    loaded = fg.load_model(tmp_path / "model.json")
    assert_same(loaded.predict(X), model.predict(X))
    assert_same(loaded.marker_table(), model.marker_table())
    assert repr(loaded) == repr(model)


@pytest.mark.parametrize("name", ["panel", "liknon", "som-fcm", "prototype"])
def test_files_of_format_1_still_open_and_predict_the_same(name, tmp_path):
    model = fg.load_model(FORMAT_1 / f"{name}.json")
    cohort = pd.read_csv(FORMAT_1 / "cohort.tsv", sep="\t", index_col="sample")
    expected = pd.read_csv(FORMAT_1 / f"{name}.predictions.tsv", sep="\t", index_col="sample")
    pd.testing.assert_frame_equal(model.predict(cohort), expected, rtol=1e-9)
    assert all(path.stat().st_size for path in model.export(tmp_path / name))


def test_only_our_own_estimators_are_stored():
    with pytest.raises(ValueError, match="LogisticRegression cannot be stored"):
        encode(LogisticRegression())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "format 2.*Upgrade"),
        ('"kind": "fewgenes model"', '"kind": "other"', "not a model file"),
        ('"reference":', '"reference"', "not valid JSON"),
        ('"PanelClassifier"', '"scan"', "'scan' is not a fitted fewgenes estimator"),
        ('"errors_"', '"predict"', "not a fitted fewgenes estimator"),
        ('"intercepts_"', '"other_"', "damaged.*intercepts_"),
        ('"array": "float"', '"array": "V8"', "damaged"),
        ('"steps":', '"stops":', "damaged.*steps"),
    ],
)
def test_a_file_that_is_not_a_whole_model_says_so(old, new, message, tmp_path):
    text = (FORMAT_1 / "panel.json").read_text()
    assert old in text
    (tmp_path / "model.json").write_text(text.replace(old, new))
    with pytest.raises(ValueError, match=message):
        fg.load_model(tmp_path / "model.json")
