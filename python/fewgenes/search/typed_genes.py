"""Genes as they are typed on a command line."""

import os
from collections.abc import Sequence
from pathlib import Path

from fewgenes.data.dataset import Dataset


def typed_genes(data: Dataset, words: Sequence[str]) -> list[str | Path]:
    """Each word is a gene of the data; else a file that lists genes; else several genes with commas between them."""
    if not words:
        return []
    known = {*map(str, data.X.columns), *data.genes.get("symbol", ())}
    genes: list[str | Path] = []
    for word in words:
        if word in known:
            genes.append(word)
        elif os.path.exists(word) and not os.path.isdir(word):  # noqa: PTH110, PTH112 (Path fails on a long word)
            genes.append(Path(word))
        elif "," not in word and (os.sep in word or word.endswith((".txt", ".csv", ".tsv"))):
            raise ValueError(f"{word!r} is neither a gene of the data nor a file that exists.")
        else:
            genes += [gene.strip() for gene in word.split(",") if gene.strip()] or [word]
    return genes
