"""The folder of a scan of many classes: a summary, and inside it a result's folder for each comparison."""

from pathlib import Path
from typing import Any

from fewgenes.data.export import write_table
from fewgenes.search import store
from fewgenes.search.class_scans import ClassScans
from fewgenes.search.folder import (
    CHECKPOINT,
    COMPARISONS,
    FORCE,
    RECORD,
    Folder,
    Place,
    drafts,
    hashable,
    holding,
    publish,
    stamped,
    write_record,
)

_SUMMARIES = {False: "summary.tsv", True: "summary.partial.tsv"}


def save(scans: ClassScans, folder: Place, *, force: bool) -> None:
    with holding(folder, force) as held:
        store.check_empty(held, (*_SUMMARIES.values(), *scans.folders()))
        _clear(held)
        for name, result in zip(scans.folders(), scans.values(), strict=True):
            store.write(result, held.child(name).path)
        write_summary(scans, held.path)


def claim(folder: Folder, names: list[str]) -> None:
    """Make a held folder the place of these scans. Each checks for itself that what is in its folder is its own."""
    text, listing = "\n".join(names), folder.checkpoint / COMPARISONS
    if listing.exists() and listing.read_text() == text:
        return
    if not folder.force:
        if folder.checkpoint.is_dir():
            raise ValueError(f"{folder.path} holds the checkpoint of a scan that compares other classes. {FORCE}")
        if [entry["folder"] for entry in (folder.record() or {}).get("comparisons", [])] == names:
            return
    folder.check_free(_SUMMARIES.values())
    folder.finish()
    _clear(folder)
    with drafts(folder.path) as draft:
        (draft / CHECKPOINT).mkdir()
        (draft / CHECKPOINT / COMPARISONS).write_text(text)
        publish(draft, [CHECKPOINT])


def _clear(folder: Folder) -> None:
    if folder.record() is not None:
        for name in (RECORD, *store.FILES, *store.COMPANIONS):
            (folder.path / name).unlink(missing_ok=True)


def write_summary(scans: ClassScans, folder: Path) -> None:
    entries = [{"comparison": key, "folder": name} for key, name in zip(scans, scans.folders(), strict=True)]
    content = {"partial": scans.partial, "against": scans.against, "n_comparisons": scans.n_comparisons}
    with drafts(folder) as draft:
        write_table(scans.summary(), draft / _SUMMARIES[scans.partial])
        write_record(draft, stamped("classes", content | {"comparisons": entries}))
        publish(draft, [_SUMMARIES[scans.partial], RECORD])


def read(folder: Path, record: dict[str, Any]) -> ClassScans:
    entries = record["comparisons"]
    results = {hashable(entry["comparison"]): store.load(folder / Path(entry["folder"]).name) for entry in entries}
    return ClassScans(results, record["against"], record["n_comparisons"])
