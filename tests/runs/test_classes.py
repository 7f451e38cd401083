import numpy as np
import pandas as pd
import pytest

import fewgenes as fg
from long_runs import assert_same, noise, stepwise, stop_at
from planted import planted


@pytest.fixture(scope="module")
def study():
    return planted([8, 7, 6], n_genes=80, shift=3)


def test_each_class_against_the_rest(study):
    scans = fg.scan_classes(*study, top=None)
    assert list(scans) == ["A", "B", "C"]
    for name, result in scans.items():
        assert_same(result, fg.scan(*study, positive=name, top=None))
    summary = scans.summary()
    assert summary["n_positive"].tolist() == [8, 7, 6]
    assert summary["count_2"].tolist() == [result.counts[2] for result in scans.values()]
    assert summary["best"].tolist() == [result.best().genes for result in scans.values()]
    assert "B (7)" in repr(scans)


def test_each_against_each_keeps_a_control_negative(study):
    X, y = study[0], pd.Series(study[1]).replace("C", "normal").to_numpy()
    scans = fg.scan_classes(X, y, against="each", max_errors=1)
    assert list(scans) == [("B", "A"), ("A", "normal"), ("B", "normal")]
    for (positive, negative), result in scans.items():
        assert_same(result, fg.scan(X, y, positive=positive, negative=negative, max_errors=1))


def test_markers_that_are_up_are_sought_both_ways(study):
    assert len(fg.scan_classes(*study, against="each", direction="up")) == 6


@pytest.mark.parametrize("against", ["rest", "each"])
@pytest.mark.parametrize(
    "names", [["../up", "/abs", "..\\up"], ["<script>", "=1+1", "β" * 300], ["T", "t", "."], [3, 1, 2]]
)
def test_any_class_names_are_safe_and_come_back(names, against, study, tmp_path):
    scans = fg.scan_classes(study[0], np.repeat(names, [8, 7, 6]), against=against, top=3)
    scans.save(tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert len({name.lower() for name in scans.folders()}) == 3
    assert all(name.isascii() and "." not in name and "/" not in name for name in scans.folders())
    assert "<script>" not in scans._repr_html_()
    assert "\n=" not in (tmp_path / "out" / "summary.tsv").read_text()
    loaded = fg.load(tmp_path / "out")
    assert list(loaded) == list(scans)
    assert repr(loaded) == repr(scans)
    with pytest.raises(ValueError, match="finished result"):
        scans.save(tmp_path / "out")


def test_stopped_scans_are_partial_and_resume(tmp_path):
    X, y, options = noise(21, 120)[0], np.arange(21) % 3, {"max_size": 3, "top": None, "threads": 1}
    with stepwise(), pytest.raises(fg.ScanInterrupted) as stop:
        fg.scan_classes(X, y, checkpoint=tmp_path, progress=stop_at(0.4), **options)
    assert repr(stop.value.result).startswith("PARTIAL")
    with pytest.raises(ValueError, match="not finished"):
        fg.load(tmp_path)
    with pytest.raises(ValueError, match="many classes"):
        fg.scan(X, y, positive=0, checkpoint=tmp_path)
    with pytest.raises(ValueError, match="other classes"):
        fg.scan_classes(X, y, against="each", checkpoint=tmp_path)
    expected = fg.scan_classes(X, y, **options)
    for _ in ("resumed", "found finished"):
        for name, result in fg.scan_classes(X, y, checkpoint=tmp_path, **options).items():
            assert_same(result, expected[name])
    assert not list(tmp_path.rglob("*checkpoint*"))


@pytest.mark.parametrize(("options", "message"), [({"against": "all"}, "against"), ({"positive": "A"}, "one class")])
def test_bad_options(options, message, study):
    with pytest.raises(ValueError, match=message):
        fg.scan_classes(*study, **options)


def test_a_column_of_ids_is_refused_as_labels():
    with pytest.raises(ValueError, match="200 classes"):
        fg.scan_classes(noise(200, 3)[0], np.arange(200), against="each")
