"""One thread, two, four and so on up to all usable cores. It needs no peer, and not scikit-learn."""

import pytest

import fewgenes as fg
from studies import Generated, Leukemia

WORK = {
    "Pairs": (Generated(1000, 40_000, hidden=2), {}),
    "Triples": (Generated(100, 16_000, hidden=3), {"max_size": 3}),
    "Triples, counted": (Leukemia(3000), {"max_size": 3, "count": True}),
    "Quadruples": (Generated(100, 900, hidden=4), {"max_size": 4}),
}
_first_tables = {}


@pytest.mark.parametrize("name", WORK)
def test_threads(measure, name, threads):
    study, options = WORK[name]
    X, y = study.arrays()
    row = [name, str(study)]
    panels = measure(lambda: fg.scan(X, y, threads=threads, **options).panels, "threads", row, threads, rounds=2)
    assert (panels["size"] == options.get("max_size", 2)).any()
    assert panels.equals(_first_tables.setdefault(name, panels))
