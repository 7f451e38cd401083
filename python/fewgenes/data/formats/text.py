"""A text file, read once from start to end, with a look ahead."""

import bz2
import csv
import gzip
import lzma
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_HEAD_LINES, _HEAD_CHARACTERS, _FEWEST_HEAD_LINES = 200, 200_000, 20

# A cell can pass the default limit: featureCounts lists every exon of a gene in one.
csv.field_size_limit(max(csv.field_size_limit(), 2**30))


@dataclass(frozen=True)
class Dialect:
    """A space as the delimiter stands for any run of spaces and tabs."""

    delimiter: str = "\t"
    quote: str = '"'
    comment: str | None = None
    """What starts a line that is never data. A # may also start an id, so it is not one."""

    def split(self, lines: Iterable[str]) -> Any:
        """A csv reader of the lines."""
        if comment := self.comment:
            lines = ("" if line.startswith(comment) else line for line in lines)
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(lines, delimiter=self.delimiter, quotechar=self.quote, skipinitialspace=True)

    def cells(self, line: str) -> list[str]:
        return [cell.strip() for cell in next(self.split([line]), [])]


class Text:
    """Iterating takes lines from the file for good; `head` only shows them."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._ahead: deque[str] = deque()
        self.lines_taken = 0

    def __iter__(self) -> Iterator[str]:
        while line := (self._ahead.popleft() if self._ahead else self._stream.readline()):
            self.lines_taken += 1
            yield line

    def head(self) -> list[str]:
        """Enough of the coming lines to judge a table by, however many comments stand above it."""
        counted = [line for line in self._ahead if not line.startswith("#")]
        lines, characters = len(counted), sum(map(len, counted))
        while lines < _FEWEST_HEAD_LINES or (lines < _HEAD_LINES and characters < _HEAD_CHARACTERS):
            if not (line := self._stream.readline()):
                break
            self._ahead.append(line)
            if not line.startswith("#"):
                lines, characters = lines + 1, characters + len(line)
        return list(self._ahead)

    def take(self) -> str:
        """The next line that is not blank, or nothing at the end."""
        return next((line for line in self if line.strip()), "")

    def skip(self, lines: int) -> None:
        for _ in zip(range(lines), self, strict=False):
            pass

    def block(self, size: int, quote: str) -> str:
        """About `size` characters, ending at the end of a line and, where it can, outside quotes."""
        block = "".join([*self._ahead, self._stream.read(size), self._stream.readline()])
        self._ahead.clear()
        if quote in block and block.count(quote) % 2:
            # The bound is for a lone quote, as in 5" or 3', which nothing will close.
            for _ in range(_HEAD_LINES):
                block += (line := self._stream.readline())
                if not line or line.count(quote) % 2:
                    break
        self.lines_taken += block.count("\n")
        return block


@contextmanager
def open_text(path: Path) -> Iterator[Text]:
    with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as stream:
        try:
            yield Text(stream)
        except UnicodeDecodeError:
            raise ValueError(
                "it is not UTF-8 text. Save it as UTF-8 (in Excel, 'CSV UTF-8'); if it is compressed or a workbook, "
                "give it its usual extension."
            ) from None
        except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as cause:
            raise ValueError(f"it cannot be unpacked ({cause}). Fetch it again, or correct its extension.") from None
