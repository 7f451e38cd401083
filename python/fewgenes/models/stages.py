"""How a fit tells its progress from deep inside, since scikit-learn's `fit(X, y)` has no argument for it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from fewgenes.common.progress import part

_report: ContextVar[Callable[[float], object]] = ContextVar("report", default=lambda _: None)


def advance(share: float) -> None:
    """Say how much of the innermost stage is done."""
    _report.get()(share)


def stage(start: float, end: float) -> AbstractContextManager[None]:
    """A block that takes roughly this stretch of the time of the stage around it."""
    return reporting_to(part(_report.get(), start, end))


@contextmanager
def reporting_to(report: Callable[[float], object]) -> Iterator[None]:
    token = _report.set(report)
    try:
        yield
    finally:
        _report.reset(token)
    report(1.0)
