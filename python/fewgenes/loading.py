"""`fewgenes.load`."""

from os import PathLike
from pathlib import Path
from typing import Any

from fewgenes.results.class_scans import ClassScans
from fewgenes.results.doubts import Family
from fewgenes.results.files.names import CURE
from fewgenes.results.files.panel_file import intact
from fewgenes.results.files.reading import read
from fewgenes.results.imperfect import BestByEffect
from fewgenes.storage.folder import RECORD, read_record
from fewgenes.storage.json_values import hashable
from fewgenes.validation.significance import NullRecord

_ANALYSES = (NullRecord, Family, BestByEffect)


def load(folder: str | PathLike[str]) -> Any:
    """The result that `save`, `--out` or a finished scan with a checkpoint left in this folder.

    It is a ScanResult, or a ClassScans for a scan of many classes. Over a million panels stay on disk until `panels`
    is asked for. A design's folder gives what `fewgenes.design` did.
    """
    path = Path(folder).expanduser()
    record = read_record(path)
    if record["kind"] == "fewgenes classes":
        return _read_classes(path, record)
    if record["kind"].startswith("fewgenes design"):
        from fewgenes.assays.assay import read_design  # which loads scikit-learn

        return read_design(path)
    result = read(path, record)
    with intact(path / RECORD, CURE):
        result.analyses = {kind.name: kind.from_json(record[kind.name]) for kind in _ANALYSES if record.get(kind.name)}
    return result


def _read_classes(folder: Path, record: dict[str, Any]) -> ClassScans:
    entries = record["comparisons"]
    results = {hashable(entry["comparison"]): load(folder / Path(entry["folder"]).name) for entry in entries}
    return ClassScans(results, record["against"], record["n_comparisons"])
