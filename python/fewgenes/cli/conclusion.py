"""How a scan on the command line ends: the panels, whether they beat chance, and the report."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewgenes.data.dataset import Dataset
    from fewgenes.search.progress import ProgressOption
    from fewgenes.search.result import ScanResult


def check_shuffles(data: "Dataset", *, shuffles: int | None, seed: int, null: str = "labels") -> None:
    """Call it before the scan, so that a test that would be refused afterwards costs no wait."""
    if shuffles:
        from fewgenes.validation.permutation import check_request

        check_request(data, shuffles, seed, null)
    elif null != "labels":
        raise ValueError("--null says what --shuffles draws, so it needs --shuffles N.")


def conclude(
    result: "ScanResult",
    data: "Dataset | None",
    *,
    shuffles: int | None,
    seed: int,
    threads: int | None,
    out: Path | None,
    null: str = "labels",
    progress: "ProgressOption" = None,
    client: Any = None,
) -> None:
    """Print the result, test it against chance, and write `report.html` into `out`, where it has been saved.

    `data` is the whole prepared Dataset; with None, as after a merge, no shuffles are run. The flags' help:

    --shuffles N
        Repeat the search on N label shuffles; 0 for none. Default: where luck is possible and they take only seconds.
    --seed N
        The seed of the shuffles.
    --null labels|uniform
        What --shuffles draws: shuffled labels, or Grate's uniform random data.
    """
    from fewgenes.search.display import as_text
    from fewgenes.validation import verdict

    # The panels come first, so that neither a long test nor Ctrl-C keeps them from the user.
    print(as_text(result.abridged(), with_test=False), flush=True)
    try:
        if data is not None and not result.partial:
            _shuffle(result, data, shuffles, seed, null, threads, progress, client)
        print(f"\n{verdict.summary(result)}", flush=True)
    finally:
        if out is not None:
            _write(result, out)


def _shuffle(
    result: "ScanResult",
    data: "Dataset",
    shuffles: int | None,
    seed: int,
    null: str,
    threads: int | None,
    progress: "ProgressOption",
    client: Any,
) -> None:
    from fewgenes.validation.verdict import sizes_in_doubt

    if shuffles:
        from fewgenes.validation.permutation import permutation_test

        permutation_test(
            data,
            result=result,
            n_shuffles=shuffles,
            seed=seed,
            null=null,
            threads=threads,
            progress=progress,
            client=client,
        )
    elif shuffles is None and result.chance is None and sizes_in_doubt(result):
        from fewgenes.validation.unasked import shuffle_if_quick

        shuffle_if_quick(result, data, seed, threads)


def _write(result: "ScanResult", out: Path) -> None:
    from fewgenes.report.page import write_report
    from fewgenes.search.store import keep_chance

    if result.chance is not None:
        keep_chance(result, out)
    write_report(result, out / "report.html", force=True)
    print(f"\nThe report is {out / 'report.html'}", file=sys.stderr)
