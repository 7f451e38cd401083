"""The map and prototype classifiers through `fewgenes fit`, `predict` and `evaluate`."""

from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewgenes as fg
from planted import planted

FIGURES = {
    "som-fcm": ["stress", "weighted_planes", "mean_planes", "scores", "memberships"],
    "prototype": ["eigengenes"],
}
TRAINING = ["train.csv", "--labels", "train_labels.csv"]


def cohort(name, seed):
    X, y = planted([8, 8, 8], n_genes=120, shift=3, seed=seed)
    X = (X + 8).round(3).set_axis([f"{name}{row}" for row in range(len(X))]).rename_axis("sample", columns="gene")
    X.T.to_csv(f"{name}.csv")
    pd.Series(y, index=X.index, name="class").to_csv(f"{name}_labels.csv")
    return X, y


@pytest.fixture
def cohorts(cli):
    return cohort("train", 0), cohort("new", 1)


def table(run):
    assert run.returncode == 0, run.stderr
    return pd.read_csv(StringIO(run.stdout), sep="\t", index_col="sample")


@pytest.mark.parametrize(
    ("name", "kind", "method"),
    [("som-fcm", fg.SomFcmClassifier, "predict_proba"), ("prototype", fg.PrototypeClassifier, "decision_function")],
)
def test_a_stored_model_predicts_as_the_estimator_does(cli, cohorts, name, kind, method):
    (X, y), (new_X, new_y) = cohorts
    expected = kind().fit(X, y)
    assert cli("fit", *TRAINING, "--model", name, "--out", "m.json").returncode == 0
    assert {path.name for path in Path().glob("*.png")} == {f"m.{stem}.png" for stem in FIGURES[name]}
    assert pd.read_csv("m.markers.tsv", sep="\t")["gene"].tolist() == expected.marker_table()["gene"].tolist()

    predictions = table(cli("predict", "m.json", "new.csv"))
    assert predictions["predicted"].tolist() == new_y.tolist()
    np.testing.assert_allclose(predictions.iloc[:, 1:], getattr(expected, method)(new_X), rtol=1e-5)

    new_X.iloc[[5], ::-1].T.to_csv("one.csv")
    pd.testing.assert_frame_equal(table(cli("predict", "m.json", "one.csv")), predictions.iloc[[5]])


@pytest.mark.parametrize("name", FIGURES)
def test_evaluate_finds_the_planted_classes(cli, cohorts, name):
    run = cli("evaluate", *TRAINING, "--model", name, "--cv", 3, "--no-baselines", "--out", "folds")
    assert run.returncode == 0, run.stderr
    held_out = pd.read_csv("folds/predictions.tsv", sep="\t", index_col="sample")
    assert held_out.loc[cohorts[0][0].index, "predicted"].tolist() == cohorts[0][1].tolist()


def test_model_one_takes_units_from_the_written_planes_and_is_not_cross_validated(cli, cohorts):
    cli("fit", *TRAINING, "--model", "som-fcm", "--out", "two.json")
    planes = fg.load_model("two.json").estimator.plot_planes().axes[:3]
    reddest = [int(axes.collections[0].get_array().argmax()) for axes in planes]
    flags = [*TRAINING, "--model", "som-fcm", *(word for unit in reddest for word in ("--units", unit))]

    assert cli("fit", *flags, "--out", "one.json").returncode == 0
    one, two = (pd.read_csv(f"{name}.markers.tsv", sep="\t") for name in ("one", "two"))
    assert set(one["unit"]) == set(reddest)
    assert set(one["gene"]) == set(two.loc[two["unit"].isin(reddest), "gene"])
    assert (table(cli("predict", "one.json", "new.csv"))["predicted"] == cohorts[1][1]).mean() > 0.9

    refusal = cli("evaluate", *flags)
    assert refusal.returncode == 2
    assert "Model one cannot be cross-validated" in refusal.stderr


@pytest.mark.parametrize("flags", [[], ["--no-array-effect"]], ids=str)
def test_the_array_effect_can_be_turned_off(cli, cohorts, flags):
    assert cli("fit", *TRAINING, "--model", "prototype", *flags, "--out", "model.json").returncode == 0
    assert fg.load_model("model.json").estimator.array_effect == (not flags)
