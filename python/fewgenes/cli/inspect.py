"""`fewgenes inspect`."""

from typing import Annotated

import typer

from fewgenes.cli.inputs import Preparation, Source, with_flags


@with_flags
def inspect(
    source: Source,
    preparation: Preparation,
    positive: Annotated[str | None, typer.Option(help="The class to tell from the rest.", metavar="CLASS")] = None,
    negative: Annotated[
        list[str] | None, typer.Option(help="A class to compare it with; repeatable.", metavar="CLASS")
    ] = None,
) -> None:
    """Show how files are read, and what a scan would see."""
    from fewgenes.data.survey import survey

    steps = preparation.steps()
    print(survey(source.read(survey=True), steps, positive, negative or None, imputes=bool(preparation.impute)))
