"""The verdict on studies whose classes differ for technical reasons. bench/false_findings.py measures the rates."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fewgenes as fg
from fewgenes.data.coerce import as_dataset
from fewgenes.data.technical import sounds_technical, technical_variables
from fewgenes.data.technical.association import Slots, with_class
from fewgenes.data.technical.measures import measures
from fewgenes.results.verdict import of_result
from fewgenes.search.rescanning import Rescanner
from fewgenes.validation.significance import PermutationTest
from planted import planted

IS_CASE = np.arange(60) < 30
MARGIN, EFFECT = {"max_size": 1, "max_errors": None, "top": 3}, {"rank": "effect", "max_size": 2, "top": 3}
both_rankings = pytest.mark.parametrize("search", [MARGIN, EFFECT], ids=["margin", "effect"])


def study(values, y=IS_CASE, **columns):
    X = pd.DataFrame(values, dtype=float).add_prefix("g").add_prefix("s", axis=0)
    return fg.Dataset(
        X, pd.Series(np.where(y, "case", "control"), X.index, name="class"), pd.DataFrame(columns, X.index)
    )


def noise(seed, n_genes=120):
    return np.random.default_rng(seed).normal(size=(60, n_genes))


def plates(seed=0, cases=27, signal=0):
    on_first = np.where(IS_CASE, np.arange(60) < cases, np.arange(60) >= 30 + cases)
    values = noise(seed) + np.outer(on_first, np.tile([4, -4], 60))
    values[:, :2] += np.outer(IS_CASE, [signal, -signal])
    return study(values, Plate=np.where(on_first, "P1", "P2"))


def donors(seed=0):
    return study(noise(seed) + 3 * noise(seed + 100)[np.arange(60) // 5], donor_id=np.arange(60) // 5)


def counts(seed=0):
    random = np.random.default_rng(seed)
    depth = random.lognormal(0, 0.4, 60) * np.where(IS_CASE, 1, 0.15)
    return study(random.poisson(np.outer(depth, random.lognormal(1.5, 1.5, 120))))


def log_cpm(seed=0):
    return counts(seed).prepare(fg.preprocessing.LogCPM())


def logged_elsewhere(seed=0):
    return study(log_cpm(seed).X.to_numpy())


def offsets(seed=0):
    return study(noise(seed) + np.random.default_rng(seed).normal(3 * IS_CASE)[:, None])


def floored_offsets(seed=0):
    """Some genes are always on the floor, and some only in the controls."""
    return study((offsets(seed).X.to_numpy()[:, :40] + np.linspace(-12, 20, 40)).clip(0))


def paired_offsets(seed=0):
    return study(offsets(seed).X.to_numpy(), patient=np.arange(60) % 30)


def run(data, search=MARGIN, **options):
    return fg.permutation_test(data, **{"n_shuffles": 39, "threads": 1, **search, **options})


def write(data):
    data.X.T.to_csv("x.csv")
    data.samples.join(data.y).to_csv("y.csv")
    return "scan", "x.csv", "--labels", "y.csv", "--label-column", "class", "--threads", "1"


@both_rankings
@pytest.mark.parametrize(
    "artefact", [plates, donors, counts, log_cpm, logged_elsewhere, offsets, floored_offsets, paired_offsets]
)
def test_an_artefact_is_seldom_a_finding(artefact, search):
    studies = [artefact(seed) for seed in range(5)]
    assert sum(run(data, search).beats_chance for data in studies) <= 1
    assert of_result(fg.scan(studies[0], **search)).answer != "yes"
    assert run(studies[0], search, technical=[], groups=False).beats_chance


@both_rankings
def test_a_signal_is_found_across_unbalanced_plates(search):
    test = run(plates(cases=22, signal=8), search)
    assert test.beats_chance
    assert test.confounders.loc["Plate", ["technical", "explains", "p_value"]].tolist() == [True, False, 0.025]
    assert "goes with 'Plate'" in test.verdict


def test_markers_that_set_the_overall_level_are_kept():
    values = noise(0, 12)
    values[IS_CASE, :5] += 4
    test = run(study(values))
    assert test.confounders.loc["overall level", "fixes_class"]
    assert test.beats_chance
    assert test.panels["p_value"].min() == 0.025


def test_a_signal_in_pairs_survives_a_difference_in_level():
    data = paired_offsets()
    data.X.loc[IS_CASE, "g0"] += 5
    assert run(data).beats_chance


def test_the_explaining_variable_sets_every_p_value():
    test = run(plates())
    assert (test.within, test.confounders.loc["Plate", "explains"]) == ("Plate", True)
    assert min(test.p_value, *test.p_values.values(), *test.panels["p_value"]) > 0.05
    assert "'Plate' can explain it" in repr(test.result)


@pytest.mark.parametrize("named", [{}, {"cohorts": "Plate"}, {"groups": "Plate"}], ids=str)
def test_a_plate_that_fixes_the_class_cannot_be_told_from_it(named, tmp_path):
    data = as_dataset(plates(cases=30), **named)
    test = run(data)
    assert not test.beats_chance
    for text in (test.verdict, repr(fg.scan(data))):
        assert "The class and 'Plate' cannot be told apart in this study." in text
    assert "Plate" in test.result.report(tmp_path).read_text()


def test_the_user_names_the_technical_columns():
    data = plates()
    data.samples.columns = ["operator"]
    assert run(data).beats_chance
    assert not run(data, technical="operator").beats_chance
    with pytest.raises(ValueError, match="no column 'plate'"):
        run(data, technical="plate")


def test_other_columns_are_listed_and_leave_the_verdict_alone():
    data = plates(cases=15, signal=8)
    data.samples = data.samples.assign(
        sex=np.where(np.arange(60) < 28, "F", "M"), age=data.X["g0"] - 8 * IS_CASE, id=data.X.index
    )
    test = run(data)
    assert test.beats_chance
    assert set(test.confounders.query("not technical").index) == {"sex", "age"}
    for text in (test.verdict, repr(fg.scan(data, **MARGIN))):
        assert "the class goes with 'sex'" in text


def test_controls_that_lead_a_scan_are_no_finding():
    X, y = planted([20, 20], n_genes=60, shift=0)
    X["ERCC-00002"] = X.pop("A0") + 6 * (y == "A")
    test = run(fg.Dataset(X, pd.Series(y)))
    assert (test.is_significant, test.beats_chance) == (True, False)
    assert "Control features lead this scan ('ERCC-00002')" in test.verdict
    assert of_result(fg.scan(X, y)).answer != "yes"


def test_a_numeric_copy_of_the_label_is_no_gene():
    X, y = planted([10, 10], n_genes=30)
    result = fg.scan(X.assign(status=y == "A"), y, max_size=1, max_errors=None)
    assert result.n_genes == 30
    assert "'status'" in result.data.notes[0]
    assert fg.scan(np.c_[X, y == "A"], y, max_size=1).n_genes == 31  # a bare array goes by position


@pytest.mark.parametrize("artefact", [plates, log_cpm])
def test_the_verdict_survives_saving_and_merging(artefact, tmp_path):
    data = artefact()
    data.samples["born"] = "1970"
    for shard in range(2):
        fg.scan(data, **MARGIN, shard=(shard, 2)).save(tmp_path / str(shard))
    merged = fg.merge([tmp_path / "0", tmp_path / "1"])
    assert of_result(merged) == of_result(fg.scan(data, **MARGIN))
    assert "born" not in merged.data.samples

    test = fg.permutation_test(data, result=merged, n_shuffles=39)
    merged.save(tmp_path / "tested")
    loaded = PermutationTest(fg.load(tmp_path / "tested"))
    assert (loaded.beats_chance, repr(loaded)) == (False, repr(test))
    assert loaded.confounders.equals(test.confounders)


def test_cleared_technical_columns_stay_cleared_when_saved(tmp_path):
    fg.scan(plates().with_technical([]), **MARGIN).save(tmp_path / "out")
    assert of_result(fg.load(tmp_path / "out")).answer == "yes"


def test_the_command_needs_no_flag(cli):
    command = write(plates())
    done = cli(*command, "--max-size", 1, "--max-errors", "any", "--shuffles", 39)
    assert "'Plate' can explain it" in done.stdout
    assert "Technical columns" in done.stderr
    assert not any(word in done.stdout for word in ("Suspect", "recur", "bound"))
    assert "P1    27        3" in cli("inspect", *command[1:6]).stdout


def test_a_marker_with_a_repeated_id_survives_the_subtraction_of_the_level(cli):
    values = noise(0, 12)
    values[IS_CASE, :5] += [12, 4, 4, 4, 4]
    data = study(values)
    data.X = data.X.rename(columns={"g7": "g0"})
    done = cli(*write(data), "--max-size", 1, "--shuffles", 39)
    assert "still differ once that is subtracted" in done.stdout


def test_many_classes_share_the_five_percent(tmp_path):
    X, y = planted([8, 8, 8], n_genes=60, shift=5)
    scans = fg.scan_classes(X, y, max_size=1, max_errors=None, top=1)
    few, enough = (
        run(fg.Dataset(X, pd.Series(y)), {}, result=scans[name], n_shuffles=n, technical=[])
        for name, n in [("A", 39), ("B", 79)]
    )
    assert (few.p_value, few.beats_chance) == (0.025, False)
    assert (enough.adjusted_p_value, enough.beats_chance) == (0.0375, True)
    scans.save(tmp_path / "out")
    loaded = fg.load(tmp_path / "out")
    assert loaded.summary()["verdict"].tolist()[:2] == ["beats chance"] * 2  # the second has passed on its share
    assert PermutationTest(loaded["A"]).comparisons < 3
    assert "allowing for 3 comparisons" in fg.load(tmp_path / "out" / scans.folders()[1]).report(tmp_path).read_text()


def test_every_labelling_is_run_where_that_costs_little_more():
    test = fg.permutation_test(*planted([3, 9], n_genes=20), n_shuffles=200, max_size=1, technical=[])
    assert (test.exact, test.n_shuffles) == (True, 219)


@pytest.fixture
def searches(monkeypatch):
    """One entry for each shuffle that is run. Ctrl-C comes during the 50th."""
    calls, search = [], Rescanner.on_labels

    def counted(self, *arguments):
        calls.append(None)
        if len(calls) == 50:
            raise KeyboardInterrupt
        return search(self, *arguments)

    monkeypatch.setattr(Rescanner, "on_labels", counted)
    return calls


def test_stopped_shuffles_are_resumed(searches, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(plates(), checkpoint=tmp_path)
    resumed = run(plates(), checkpoint=tmp_path)
    assert len(searches) == 2 * 39 + 1
    assert resumed.result.chance == run(plates()).result.chance == fg.load(tmp_path).chance


def test_a_stopped_command_resumes_its_shuffles(searches, cli):
    command = *write(plates()), "--rank", "effect", "--shuffles", 39, "--out", "out"
    assert [cli(*command).returncode for _ in range(2)] == [130, 0]
    assert len(searches) == 2 * 39 + 1
    assert of_result(fg.load("out")).label == "confounded"


def test_shuffles_of_a_scan_by_effect_stay_within_its_cohorts():
    test = run(plates(cases=22, signal=8), EFFECT, cohorts="Plate")
    assert test.beats_chance
    assert "shuffles that keep to the cohorts" in test.verdict
    assert not run(plates(), EFFECT, cohorts="Plate", technical=[]).beats_chance


@pytest.mark.parametrize("gaps", [False, True])
def test_the_level_of_unlogged_values_is_their_mean_log(gaps):
    X = pd.DataFrame(2 ** (8 + 3 * noise(0)) - 50).mask((noise(1) > 2) & gaps)
    expected = np.log2(X.clip(lower=0) + 1).mean(axis=1)
    np.testing.assert_allclose(measures(X)["overall level"], expected, rtol=1e-6)


def test_unlogged_samples_with_the_same_values_have_no_level():
    values = np.random.default_rng(0).permuted(np.tile(2 ** (8 + 3 * noise(0)[0]), (60, 1)), axis=1)
    assert "overall level" not in measures(pd.DataFrame(values))


def test_technical_columns_are_known_by_name():
    assert all(
        map(sounds_technical, ["Plate", "seq_batch", "BatchID", "lane1", "tissue source site", "runid", "Study"])
    )
    assert not any(map(sounds_technical, ["platelets", "tumor_site", "study_group", "label", "sex", "RUNX1", 3]))
    data = replace(plates(), samples=plates().samples.assign(Run=[f"SRR{at}" for at in range(60)], cohort=plates().y))
    assert list(technical_variables(as_dataset(data))) == ["Plate", "overall level"]


def test_links_agree_with_the_textbook_tests():
    stats, random = pytest.importorskip("scipy.stats"), np.random.default_rng(0)
    values, levels = random.normal(0.5 * IS_CASE).round(1), random.integers(0, 4 + IS_CASE)
    assert with_class(pd.Series(values), Slots(IS_CASE)) == pytest.approx(
        stats.kruskal(values[:30], values[30:]).pvalue
    )
    chi_squared = stats.chi2_contingency(pd.crosstab(levels, IS_CASE)).statistic * 59 / 60
    assert with_class(pd.Series(levels), Slots(IS_CASE)) == pytest.approx(stats.chi2.sf(chi_squared, 4))
