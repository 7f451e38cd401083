"""What comes before and after a scan, and each classifier, through Python and the command line."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import fewgenes as fg
from fewgenes.options.classifiers import make_classifier
from studies import NAMES_A_GENE, SMALL

TABLE = "features"
SHUFFLES = 20

pytestmark = pytest.mark.usefixtures("one_thread")
each_model = pytest.mark.parametrize("model", ["panel", "pairs", "liknon", "som-fcm", "prototype"])


@pytest.fixture(scope="module")
def saved_model(data, tmp_path_factory):
    @cache
    def save(model):
        path = tmp_path_factory.mktemp("model") / "model.json"
        fg.fit(make_classifier(model, 0, {}), data).save(path)
        return path

    return save


@pytest.fixture
def source(files, study):
    matrix, labels = files(study)
    return [matrix, "--labels", labels]


@pytest.fixture
def source_with(files, study, data, tmp_path):
    """The arguments for a table of labels with further columns."""

    def write(**columns):
        data.y.to_frame().assign(**columns).to_csv(tmp_path / "samples.csv", index_label="sample")
        return [files(study)[0], "--labels", tmp_path / "samples.csv", "--label-column", "class"]

    return write


def test_inspect(through, files, study, data, source):
    through(
        "Read; `inspect`",
        lambda: fg.read(*files(study)),
        lambda read: read.X.equals(data.X),
        ["inspect", *source],
        "samples",
    )


def test_shuffles(through, data, source):
    through(
        f"Pairs and {SHUFFLES} shuffles",
        lambda: fg.permutation_test(data, n_shuffles=SHUFFLES),
        lambda test: len(test.null_counts) == SHUFFLES,
        ["scan", *source, "--shuffles", SHUFFLES],
        "huffle",
    )


def test_shuffles_within_batches(through, data, source_with, tmp_path):
    # Four fifths of each class are in a batch of their own.
    batch = np.where((data.y == "case") ^ (np.arange(len(data.y)) % 5 == 0), "A", "B")
    source = source_with(batch=batch)
    batched = fg.read(source[0], source[2], label_column="class")
    checkpoints = (tmp_path / f"run{number}" for number in range(3))
    through(
        f"Pairs by effect, {SHUFFLES} shuffles, a confounding batch, checkpointed",
        lambda: fg.permutation_test(batched, rank="effect", n_shuffles=SHUFFLES, checkpoint=next(checkpoints)),
        lambda test: "batch" in str(test),
        ["scan", *source, "--rank", "effect", "--shuffles", SHUFFLES, "--checkpoint", tmp_path / "run"],
        "batch",
        once=True,
    )


def test_estimate(through, data, source):
    through(
        "`estimate` of triples, any errors",
        lambda: fg.estimate(data, max_size=3, max_errors=None),
        lambda estimate: estimate.times[3] > 0,
        ["scan", *source, "--max-size", 3, "--max-errors", "any", "--estimate"],
        "Projected time",
        once=True,
    )


def test_include(through, data, source, tmp_path):
    genes = data.X.columns[:500].tolist()
    (listed := tmp_path / "genes.txt").write_text("\n".join(genes))
    through(
        "Pairs of 500 included genes, any errors",
        lambda: fg.scan(data, include=genes, max_errors=None),
        lambda result: set(result.best(2).genes) < set(genes),
        ["scan", *source, "--include", listed, "--max-errors", "any", "--shuffles", 0],
        NAMES_A_GENE,
    )


def test_scan_in_cohorts(through, data, source_with):
    sites = np.arange(len(data.y)) % 4
    by_effect = ["--rank", "effect", "--max-size", 8, "--shuffles", 0]
    through(
        "Eight genes by effect, in four cohorts",
        lambda: fg.scan(data, rank="effect", max_size=8, cohorts=sites),
        lambda result: result.best(8).size == 8,
        ["scan", *source_with(site=sites), "--cohort-column", "site", *by_effect],
        NAMES_A_GENE,
    )


def test_many_classes(through, data, source_with, tmp_path):
    classes = data.y + pd.Series(np.arange(len(data.y)) % 3, data.y.index).astype(str)
    out, options = tmp_path / "out", ["--against", "rest", "--rank", "effect", "--shuffles", 0]

    def scan_to_folder():
        scans = fg.scan_classes(data.X, classes, rank="effect")
        scans.save(out, force=True)
        return [result.report(out / name, force=True) for name, result in scans.items() if len(result.panels)]

    through(
        "Pairs by effect of six classes, saved, with the reports",
        scan_to_folder,
        lambda pages: len(pages) == 6,
        ["scan", *source_with(**{"class": classes}), *options, "--out", out],
        NAMES_A_GENE,
        once=True,
    )


def test_save_and_report(through, data, source, tmp_path):
    def scan_to_folder():
        result = fg.scan(data, max_errors=10)
        result.save(tmp_path / "out", force=True)
        return result, result.report(tmp_path / "out", force=True)

    command = ["scan", *source, "--max-errors", 10, "--out", tmp_path / "out", "--force"]
    through(
        "Pairs with 10 errors, saved, with the report",
        scan_to_folder,
        lambda made: len(made[0].panels) and made[1].is_file(),
        command,
        NAMES_A_GENE,
    )


def test_validate(measure, study, data):
    training, cohort = (data.select_samples(np.arange(len(data.X)) % 2 == half) for half in (0, 1))
    result = fg.scan(training, max_errors=None)
    column = f"{'Small' if study == SMALL else 'Large'}, Python"
    assert len(measure(lambda: result.validate(cohort), "features", ["`validate` of 2,000 panels"], column)) == 2000


@each_model
def test_evaluate(through, data, source, model):
    through(
        f"`evaluate`, {model}",
        lambda: fg.evaluate(make_classifier(model, 0, {}), data),
        lambda result: result.balanced_accuracy.estimate > 0.6,
        ["evaluate", *source, "--model", model],
        "alanced accuracy",
    )


def test_evaluate_across_cohorts(through, data, source_with):
    sites = np.arange(len(data.y)) % 4
    through(
        "`evaluate`, panel, each of four cohorts held out",
        lambda: fg.evaluate(fg.PanelClassifier(), data, cohorts=sites),
        lambda result: result.balanced_accuracy.estimate > 0.6,
        ["evaluate", *source_with(site=sites), "--cohort-column", "site"],
        "alanced accuracy",
    )


@each_model
def test_fit(through, data, source, model, tmp_path):
    through(
        f"`fit`, {model}",
        lambda: fg.fit(make_classifier(model, 0, {}), data),
        lambda fitted: len(fitted.genes),
        ["fit", *source, "--model", model, "--out", tmp_path / "model.json"],
        NAMES_A_GENE,
    )


@each_model
def test_predict(through, data, source, saved_model, model):
    path = saved_model(model)
    through(
        f"Load and `predict`, {model}",
        lambda: fg.load_model(path).predict(data),
        lambda table: (table["predicted"] == data.y).mean() > (0.8 if model == "pairs" else 0.9),
        ["predict", path, source[0]],
        r"sample\d+\tcase",
    )


def test_pick(through, data, tmp_path):
    fg.scan(data, rank="effect").save(scan := tmp_path / "scan")
    through(
        "Load a scan and `pick`",
        lambda: fg.Model.from_scan(fg.load(scan), 1500),
        lambda model: len(model.genes),
        ["pick", scan, "--row", 1500, "--out", tmp_path / "model.json"],
        NAMES_A_GENE,
    )


@pytest.mark.parametrize("change", ["recalibrate", "refit"])
def test_new_platform(through, data, source, saved_model, change, tmp_path):
    path = saved_model("panel")
    through(
        f"Load and `{change}`, panel",
        lambda: getattr(fg.load_model(path), change)(data),
        lambda model: len(model.genes),
        [change, path, *source, "--out", tmp_path / "model.json"],
        NAMES_A_GENE,
    )
