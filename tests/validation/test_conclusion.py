"""How `fewgenes scan` and `fewgenes demo` end."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewgenes as fg
from fewgenes.data.coerce import as_dataset
from fewgenes.validation import auto_permutation, verdict
from fewgenes.validation.shuffling import Shuffler
from fewgenes.validation.significance import PermutationTest
from planted import planted


@pytest.fixture
def files(tmp_path):
    def write(sizes, shift, n_genes=100, groups="none"):
        X, y = planted(sizes, n_genes, shift)
        X.index = [f"s{at}" for at in X.index]
        X.T.to_csv(tmp_path / "x.csv")
        pd.DataFrame({"class": y, "patient": [f"p{at // 2}" for at in range(len(y))]}, X.index).to_csv(
            tmp_path / "y.csv"
        )
        labels = "--labels", "y.csv", "--label-column", "class", "--group-column", groups
        return "scan", "x.csv", *labels, "--threads", "1"

    return write


@pytest.fixture
def patient(monkeypatch):
    """Unasked shuffles that do not hang on how busy the machine is."""
    monkeypatch.setattr(auto_permutation, "_PLANS", ((50, 1e3),))


def test_shuffles_run_unasked_where_luck_is_possible(cli, files, patient):
    out = cli(*files([7, 7], 0), "--out", "out").stdout
    assert "50 label shuffles (seed 0)" in out
    assert "Nothing here beats chance" in out
    assert "Nothing here beats chance" in repr(fg.load("out"))
    assert "Nothing here beats chance" in Path("out/report.html").read_text()
    assert pd.read_csv("out/panels.tsv", sep="\t")["p_value"].min() > 0.05


def test_none_run_where_the_bound_rules_luck_out_unless_samples_are_grouped(cli, files, patient):
    out = cli(*files([20, 20], 3), "--technical-columns", "none").stdout
    assert "was repeated" not in out
    assert "By the bound" in out
    assert "that keep to the 20 groups" in cli(*files([20, 20], 3, groups="patient")).stdout


def test_none_run_when_declined_or_slow(cli, files, monkeypatch):
    command = files([7, 7], 0)
    assert "not yet known" in cli(*command, "--shuffles", 0).stdout
    monkeypatch.setattr(auto_permutation, "_PLANS", ((50, 0.0),))
    assert "not yet known" in cli(*command).stdout


def test_sizes_that_cost_too_much_are_left_out_and_named(monkeypatch):
    data = fg.Dataset(*(pd.DataFrame(each).squeeze() for each in planted([7, 7], 100, 0)))
    monkeypatch.setattr(
        auto_permutation, "_affordable", lambda rescanner, *_: (40 * (rescanner.problem.options.max_size < 3), 0)
    )
    test = auto_permutation.shuffle_if_quick(fg.scan(data, max_size=3, top=5), data, Shuffler(0, 0, 1))
    assert test.panels.groupby("size")["p_value"].count().to_dict() == {2: 5, 3: 0}
    assert verdict.of_test(test).answer == "unknown"
    assert "The triples were not shuffled" in test.verdict


@pytest.fixture
def looks_first(monkeypatch):
    """Runs the unasked test as if 200 shuffles were slow, and gives it with the size of each set of shuffles."""
    sets, labels = [], Shuffler.labels
    monkeypatch.setattr(auto_permutation, "_affordable", lambda *_: (200, 1e3))
    monkeypatch.setattr(Shuffler, "labels", lambda self, *rest: sets.append(self.n_shuffles) or labels(self, *rest))

    def test(data, **options):
        data = as_dataset(data)
        return auto_permutation.shuffle_if_quick(fg.scan(data, top=5, **options), data, Shuffler(0, 0, 1)), sets

    return test


def on_plates(*plates):
    """Thirty cases and thirty controls that one gene separates, on plates of these sizes."""
    is_case = np.arange(60) < 30
    values = np.random.default_rng(0).normal(size=(60, 4)) + np.outer(is_case, [20, 0, 0, 0])
    plate = np.repeat(np.arange(len(plates)), plates)
    return fg.Dataset(pd.DataFrame(values), pd.Series(is_case), pd.DataFrame({"plate": plate}))


def test_a_clear_finding_needs_only_a_first_look_within_the_variable(looks_first, tmp_path):
    test, sets = looks_first(on_plates(20, 20, 20))
    assert (test.beats_chance, test.p_value, sets) == (True, 1 / 60, [59])
    test.result.save(tmp_path / "out")
    assert "59 label shuffles that keep to 'plate'" in PermutationTest(fg.load(tmp_path / "out")).verdict


def test_an_artefact_is_told_from_luck_by_free_shuffles(looks_first):
    data = on_plates(30, 30)
    data.y.iloc[27:33] = ~data.y.iloc[27:33]  # so the gene tells the plates apart, and nothing else
    test, sets = looks_first(data, max_size=1, max_errors=None)
    assert test.conclusion.label == "confounded"
    assert (test.record.kept_variable, set(sets)) == (None, {59})


@pytest.mark.parametrize(("p", "expected"), [(1 / 60, [59]), (2 / 60, [59, 200]), (5 / 60, [59, 200]), (0.1, [59])])
def test_only_a_doubtful_first_look_is_followed_by_the_whole_test(looks_first, monkeypatch, p, expected):
    monkeypatch.setattr(PermutationTest, "adjusted_p_value", p)
    X, y = planted([7, 7], 20, 5)
    test, sets = looks_first(fg.Dataset(X, pd.Series(y)))
    assert (sets, test.n_shuffles) == (expected, expected[-1])


@pytest.mark.parametrize("n_shuffles", [200, 1000])
@pytest.mark.parametrize("repeats_draws", [False, True])
def test_the_first_look_keeps_the_level(n_shuffles, repeats_draws):
    """Under the null, the share of labellings that do as well as the real one is uniform."""
    binom, shares = pytest.importorskip("scipy.stats").binom, (np.arange(4000) + 0.5) / 4000
    first, found = auto_permutation.FIRST_LOOK - 1, 0
    for as_good in range(first + 1):
        if (p := (1 + as_good) / (1 + first)) < auto_permutation.HOPELESS:
            left, allowed = n_shuffles - first * repeats_draws, (n_shuffles + 1) // 20 - 1 - as_good * repeats_draws
            passes = 1 if p <= auto_permutation.CLEAR else binom.cdf(allowed, left, shares)
            found += np.mean(binom.pmf(as_good, first, shares) * passes)
    assert 0.045 < found <= 0.05


def test_ctrl_c_during_shuffles_leaves_the_panels_and_a_report(cli, files, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Shuffler, "labels", interrupt)
    run = cli(*files([7, 7], 0), "--shuffles", 30, "--out", "out")
    assert run.returncode == 130
    assert "Best: " in run.stdout
    assert "not yet known" in Path("out/report.html").read_text()


def test_asked_shuffles_and_their_report_load_no_heavy_library(files, tmp_path):
    arguments = [*files([7, 7], 0), "--shuffles", "30", "--null", "uniform", "--seed", "3", "--out", "out"]
    command = [sys.executable, "-X", "importtime", "-m", "fewgenes", *arguments]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "30 draws of uniform random data (seed 3)" in run.stdout
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "jinja2" in loaded
    assert not loaded & {"sklearn", "dask", "matplotlib", "scipy"}


def test_where_no_panel_is_perfect_the_best_by_effect_and_a_command_follow(cli):
    X, y = planted([40, 40], n_genes=40, shift=1.2)
    (100 * 2**X).assign(label=y).add_prefix("s", axis=0).to_csv("x.csv")
    out = cli("scan", "x.csv", "--label-column", "label", "--count", "--out", "out").stdout
    assert "No panel is perfect." in out
    assert "beats chance" not in out
    best = fg.scan(100 * 2**X, y, rank="effect").best(1).genes[0]
    for text in out, Path("out/report.html").read_text(), fg.load("out").report("again.html").read_text():
        assert best in text.partition("The best by effect size")[2].partition("Next")[0].partition("</table>")[0]
    command = next(line.split()[1:] for line in out.splitlines() if "--rank effect" in line)
    assert command[-5:] == ["--out", "out-effect", "--log2", "--rank", "effect"]
    assert "This beats chance" in cli(*command, "--shuffles", 39).stdout


def test_the_demo_runs_twice_and_spares_other_files(cli):
    Path("fewgenes-demo").mkdir()
    Path("fewgenes-demo/notes.txt").write_text("mine")
    first, second = cli("demo"), cli("demo")
    assert first.returncode == second.returncode == 0
    assert first.stdout == second.stdout
    assert "This beats chance" in first.stdout
    assert fg.load("fewgenes-demo").best(3).margin == pytest.approx(0.78781, abs=1e-5)
    assert Path("fewgenes-demo/report.html").stat().st_size < 8_000_000
    assert Path("fewgenes-demo/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("taken", ["report.html", "result"])
def test_the_demo_overwrites_nothing_that_it_did_not_write(cli, taken):
    Path("out").mkdir()
    if taken == "result":
        fg.scan(fg.datasets.leukemia(), top=3).save("out")
    else:
        Path("out", taken).write_text("mine")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    run = cli("demo", "--out", "out")
    assert run.returncode == 2
    assert "which the demo did not write" in run.stderr
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before
