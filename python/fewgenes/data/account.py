"""The short account of a Dataset with which every command begins."""

import pandas as pd

from fewgenes.data.classes import Classes
from fewgenes.data.dataset import Dataset
from fewgenes.data.scale import Scale, apparent_scale
from fewgenes.data.wording import counted, listed


def account(data: Dataset, classes: Classes | None = None, scale: Scale | None = None) -> str:
    """Samples, genes, classes, scale and notes, a line each. `scale` is the one before any preprocessing."""
    n_samples, n_genes = data.X.shape
    lines = [f"{counted(n_samples, 'sample')}, {counted(n_genes, 'gene')}."]
    if n_genes:
        lines[0] += f" The values {'as read look' if scale else 'look'} like {scale or apparent_scale(data.X)}."
    if data.y is None:
        lines.append("No labels.")
    else:
        source = "" if data.y.name is None else f" ({data.y.name})"
        lines.append(f"Classes{source}: {tally(data.y)}.")
    if classes is not None:
        lines.append(f"Positive class: {classes.positive}, against {', '.join(map(str, classes.negative))}.")
    if data.groups is not None:
        lines.append(f"{counted(data.groups.nunique(), 'group')}, from {listed([data.groups.name or 'groups'])}.")
    return "\n".join([*lines, *(f"- {note}" for note in data.notes)])


def tally(values: pd.Series, most: int = 12) -> str:
    """'ALL 27, AML 11', largest first."""
    sizes = values.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    sizes = sizes[sizes > 0]
    shown = ", ".join(f"{label} {size:,}" for label, size in sizes.iloc[:most].items())
    return shown if len(sizes) <= most else f"{shown} and {len(sizes) - most:,} more"
