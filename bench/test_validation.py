"""Cross-validation, fitting and prediction through Python and the command line, on generated data."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fewgenes as fg

# Samples and genes. Twenty genes are raised in the cases, by too little for any pair to separate the large study.
SIZES = {"small": (40, 5_000), "large": (200, 20_000)}
MODELS = {"panel": fg.PanelClassifier, "liknon": fg.LiknonClassifier}


@pytest.fixture(scope="module", params=SIZES)
def study(request):
    n_samples, n_genes = SIZES[request.param]
    values = np.random.default_rng(0).normal(8, 1, (n_samples, n_genes))
    is_case = np.arange(n_samples) % 2 == 1
    values[is_case, :20] += 2
    X = pd.DataFrame(values.round(3)).add_prefix("gene").add_prefix("sample", axis=0)
    return fg.Dataset(X, pd.Series(np.where(is_case, "case", "control"), X.index, name="class"))


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    study.X.T.to_csv(folder / "matrix.tsv", sep="\t", index_label="gene")
    study.y.to_csv(folder / "labels.csv", index_label="sample")
    for name, kind in MODELS.items():
        fg.fit(kind(), study).save(folder / f"{name}.json")
    return folder


@pytest.mark.parametrize("model", MODELS)
def test_evaluate(benchmark, study, model):
    result = benchmark.pedantic(fg.evaluate, (MODELS[model](), study), rounds=3)
    assert result.balanced_accuracy.estimate > 0.6


@pytest.mark.parametrize("model", MODELS)
def test_fit(benchmark, study, model):
    assert len(benchmark(fg.fit, MODELS[model](), study).genes)


@pytest.mark.parametrize("model", MODELS)
def test_load_and_predict(benchmark, study, folder, model):
    table = benchmark(lambda: fg.load_model(folder / f"{model}.json").predict(study))
    assert (table["predicted"] == study.y).mean() > 0.9


def test_validate_listed_panels(benchmark, study):
    training, cohort = (study.select_samples(np.arange(len(study.X)) % 4 // 2 == half) for half in (0, 1))
    result = fg.scan(training, max_errors=None)
    assert len(benchmark(result.validate, cohort)) == 2000


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("command", ["evaluate", "fit", "predict"])
def test_command(benchmark, folder, command, model):
    training = ["matrix.tsv", "--labels", "labels.csv", "--model", model]
    arguments = {
        "evaluate": training,
        "fit": [*training, "--out", "m.json"],
        "predict": [f"{model}.json", "matrix.tsv"],
    }
    line = [sys.executable, "-m", "fewgenes", command, *arguments[command]]
    run = benchmark.pedantic(subprocess.run, (line,), {"cwd": folder, "capture_output": True, "check": True}, rounds=3)
    assert run.stdout
