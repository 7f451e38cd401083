import pandas as pd
import pytest

import fewgenes as fg
from fewgenes import _core


@pytest.fixture
def scan_everywhere(monkeypatch):
    """Scan on every instruction set and on one and three threads, and insist on the same table from all."""

    def scan(X, y, **options):
        results = []
        for name in _core.instruction_sets():
            monkeypatch.setenv("FEWGENES_ISA", name)
            results.append(fg.scan(X, y, threads=1, **options))
        results.append(fg.scan(X, y, threads=3, **options))
        for other in results[1:]:
            pd.testing.assert_frame_equal(other.panels, results[0].panels, check_exact=True)
            assert other.counts == results[0].counts
        return results[0]

    return scan
