"""A folder that one run at a time writes to, and in which no file is ever seen half written."""

import fcntl
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from fewgenes.data.wording import listed

FORMAT = 1
RECORD = "run.json"
# It exists from the start of a run to its very end, so it also tells that the files beside it are unfinished.
CHECKPOINT = "fewgenes-checkpoint"
COMPARISONS = "comparisons.txt"  # in the checkpoint of a scan of many classes
FORCE = "Choose another folder, or replace it with --force (force=True)."

_LOCK = ".fewgenes.lock"
_DRAFT = ".fewgenes-draft"


class Folder:
    """As a context, it makes the folder and holds its lock. The system frees the lock if the process is killed."""

    def __init__(self, path: str | PathLike[str], *, force: bool = False) -> None:
        self.path = Path(path).expanduser()
        self.force = force
        self.checkpoint = self.path / CHECKPOINT
        self._children: list[Folder] = []

    def __enter__(self) -> Self:
        if self.path.exists() and not self.path.is_dir():
            raise ValueError(f"{self.path} is a file, and a folder is needed. Choose another name.")
        self._is_new = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        self._lock = (self.path / _LOCK).open("a")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder removes the file as it leaves, and a lock on a removed file keeps nobody out.
            if os.fstat(self._lock.fileno()).st_ino != (self.path / _LOCK).stat().st_ino:
                raise BlockingIOError
        except (BlockingIOError, FileNotFoundError):
            self._lock.close()
            raise ValueError(f"Another run is using {self.path}. Wait for it, or choose another folder.") from None
        return self

    def __exit__(self, *_: object) -> None:
        (self.path / _LOCK).unlink(missing_ok=True)
        self._lock.close()
        if self._is_new:
            with suppress(OSError):
                self.path.rmdir()  # only if nothing was written

    def record(self) -> dict[str, Any] | None:
        """What `run.json` says, if fewgenes wrote it."""
        try:
            return read_record(self.path)
        except ValueError:
            return None

    def check_free(self, names: Iterable[str]) -> None:
        """Refuse to go on if these files, or a result, would be lost. A checkpoint does its own checking."""
        if self.force or self.checkpoint.is_dir():
            return
        if record := self.record():
            raise ValueError(
                f"{self.path} already holds a {'partial' if record['partial'] else 'finished'} result. {FORCE}"
            )
        if taken := [name for name in (RECORD, *names) if os.path.lexists(self.path / name)]:
            raise ValueError(f"{self.path} already holds {listed(taken)}, which would be overwritten. {FORCE}")

    def child(self, name: str) -> "Folder":
        """A folder inside this one, under its lock, that is finished along with it."""
        child = Folder(self.path / name, force=self.force)
        child.path.mkdir(exist_ok=True)
        self._children.append(child)
        return child

    def finish(self) -> None:
        """Mark the run as ended: from now on its files are safe from another run."""
        for child in self._children:
            child.finish()
        if self.checkpoint.is_dir():
            with drafts(self.path) as draft:
                self.checkpoint.rename(draft / CHECKPOINT)  # at one stroke, so that no half of it is ever resumed


Place = str | PathLike[str] | Folder


@contextmanager
def holding(place: Place, force: bool) -> Iterator[Folder]:
    """Hold a folder for a run, and finish it if the run ends well. One that is already held is left to its holder."""
    if isinstance(place, Folder):
        yield place
        return
    with Folder(place, force=force) as folder:
        yield folder
        folder.finish()


@contextmanager
def drafts(folder: Path) -> Iterator[Path]:
    """A place in a held folder to write files before `publish` moves them. What is left there is removed."""
    draft = folder / _DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    try:
        draft.mkdir()
        yield draft
    except OSError as cause:
        reason = os.strerror(cause.errno) if cause.errno else cause
        raise OSError(
            f"Cannot write to {folder}: {reason}. What was saved before is intact; make room and run it again."
        ) from cause
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def publish(draft: Path, names: Iterable[str], stale: Iterable[str] = ()) -> None:
    """Move finished drafts into place in the order given, once all are on disk and the `stale` files are gone."""
    names = list(names)
    for name in names:
        _sync(draft / name)
    for name in stale:
        (draft.parent / name).unlink(missing_ok=True)
    for name in names:
        (draft / name).replace(draft.parent / name)
    _sync(draft.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def stamped(kind: str, content: dict[str, Any]) -> dict[str, Any]:
    return {"kind": f"fewgenes {kind}", "format": FORMAT, "version": import_module("fewgenes").__version__, **content}


def check_format(record: Any, path: Path) -> None:
    if not isinstance(record, dict) or not str(record.get("kind")).startswith("fewgenes "):
        raise ValueError(f"{path} was not written by fewgenes.")
    if record.get("format") != FORMAT:
        raise ValueError(
            f"{path} has format {record.get('format')}, from fewgenes {record.get('version')}, and this version reads "
            f"format {FORMAT}. Upgrade fewgenes."
        )


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    if not path.is_file():
        if (folder / CHECKPOINT).is_dir():
            raise ValueError(f"The scan in {folder} has not finished. Run the same command again to resume it.")
        raise ValueError(f"{folder} holds no result: it has no {RECORD}. Name the folder given to --out or save.")
    try:
        record = json.loads(path.read_bytes())
    except ValueError as cause:
        raise ValueError(f"{path} is damaged: it is not valid JSON ({cause}).") from None
    check_format(record, path)
    return record


def write_record(folder: Path, record: dict[str, Any]) -> None:
    (folder / RECORD).write_text(to_json(record, indent=2) + "\n", encoding="utf-8")


def to_json(value: Any, indent: int | None = None) -> str:
    """An id or label of a type that JSON lacks, such as a date, is stored as its text."""
    return json.dumps(
        value, indent=indent, default=lambda odd: odd.tolist() if isinstance(odd, np.generic | np.ndarray) else str(odd)
    )


def hashable(stored: Any) -> Any:
    """An id or label as it was before JSON turned its tuples into lists."""
    return tuple(map(hashable, stored)) if isinstance(stored, list) else stored
