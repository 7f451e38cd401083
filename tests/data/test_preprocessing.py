import json

import numpy as np
import pandas as pd
import pytest

from fewgenes.data.coerce import as_dataset
from fewgenes.data.preprocessing import (
    Clip,
    DetectionFilter,
    FoldFilter,
    ImputeClassMeans,
    ImputeNeighbours,
    Log,
    LogCPM,
    MissingFilter,
    RangeFilter,
    StandardizeSamples,
    Step,
    replay,
)
from fewgenes.data.scale import Scale, apparent_scale

X = pd.DataFrame({"A": [1.0, 10, 100, 1], "B": [4.0, 4, 5, 6], "C": [20.0, 0, 0, 0]}, index=list("wxyz"))
GAPS = pd.DataFrame({"A": [1, 1.1, 9, 9.1], "B": [2, np.nan, 20, 22], "C": np.nan}, index=X.index)


@pytest.mark.parametrize(
    ("step", "given", "expected"),
    [
        (Clip(2, 50), X, X.clip(2, 50)),
        (Log(2), X + 1, np.log2(X + 1)),
        (Log(10), X + 1, np.log10(X + 1)),
        (LogCPM(), X, np.log2(X.div(X.sum(axis=1), axis=0) * 1e6 + 1)),
        (StandardizeSamples(), X, X.sub(X.mean(axis=1), axis=0).div(X.std(axis=1), axis=0)),
        (RangeFilter(20), X, X[["A", "C"]]),
        (FoldFilter(5, 20), X + 1, X[["A"]] + 1),
        (DetectionFilter(min_count=10), X, X[["A", "C"]]),
        (DetectionFilter(min_detected=0.5), X, X[["A", "B"]]),
        (MissingFilter(0.25), GAPS, GAPS[["A", "B"]]),
        (ImputeNeighbours(1), GAPS, GAPS[["A", "B"]].fillna(2)),
        (ImputeClassMeans(), GAPS, GAPS[["A", "B"]].fillna(2)),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_step(step, given, expected):
    before = given.copy()
    pd.testing.assert_frame_equal(step.fit_transform(given, list("aabb")), expected)
    np.testing.assert_allclose(step.unfitted().fit_transform(given.to_numpy(), list("aabb")), expected)
    pd.testing.assert_frame_equal(given, before)

    restored = Step.from_dict(json.loads(json.dumps(step.to_dict(), allow_nan=False)))
    shuffled = restored.transform(given.iloc[:, ::-1])
    pd.testing.assert_frame_equal(shuffled[expected.columns], step.transform(given))
    assert restored.describe() == step.describe()


@pytest.mark.parametrize(
    ("step", "given", "message"),
    [
        (Log(), X, "gene 'C' in sample 'x' is 0.*floor"),
        (FoldFilter(), X, "floor"),
        (LogCPM(), X - 1, "never negative"),
        (LogCPM(), X[["C"]], "Leave out 'x', 'y', 'z'"),
        (StandardizeSamples(), X * 0 + 0.1, "all equal"),
        (RangeFilter(1000), X, "No gene is left"),
        (DetectionFilter(min_detected=10), X, "from 0 to 1"),
        (Clip(5, 1), X, "below the ceiling"),
    ],
)
def test_refusal(step, given, message):
    with pytest.raises(ValueError, match=message):
        step.fit_transform(given)


def test_prepare_keeps_a_record_and_leaves_its_input_alone():
    data, step = as_dataset(X), RangeFilter(20)
    prepared = data.prepare(step, Clip(floor=1))
    assert prepared.genes.index.tolist() == ["A", "C"]
    assert "set aside 1 of 3 genes" in prepared.notes[0]
    assert [done.name for done in prepared.steps] == ["range-filter", "clip"]
    assert (data.notes, data.steps, hasattr(step, "genes_")) == ([], (), False)


def test_use_of_labels_follows_the_matrix():
    data = as_dataset(GAPS, list("aabb"), allow_missing=True)
    assert not data.prepare(ImputeNeighbours()).made_with_labels
    assert as_dataset(data.prepare(ImputeClassMeans(), Log()).X.iloc[:3]).made_with_labels


def test_new_samples_teach_a_step_nothing():
    new = pd.DataFrame({"A": [1.0, 1.0], "B": [np.nan, 500], "C": 7.0})
    assert ImputeNeighbours(1).fit(GAPS).transform(new).loc[0, "B"] == 2
    assert RangeFilter(20).fit(X).transform(new).columns.tolist() == ["A", "C"]


def test_replay_needs_only_the_genes_that_it_must_have():
    prepared = as_dataset(X).prepare(RangeFilter(20), Clip(floor=1), Log())
    pd.testing.assert_frame_equal(replay(prepared.steps, X[["A"]], ["A"]), prepared.X[["A"]])
    with pytest.raises(ValueError, match="missing 1 gene: 'A'"):
        replay(prepared.steps, X[["C"]], ["A"])

    prepared = as_dataset(X).prepare(LogCPM(), RangeFilter(1))
    pd.testing.assert_frame_equal(replay(prepared.steps, X.assign(extra=-1.0), ["A"]), prepared.X[["A"]])
    with pytest.raises(ValueError, match="log-cpm needs all 3 genes"):
        replay(prepared.steps, X[["A"]], ["A"])


def test_steps_fit_a_scikit_learn_pipeline():
    from sklearn.model_selection import GridSearchCV
    from sklearn.neighbors import NearestCentroid
    from sklearn.pipeline import make_pipeline

    y = np.arange(20) % 2
    values = np.random.default_rng(0).uniform(0, 9, (20, 4)) + np.outer(y, [100, 0, 0, 0])
    pipeline = make_pipeline(Clip(floor=1), RangeFilter(1), Log(), NearestCentroid())
    search = GridSearchCV(pipeline, {"rangefilter__min_range": [1, 50]}, cv=2, error_score="raise").fit(values, y)
    assert search.best_score_ == 1
    assert search.best_estimator_[:-1].transform(values).shape == (20, 4)


def test_apparent_scale():
    rng = np.random.default_rng(0)
    logs = rng.normal(6, 1, (30, 400)) + rng.normal(0, 2, 400)
    counts = rng.poisson(2**logs / 4).astype(float)
    shared_reads = counts + (rng.random(counts.shape) < 0.2) * rng.random(counts.shape)
    for values, scale in [
        (counts, Scale.COUNTS),
        (counts + 50 + rng.poisson(50, counts.shape), Scale.COUNTS),
        (shared_reads, Scale.COUNTS),
        (2**logs, Scale.UNLOGGED),
        (np.maximum(np.rint(2**logs), 20), Scale.UNLOGGED),
        (logs, Scale.LOG),
        (np.log1p(counts), Scale.LOG),
        ((logs - logs.mean(axis=0)) / logs.std(axis=0), Scale.ZSCORED),
    ]:
        assert apparent_scale(values) is scale
