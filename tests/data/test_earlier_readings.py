"""Models, results and checkpoints of format 1 match their files, though the reader's rules have changed since.

The release that had that format wrote everything in the folders of format_1 from the files beside them.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewgenes as fg

HOME = Path(__file__).parent / "format_1"
LABELS = {"labels": HOME / "labels.csv"}
CASES = dict.fromkeys(["kinds", "blanks", "two_parts", "cells", "copy", "words"], LABELS)
CASES |= {"families": {"label_pattern": "ill|well"}, "unknown": {}}
SAME_VALUES = ["kinds", "blanks", "two_parts"]

pytestmark = pytest.mark.filterwarnings("ignore:The repeated gene ids", "ignore:.* the id of a training sample")


def flags(name):
    options = (word for key, value in CASES[name].items() for word in (f"--{key.replace('_', '-')}", value))
    return [HOME / f"{name}.csv", *options]


def read(name, **options):
    return fg.read(HOME / f"{name}.csv", **CASES[name], **options)


def assert_predicted_as_before(table, name, samples=slice(None)):
    before = pd.read_csv(HOME / name / "predictions.tsv", sep="\t", index_col=0).loc[samples]
    assert table["predicted"].to_dict() == before["predicted"].to_dict()
    np.testing.assert_allclose(table["score_ill"], before["score_ill"])


@pytest.mark.parametrize("name", CASES)
def test_a_model_predicts_from_the_shell(name, cli):
    assert cli("predict", HOME / name / "model.json", *flags(name), "--out", "now.tsv").returncode == 0
    assert_predicted_as_before(pd.read_csv("now.tsv", sep="\t", index_col=0), name)


@pytest.mark.parametrize("name", CASES)
def test_a_model_predicts_and_validates_in_python(name):
    model = fg.load_model(HOME / name / "model.json")
    data = read(name, **{"read_as": "Undetermined=40"} if name == "words" else {})
    assert_predicted_as_before(model.predict(data), name, data.X.index)
    assert len(model.validate(data).predictions) == len(data.X)


@pytest.mark.parametrize("name", CASES)
def test_a_checkpoint_resumes_from_the_shell(name, cli, tmp_path):
    folder = shutil.copytree(HOME / name / "scan", tmp_path / "scan")
    excluded = ["--exclude", "Endogenous#2"] if name == "kinds" else []
    done = cli("scan", *flags(name), *excluded, "--positive", "ill", "--shuffles", 0, "--checkpoint", folder)
    assert done.returncode == 0, done.stderr
    assert "Resuming" in done.stderr
    expected = fg.scan(read(name, old_rules=True), positive="ill", exclude=excluded[1:])
    np.testing.assert_array_equal(fg.load(folder).panels["margin"], expected.panels["margin"])


@pytest.mark.parametrize("name", SAME_VALUES)
def test_a_checkpoint_resumes_under_new_ids(name, tmp_path):
    folder, options = shutil.copytree(HOME / name / "scan", tmp_path / "scan"), {"exclude": ["B"] * (name == "kinds")}
    resumed = fg.scan(read(name), positive="ill", checkpoint=folder, **options)
    pd.testing.assert_frame_equal(resumed.panels, fg.scan(read(name), positive="ill", **options).panels)


@pytest.mark.parametrize("name", ["cells", "copy", "families", "unknown"])
def test_a_checkpoint_resumes_in_python_where_genes_or_samples_are_now_set_aside(name, tmp_path):
    folder = shutil.copytree(HOME / name / "scan", tmp_path / "scan")
    with pytest.warns(UserWarning, match="as that version did") as caught:
        resumed = fg.scan(read(name), positive="ill", checkpoint=folder)
    assert caught[0].filename == __file__
    pd.testing.assert_frame_equal(resumed.panels, fg.scan(read(name, old_rules=True), positive="ill").panels)


def test_a_checkpoint_of_a_frame_with_a_copy_of_the_label_resumes(tmp_path):
    folder, data = shutil.copytree(HOME / "copy" / "scan", tmp_path / "scan"), read("copy", old_rules=True)
    frame = pd.DataFrame(data.X.to_numpy(), data.X.index, data.X.columns)
    with pytest.warns(UserWarning, match="as that version did"):
        assert fg.scan(frame, data.y, positive="ill", checkpoint=folder).n_genes == 7
    assert fg.scan(frame, data.y, positive="ill").n_genes == 6


def test_a_word_for_a_gene_needs_only_the_flag_that_reading_names(tmp_path):
    folder = shutil.copytree(HOME / "words" / "scan", tmp_path / "scan")
    data = read("words", drop="G")
    assert_predicted_as_before(fg.load_model(HOME / "words" / "model.json").predict(data), "words")
    assert fg.scan(data, positive="ill", checkpoint=folder).n_genes == 6


def test_data_that_was_changed_after_reading_is_not_swapped_for_its_file(tmp_path):
    folder, data = shutil.copytree(HOME / "cells" / "scan", tmp_path / "scan"), read("cells")
    data.X = data.X * 2
    with pytest.raises(ValueError, match="old_rules=True"):
        fg.scan(data, positive="ill", checkpoint=folder)


def test_a_checkpoint_of_another_file_is_still_refused(cli, tmp_path):
    folder = shutil.copytree(HOME / "blanks" / "scan", tmp_path / "scan")
    assert "the gene ids differ" in cli("scan", *flags("kinds"), "--positive", "ill", "--out", folder).stderr


def test_a_result_still_matches_its_file(cli, tmp_path):
    result, data = fg.load(HOME / "kinds" / "result"), read("kinds")
    assert result.best().genes == ("Endogenous#3",)
    assert result.validate(data)["errors"].iloc[0] == 0

    folder = shutil.copytree(HOME / "kinds" / "result", tmp_path / "result")
    done = cli("scan", *flags("kinds"), "--positive", "ill", "--shuffles", 9, "--checkpoint", folder)
    assert done.returncode == 0, done.stderr
    assert fg.load(folder).panels["margin"].tolist() == result.panels["margin"].tolist()
