"""Whether two runs are the same scan, and if not, how they differ."""

import json
from dataclasses import asdict
from itertools import chain
from typing import Any

import pandas as pd

from fewgenes.data.digests import digest, digest_ids
from fewgenes.data.reading.aliases import former_ids
from fewgenes.options.scan import ScanOptions
from fewgenes.storage.json_values import hashable, to_json

_INPUTS = {
    "values": "the expression values differ (another file, or other preprocessing)",
    "labels": "the labels differ",
    "samples": "the sample ids differ",
    "genes": "the gene ids differ",
    "cohorts": "the cohorts differ",  # hashed only where the ranking uses them
}


def identity(options: ScanOptions, positive: Any, hashes: dict[str, str]) -> dict[str, Any]:
    """All that decides a scan's table, in JSON's types. `options` has `require` and `exclude` as ids."""
    return json.loads(to_json({"positive": positive, "options": asdict(options), "hashes": hashes}))


def stored_options(record: dict[str, Any]) -> ScanOptions:
    """An option that is newer than the record takes its default."""
    return ScanOptions(**{name: hashable(value) for name, value in record["options"].items()})


def with_current_ids(stored: dict[str, Any], X: pd.DataFrame) -> dict[str, Any]:
    """A stored run under X's gene ids, if it was made from the same genes under those that fewgenes 0.1 gave them."""
    hashes = current_hashes(stored["hashes"], X)
    if hashes == stored["hashes"]:
        return stored
    current = former_ids(X)
    genes = {name: [current.get(gene, gene) for gene in stored["options"][name]] for name in ("require", "exclude")}
    return stored | {"hashes": hashes, "options": stored["options"] | genes}


def current_hashes(stored: dict[str, str], X: pd.DataFrame) -> dict[str, str]:
    former = {current: old for old, current in former_ids(X).items()}
    if former and stored["genes"] == digest_ids(pd.Index([former.get(gene, gene) for gene in X.columns])):
        return stored | {"genes": digest_ids(X.columns)}
    return stored


def was_made_from(stored: dict[str, Any], X: pd.DataFrame, labels: Any) -> bool:
    """Whether a stored run had these genes and labels, with all the samples or those of two classes."""
    hashes, classes = current_hashes(stored["hashes"], X), labels.astype(str).to_numpy()
    if hashes["genes"] != digest_ids(X.columns):
        return False
    is_positive = classes == str(stored["positive"])
    pairs = (is_positive | (classes == other) for other in pd.unique(classes))
    return any(
        (hashes["labels"], hashes["samples"]) == (digest(is_positive[rows].tobytes()), digest_ids(X.index[rows]))
        for rows in chain([slice(None)], pairs)
    )


def differences(there: dict[str, Any], here: dict[str, Any]) -> list[str]:
    """Clauses about `there`, such as "max_size is 3, not 2"."""
    stored, asked = (
        {"positive": run["positive"], **json.loads(to_json(asdict(stored_options(run))))} for run in (there, here)
    )
    clauses = [
        f"{name} is {_brief(stored[name])}, not {_brief(value)}"
        for name, value in asked.items()
        if stored[name] != value
    ]
    return clauses + [text for name, text in _INPUTS.items() if there["hashes"].get(name) != here["hashes"].get(name)]


def _brief(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
