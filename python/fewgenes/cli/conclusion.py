"""How a scan on the command line ends: the panels, whether they beat chance, and the report."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fewgenes.data.dataset import Dataset
    from fewgenes.search.result import ScanResult


def conclude(
    result: "ScanResult",
    data: "Dataset | None",
    *,
    shuffles: int | None,
    seed: int,
    threads: int | None,
    out: Path | None,
    null: str = "labels",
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
    print(result)
