import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

import fewgenes as fg
from fewgenes.data.preprocessing import Log, LogCPM
from planted import planted


def cohort(seed, sizes=(10, 12)):
    X, y = planted(sizes, n_genes=200, shift=1.6, seed=seed)
    X = np.round(2 ** (X + 8)).set_axis([f"s{seed}_{row}" for row in range(len(X))])
    return fg.Dataset(X, pd.Series(y, X.index))


@pytest.mark.parametrize("step", [Log(2), LogCPM()])
def test_each_panel_is_applied_as_it_was_listed(step):
    result, new = fg.scan(cohort(0).prepare(step), max_size=3, top=8, max_errors=1), cohort(1, [30, 20])
    table = result.validate(new.X.iloc[:, ::-1], new.y[::-1])
    assert table.index.equals(result.panels.index)
    assert set(table["size"]) >= {2, 3}
    prepared, is_positive = new.prepare(step).X, new.y == "B"
    for row, figures in table.iterrows():
        scores = result.panel(row).scores(prepared)
        assert figures["missed"] == tuple(scores.index[(scores > 0) != is_positive])
        assert figures["errors"] == len(figures["missed"])
        assert figures["sensitivity"] == pytest.approx(recall_score(is_positive, scores > 0))
        assert figures["specificity"] == pytest.approx(recall_score(~is_positive, scores <= 0))
        assert figures["auc"] == pytest.approx(roc_auc_score(is_positive, scores))
        assert figures["sensitivity_low"] < figures["sensitivity"] <= figures["sensitivity_high"]
    assert result.validate(new.prepare(step)).equals(table)


@pytest.mark.parametrize("step", [Log(2), LogCPM()])
def test_a_saved_result_validates_alike(step, tmp_path):
    result = fg.scan(cohort(0).prepare(step), top=8)
    result.save(tmp_path / "scan")
    pd.testing.assert_frame_equal(fg.load(tmp_path / "scan").validate(cohort(1)), result.validate(cohort(1)))


def test_panels_that_separated_noise_fall_to_chance():
    (X, y), (new_X, new_y) = planted([5, 5], shift=0), planted([100, 100], shift=0, seed=1)
    result = fg.scan(X.to_numpy(), y, top=200)
    with pytest.raises(ValueError, match="300 columns with no gene ids"):
        result.validate(np.hstack([new_X, new_X]), new_y)
    table = result.validate(new_X.to_numpy(), new_y)
    assert (table["training_errors"] == 0).all()
    assert table["balanced_accuracy"].mean() == pytest.approx(0.5, abs=0.03)


def test_a_missing_gene_is_an_error_unless_its_panels_are_left_out():
    result, new = fg.scan(cohort(0).prepare(Log(2)), top=20), cohort(1)
    few = new.X[list(result.best().genes)]
    with pytest.raises(ValueError, match="missing"):
        result.validate(few, new.y)
    assert result.validate(few, new.y, rows=0)["auc"].tolist() == [result.validate(new)["auc"][0]]


def test_what_cannot_be_validated_says_why():
    training, new = cohort(0), cohort(1)
    result = fg.scan(training.prepare(LogCPM()), top=20)
    with pytest.raises(ValueError, match="log-cpm needs all"):
        result.validate(new.X[result.data.X.columns], new.y)
    with pytest.raises(ValueError, match="different scale"):
        result.validate(new, preprocessed=True)
    with pytest.raises(ValueError, match="no labels"):
        result.validate(new.X)
    with pytest.raises(ValueError, match="samples of both"):
        result.validate(new.select_samples(new.y == "A"))
    with pytest.raises(ValueError, match="no row 99"):
        result.validate(new, rows=[0, 99])
    with pytest.warns(UserWarning, match="training figures"):
        assert not result.validate(training)["errors"].any()
