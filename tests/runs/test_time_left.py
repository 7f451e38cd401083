"""The time left, on made-up times of units and a made-up clock."""

from types import SimpleNamespace

import numpy as np
import pytest

from fewgenes.common.progress import ProgressMeter
from fewgenes.execution.pacing import forecast_for
from fewgenes.execution.series import SeriesMeter


def replay(sizes, panels, times, *, prunes=True, loose=1):
    """The share of the time at which a forecast is first given, and the worst ratio of one to the truth.

    All units are `loose` times slower until the first ten of the last size have raised the cutoff.
    """
    forecast = forecast_for(np.arange(len(sizes)), SimpleNamespace(sizes=sizes, panels=panels), prunes=prunes)
    order = forecast.order
    assert sorted(order) == list(range(len(sizes)))
    assert (np.diff(sizes[order]) >= 0).all()
    taken = times[order]
    if loose > 1:
        tenth = np.argmax(sizes == sizes[-1]) + 10
        early = slice(np.argmax(order == tenth))
        taken[early] *= np.where(order[early] > tenth, loose, 1)
    ends, ratios = taken.cumsum() / taken.sum(), {}
    for n_done in np.unique(np.searchsorted(ends, np.arange(0.01, 0.95, 0.01))):
        seconds = np.zeros(len(sizes))
        seconds[order[:n_done]] = taken[:n_done]
        if (told := forecast.work_left(seconds)) is not None:
            ratios[ends[n_done - 1]] = told / taken[n_done:].sum()
    return min(ratios), np.exp(np.abs(np.log(list(ratios.values()))).max())


def jitter(n_units, seed, spread):
    return np.random.default_rng(seed).lognormal(0, spread, n_units)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("loose", "latest"), [(1, 0.1), (30, 0.7)], ids=["steady", "rising cutoff"])
def test_slow_first_units_do_not_mislead(loose, latest, seed):
    times = np.concatenate([np.full(50, 1e-3), 1 + 100 * np.exp(-np.arange(3000) / 10)]) * jitter(3050, seed, 0.3)
    first, worst = replay(np.repeat([2, 3], [50, 3000]), np.full(3050, 1000.0), times, loose=loose)
    assert first <= latest
    assert worst < 2


@pytest.mark.parametrize("seed", range(3))
def test_tiny_units_among_large_ones_do_not_mislead(seed):
    """As among quadruples, where each first gene has a run of ever smaller units, and each unit a fixed cost."""
    panels = np.tile(np.linspace(1, 0.01, 21) ** 3 * 1e8, 120) * np.linspace(1, 0.05, 2520)
    times = (2e-4 + panels * 1e-11 * (1 + 30 * np.exp(-np.arange(2520) / 100))) * jitter(2520, seed, 0.5)
    first, worst = replay(np.full(2520, 4), panels, times, prunes=False)
    assert first <= 0.1
    assert worst < 2


@pytest.mark.parametrize("growths", [(1.5, 1.5), (2.2, 2.2), (4, 1.2)], ids=str)
def test_the_larger_sizes_of_a_scan_by_effect_are_foretold_from_the_smaller(growths):
    n_units = [min(2 ** max(size - 3, 0), 64) for size in range(1, 13)]
    shapes = [np.exp(-5 * (np.arange(n) + 0.5) / n) for n in n_units]
    totals = np.tile(growths, 6).cumprod()
    times = np.concatenate([total * shape / shape.sum() for total, shape in zip(totals, shapes, strict=True)])
    sizes = np.repeat(np.arange(1, 13), n_units)
    first, worst = replay(sizes, np.ones(len(sizes)), times * jitter(len(sizes), 0, 0.2))
    assert first < 0.12  # a unit can take some hundredths of the time
    assert worst < 2


@pytest.mark.parametrize("n_units", [1, 2, 7])
def test_a_few_units_are_each_run_once(n_units):
    plan = SimpleNamespace(sizes=np.full(20, 2), panels=np.ones(20))
    forecast = forecast_for(2 * np.arange(n_units), plan, prunes=True)
    assert sorted(forecast.order) == list(2 * np.arange(n_units))
    assert forecast.work_left(np.zeros(20)) is None


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    for module in ("common.progress", "execution.series"):
        monkeypatch.setattr(f"fewgenes.{module}.time", clock)
    return clock


@pytest.mark.parametrize(
    ("n_parts", "shares", "line"),
    [
        (None, {0: 0.5, 600: 0.6}, "60.0% after 10 min, about 40 min left."),  # as after resuming
        (None, {0: 0, 4: 0.001, 8: 0.004, 10: 0.02}, "2.0% after 10 s, time left not yet known."),
        (None, {0: 0, 10: 0.99}, "99.0% after 10 s, under a second left."),
        (5, {0: 0, 5: 0.08, 10: 0.16}, "16.0% after 10 s, time left not yet known."),
        (5, {0: 0, 8: 0.2, 10: 0.39}, "39.0% after 10 s, about 30 s left."),
        (1, {0: 0, 10: 0.5}, "50.0% after 10 s."),
    ],
)
def test_a_line_of_the_log(clock, capsys, n_parts, shares, line):
    with ProgressMeter(True, "Working", n_parts) as meter:
        for clock.now, share in shares.items():
            meter(share)
    assert capsys.readouterr().err == f"Working: {line}\n"


@pytest.mark.parametrize(
    ("taken", "n_scans", "left"),
    [
        ([], 30, "about 4 s left in comparison 1 of 30"),
        ([10, 9, 11], 10, "about 64 s left"),
        ([1, 1, 30], 10, "about 4 s left in comparison 4 of 10"),
        ([1, 1, 30], 4, "about 4 s left"),
    ],
)
def test_many_classes_give_their_whole_time_only_if_they_are_alike(clock, capsys, taken, n_scans, left):
    with SeriesMeter(True, n_scans) as meter:
        clock.now = 4
        for seconds in taken:
            meter.finish(seconds)
        clock.now = 10
        meter(0.5, lambda: 4)
    assert capsys.readouterr().err.endswith(f", {left}.\n")
