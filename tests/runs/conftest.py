from functools import cache

import pytest

from long_runs import plain_scan


@pytest.fixture(scope="session")
def uninterrupted():
    """The result of each long scan, run plainly."""
    return cache(plain_scan)
