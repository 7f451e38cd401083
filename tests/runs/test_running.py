import pickle
import subprocess
import sys
from math import comb

import numpy as np
import pytest

import fewgenes as fg
import long_runs
from fewgenes.data.coerce import as_dataset
from fewgenes.execution.estimating import Estimate, project, project_many
from fewgenes.execution.problem import Problem
from fewgenes.options.scan import ScanOptions
from fewgenes.results import memory
from long_runs import assert_same, in_process, long_scan, noise, stop_at


def test_ctrl_c_stops_a_scan_of_days_at_the_next_poll():
    shares = []

    def progress(share):
        shares.append(share)
        stop_at(1e-300)(share)

    with pytest.raises(KeyboardInterrupt) as stop:
        fg.scan(*noise(40, 3000), max_size=4, max_errors=None, threads=2, progress=progress)
    assert sum(share > 0 for share in shares) == 1
    assert isinstance(stop.value, fg.ScanInterrupted)
    assert stop.value.result.coverage < 0.01
    assert "PARTIAL" in stop.value.result._repr_html_()
    assert pickle.loads(pickle.dumps(stop.value)).result.partial


def test_the_panels_so_far_are_real_ones(uninterrupted):
    with pytest.raises(fg.ScanInterrupted) as stop:
        long_scan("all", progress=stop_at(0.3))
    keys = ["gene_1", "gene_2", "gene_3", "margin"]
    so_far = stop.value.result.panels[keys]
    assert 0 < len(so_far) == len(so_far.merge(uninterrupted("all").panels[keys]))


def test_a_scan_in_a_forked_child_does_not_hang():
    assert in_process(long_runs.scan_then_fork) == 0


def test_keeping_too_many_panels_stops_with_advice_and_the_advice_works(uninterrupted, tmp_path, monkeypatch):
    expected = uninterrupted("all")
    with monkeypatch.context() as patch:
        patch.setattr("fewgenes.execution.checkpoint.MOST_UNSAVED", 100)
        patch.setattr(memory, "_SURELY_FITS", 0)
        patch.setattr(memory, "usable_memory", lambda: 100 * len(expected.panels))
        with pytest.raises(ValueError, match=r"exhaust.*top=1000.*checkpoint=DIR"):
            long_scan("all")
        streamed = long_scan("all", checkpoint=tmp_path)
    assert_same(streamed, expected)


def test_a_plain_scan_imports_nothing_of_long_runs():
    code = "import sys, fewgenes as fg; fg.scan(fg.datasets.leukemia()).panels; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    assert not {"distributed", "dask", "sklearn", "pyarrow.parquet", "fewgenes.storage.folder", "rich"} & set(loaded)


@pytest.mark.parametrize("options", [{"max_size": 3, "max_errors": None}, {"rank": "effect", "max_size": 8}], ids=str)
def test_probing_ahead_changes_no_result(options):
    X, y = noise(30, 24)
    assert_same(fg.scan(X, y, top=5, progress=True, **options), fg.scan(X, y, top=5, progress=False, **options))


def test_showing_progress_changes_no_result(uninterrupted):
    assert_same(long_scan("best", progress=True), uninterrupted("best"))


def test_an_estimate_counts_the_sets_of_genes():
    estimate = fg.estimate(*noise(20, 300), max_size=3, require="g1", exclude=["g2", "g3"], threads=1)
    assert estimate.panels == {1: 1, 2: 297, 3: comb(297, 2)}
    assert estimate.seconds > 0
    assert "43,956 triples" in repr(estimate)


def test_an_estimate_that_runs_out_of_time_is_a_lower_bound():
    problem = Problem.pose(as_dataset(*noise(300, 400)), ScanOptions(max_size=4, max_errors=None))
    estimate = project(problem, threads=1, seconds=0.4)
    assert estimate.at_least
    assert estimate.times[4] >= estimate.times[3] > 0
    assert "quadruples: more than" in repr(estimate)
    assert "perhaps far more" in repr(estimate)


def test_only_a_long_scan_by_margin_is_pointed_to_the_scan_by_effect():
    assert "--rank effect" in repr(Estimate({3: 10**20}, {3: 1e6}, 1))
    assert "--rank effect" not in repr(Estimate({3: 10}, {3: 60.0}, 1))
    assert "--rank effect" not in repr(Estimate({3: 10}, {3: 1e6}, 1, rank="effect"))


def test_an_estimate_covers_the_scan_by_effect():
    estimate = fg.estimate(*noise(30, 10), rank="effect", max_size=12, cohorts=np.arange(30) // 15)
    assert (estimate.panels[5], estimate.panels[12], estimate.times[12]) == (comb(10, 5), 0, 0)
    assert not estimate.at_least


def test_comparisons_that_are_not_sampled_count_like_the_others(monkeypatch):
    monkeypatch.setattr("fewgenes.execution.estimating._SECONDS", 0)
    monkeypatch.setattr("fewgenes.execution.estimating.project", lambda *_, **__: Estimate({2: 10}, {2: 3.0}, 1))
    estimate = project_many(iter([None]), 30, threads=1)
    assert (estimate.panels, estimate.times) == ({2: 300}, {2: 90.0})


def test_an_estimate_adds_up_a_known_pace(monkeypatch):
    monkeypatch.setattr("fewgenes.execution.estimating._Sampler._pace", lambda *_: 1.0)
    monkeypatch.setattr("fewgenes.execution.estimating._Sampler._prepare", lambda *_: True)
    monkeypatch.setattr("fewgenes.execution.estimating._Sampler._run", lambda *_: 0.0)
    estimate = fg.estimate(*noise(20, 300), max_size=3, threads=2, shard=(0, 5))
    # There are two signs for each of a triple's genes.
    assert estimate.times[3] == pytest.approx(8 * comb(300, 3) / 10, 0.05)
