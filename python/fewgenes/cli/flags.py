"""Declaring flags, and those that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer


def flag(text: str, metavar: str | None = None, *names: str, default: bool = False) -> Any:
    """An option whose default the help shows only with `default`."""
    return typer.Option(*names, help=text, metavar=metavar, show_default=default)


Positive = Annotated[str | None, flag("The class to tell from the rest.", "CLASS")]
Negative = Annotated[list[str] | None, flag("A class to compare it with; repeatable.", "CLASS")]


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as flags, and hand the command the filled dataclass."""
    own = inspect.signature(command, eval_str=True).parameters
    bundles: dict[str, Any] = {name: own[name].annotation for name in own if is_dataclass(own[name].annotation)}
    parts = {name: inspect.signature(bundle).parameters for name, bundle in bundles.items()}

    @wraps(command)
    def run(**flags: Any) -> None:
        filled = {name: bundles[name](**{key: flags.pop(key) for key in parts[name]}) for name in bundles}
        command(**filled, **flags)

    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name in own
        for parameter in (parts[name].values() if name in parts else [own[name]])
    ]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
