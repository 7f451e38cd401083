"""The figures of docs/guides/long-scans.md.

    python bench/long_scans.py estimate|shards|checkpoints|streaming|dask|interrupt [--scale 1.0]

Everything runs on one thread a process. `dask` compares wall-clock times, so it needs two idle cores.
`--scale` multiplies the number of genes.
"""

import argparse
import resource
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

import fewgenes as fg
from fewgenes.execution.checkpoint import Checkpoint
from fewgenes.execution.engines import LocalEngine

Case = tuple[Any, Any, dict[str, Any]]


def noise(n_samples: int, n_genes: float) -> tuple[Any, Any]:
    return np.random.default_rng(0).normal(size=(n_samples, int(n_genes))), np.arange(n_samples) % 2


def cases(scale: float) -> Iterator[tuple[str, Case]]:
    data = fg.datasets.leukemia()

    def leukemia(n_genes: int) -> tuple[Any, Any]:
        return data.X.iloc[:, : int(n_genes * scale)], data.y

    yield "leukemia, triples counted", (*leukemia(5000), {"max_size": 3, "count": True})
    yield "leukemia, best quadruples", (*leukemia(1500), {"max_size": 4})
    yield "noise, triples", (*noise(100, 20_000 * scale), {"max_size": 3})
    yield "noise, triples with an error", (*noise(60, 8000 * scale), {"max_size": 3, "max_errors": 1})


def scan(case: Case, **more: Any) -> Any:
    return fg.scan(case[0], case[1], threads=1, progress=False, **case[2], **more)


def timed(job: Callable[[], Any], clock: Callable[[], float] = time.process_time) -> tuple[Any, float]:
    began = clock()
    return job(), clock() - began


def check_same(result: Any, expected: Any) -> None:
    if not result.panels.equals(expected.panels) or result.counts != expected.counts:
        raise SystemExit("The results differ.")


def estimate(scale: float) -> None:
    for name, case in cases(scale):
        projected, cost = timed(partial(fg.estimate, case[0], case[1], threads=1, **case[2]), time.perf_counter)
        seconds = scan(case).seconds
        told = f"{'more than ' * projected.at_least}{projected.seconds / seconds:.2f}"
        print(f"{name}: {seconds:.1f} s; projected {told} times that, in {cost:.1f} s")


def shards(scale: float) -> None:
    for name, case in cases(scale):
        whole, alone = timed(partial(scan, case))
        parts, seconds = zip(*(timed(partial(scan, case, shard=(index, 16))) for index in range(16)), strict=True)
        check_same(fg.merge(parts), whole)
        slowest, total = max(seconds) / np.mean(seconds), sum(seconds) / alone
        print(f"{name}: {alone:.1f} s; slowest shard {slowest:.2f} times the mean, all 16 {total:.2f} times the scan")


def checkpoints(scale: float) -> None:
    """Two whole runs differ by more than the saves cost, so the saves themselves are timed."""
    spent: list[float] = []

    def watched(owner: type, name: str) -> Any:
        method = getattr(owner, name)
        return patch.object(owner, name, lambda self: spent.append(timed(partial(method, self), time.perf_counter)[1]))

    for name, case in cases(scale):
        spent.clear()
        with (
            watched(Checkpoint, "save"),
            watched(Checkpoint, "open"),
            watched(LocalEngine, "settle"),
            tempfile.TemporaryDirectory() as folder,
        ):
            seconds = scan(case, checkpoint=folder).seconds
        print(f"{name}: {seconds:.1f} s; {len(spent) // 2} saves took {sum(spent) / seconds:.2%} of it")


def streaming(scale: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        result, seconds = timed(
            partial(scan, (*noise(14, 2020 * scale), {"max_size": 3, "top": None}), checkpoint=folder)
        )
        repr(result)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{sum(result.counts.values()):,} panels in {seconds:.0f} s, with at most {peak:.0f} MiB")


def dask(scale: float) -> None:
    from distributed import Client, LocalCluster

    case = (*noise(100, 36_000 * scale), {"max_size": 3})
    expected, local = timed(partial(scan, case), time.perf_counter)
    seconds = []
    for n_workers in (1, 2):
        settings: dict[str, Any] = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(n_workers=n_workers, **settings) as cluster, Client(cluster) as client:
            result, wall = timed(partial(scan, case, client=client), time.perf_counter)
        check_same(result, expected)
        seconds.append(wall)
    one, two = seconds
    print(
        f"Without Dask {local:.1f} s; one worker {one:.1f} s; two {two:.1f} s, which is {one / two:.2f} times as fast"
    )


def interrupt(scale: float) -> None:
    for name, case in cases(4 * scale):
        timer = threading.Timer(2, signal.raise_signal, [signal.SIGINT])
        began = time.perf_counter()
        timer.start()
        try:
            with tempfile.TemporaryDirectory() as folder:
                scan(case, checkpoint=folder)
            timer.cancel()
            print(f"{name}: it ended first")
        except KeyboardInterrupt:
            print(f"{name}: saved and returned {time.perf_counter() - began - 2:.2f} s after Ctrl-C")


if __name__ == "__main__":
    measures = {each.__name__: each for each in (estimate, shards, checkpoints, streaming, dask, interrupt)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--scale", type=float, default=1.0)
    arguments = parser.parse_args()
    measures[arguments.measure](arguments.scale)
