"""A process that holds a study and scans it on request, so that its peak memory is the scan's and no test tool's."""

import json
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import fewgenes as fg
from processes import own_peak
from studies import Generated, lists_hidden_panel


@contextmanager
def scanner(study: Generated, options: dict[str, Any]) -> Iterator[Callable[[], Any]]:
    """Gives a function that scans once, and returns the number of panels listed, whether the study's hidden panel is
    among them, and the peak so far in MB.
    """
    with subprocess.Popen([sys.executable, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def ask(request: bytes) -> Any:
            process.stdin.write(request)
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        ask(pickle.dumps((study, options)))
        yield lambda: ask(b"\n")


def serve() -> None:
    study, options = pickle.load(sys.stdin.buffer)
    X, y = study.arrays()
    fg.scan(X[:, :4], y, threads=1)  # so that no import is timed
    print('"ready"', flush=True)
    for _ in sys.stdin.buffer:
        panels = fg.scan(X, y, threads=1, **options).panels
        print(
            json.dumps([len(panels), lists_hidden_panel(panels, study.n_genes, study.hidden), own_peak()]), flush=True
        )


if __name__ == "__main__":
    serve()
