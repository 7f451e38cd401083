"""`fewgenes inspect`."""

from fewgenes.cli.flags import Negative, Positive, with_flags
from fewgenes.cli.inputs import Preparation, Source


@with_flags
def inspect(source: Source, preparation: Preparation, positive: Positive = None, negative: Negative = None) -> None:
    """Show how files are read, and what a scan would see."""
    from fewgenes.data.survey import survey

    steps = preparation.steps()
    print(survey(source.read(survey=True), steps, positive, negative or None, imputes=bool(preparation.impute)))
