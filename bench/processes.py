"""Work in a fresh process, whose peak memory is then its own."""

import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# `getrusage` will not do: a child's maximum starts at its parent's.
_STATUS = Path("/proc/self/status")
_TELL_STATUS = f"import atexit, sys; atexit.register(lambda: sys.stderr.write(open('{_STATUS}').read()))\n"


def _peak_megabytes(status: str) -> float | None:
    found = re.search(r"VmHWM:\s*(\d+) kB", status)
    return round(int(found[1]) * 1024 / 1e6, 1) if found else None


@dataclass(frozen=True)
class Finished:
    """What a process printed, and on Linux its peak memory."""

    output: str
    megabytes: float | None


def run_python(code: str, *arguments: object) -> Finished:
    line = [sys.executable, "-c", _TELL_STATUS * _STATUS.exists() + code, *map(str, arguments)]
    run = subprocess.run(line, capture_output=True, text=True)
    if run.returncode:
        raise RuntimeError(run.stderr)
    return Finished(run.stdout, _peak_megabytes(run.stderr))


def run_command(*arguments: object) -> Finished:
    """What the `fewgenes` script does."""
    return run_python("from fewgenes.cli import main; main()", *arguments)


def flags(options: dict[str, Any]) -> list[str]:
    """Python's options as the command line spells them."""
    words = []
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        words += [flag] if value is True else [flag, "any" if value is None else str(value)]
    return words


def own_peak() -> float | None:
    with suppress(OSError):
        return _peak_megabytes(_STATUS.read_text())
    return None
