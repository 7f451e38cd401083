"""The time left that the progress bar shows, against the time that each scan then takes. It needs an idle machine."""

import re
import time

import numpy as np
import pytest

import fewgenes as fg
from fewgenes.common import progress
from studies import Generated, Leukemia, Planted

ANY, EFFECT = {"max_errors": None, "top": 100}, {"rank": "effect", "top": 100}
SCANS = {
    "Pairs, any errors": (Generated(200, 30_000, shift=2), {"max_errors": None}),
    "Triples": (Generated(200, 16_000), {"max_size": 3}),
    "Triples, planted": (Planted(200, 20_000), {"max_size": 3}),
    "Triples, counted": (Leukemia(3000), {"max_size": 3, "count": True}),
    "Triples, 2 errors": (Generated(100, 6000), {"max_size": 3, "max_errors": 2}),
    "Triples, any errors": (Generated(60, 1500, shift=1), ANY | {"max_size": 3}),
    "Quadruples": (Leukemia(700), {"max_size": 4}),
    "Quadruples, counted": (Generated(200, 900), {"max_size": 4, "count": True}),
    "12 genes by effect, on noise": (Generated(130, 40_000, shift=0), EFFECT | {"max_size": 12, "top": 1000}),
    "Ratios of 8 genes, on noise": (Generated(200, 20_000, shift=0), EFFECT | {"max_size": 8, "ratio": True}),
    "Pairs of 30 classes, any errors": (Generated(150, 7000, shift=0), ANY | {"against": "rest"}),
}
TOLD = re.compile(r"under a second left|about ([\d.]+) (s|min) left")


@pytest.fixture
def shown(monkeypatch):
    """When the bar was drawn, and what it said of the time left."""
    drawn = []
    monkeypatch.setattr(progress, "_is_watched", lambda: True)
    monkeypatch.setattr(progress.ProgressMeter, "_draw", lambda _, __, text: drawn.append((time.perf_counter(), text)))
    return drawn


def ratio(told, true):
    if told[1] is None:
        return 1 / max(true, 1)
    return float(told[1]) * {"s": 1, "min": 60}[told[2]] / true


@pytest.mark.parametrize("name", SCANS)
def test_time_left(measure, benchmark, shown, name):
    study, options = SCANS[name]
    X, y = study.arrays()

    def scan():
        began = time.perf_counter()
        if "against" in options:
            fg.scan_classes(X, np.arange(len(X)) % 30, threads=1, **options)
        else:
            fg.scan(X, y, threads=1, **options)
        return began, time.perf_counter()

    fg.scan(X[:, :4], y)  # so that no import is timed
    began, ended = measure(scan, "time-left", [name, str(study)], rounds=1)
    ratios = {at: ratio(told, ended - at) for at, text in shown if (told := TOLD.fullmatch(text))}
    lowest, highest = min(ratios.values()), max(ratios.values())
    benchmark.extra_info.update(first=(min(ratios) - began) / (ended - began), lowest=lowest, highest=highest)
