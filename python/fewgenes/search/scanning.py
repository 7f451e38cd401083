"""`fewgenes.scan`."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from fewgenes.common.progress import ProgressOption
from fewgenes.data.coerce import as_dataset, in_layer
from fewgenes.data.dataset import Dataset
from fewgenes.execution.plan import check_shard
from fewgenes.execution.problem import Problem
from fewgenes.execution.running import run
from fewgenes.execution.threads import thread_count
from fewgenes.options.declaration import called_as
from fewgenes.options.scan import ScanOptions
from fewgenes.results.result import ScanResult
from fewgenes.search.ratios import warn_of_unlogged


@dataclass(eq=False)
class _Scan(ScanOptions):
    """The options, with what to scan and how to run it."""

    X: Any
    y: Any = None
    _: KW_ONLY
    layer: str | None = None
    positive: Any = None
    negative: Any = None
    cohorts: Any = None
    threads: int | None = None
    progress: ProgressOption = None
    checkpoint: Any = None
    force: bool = False
    shard: tuple[int, int] | None = None
    client: Any = None


@called_as(_Scan)
def scan(call: _Scan) -> ScanResult:
    """Find the best sets of up to `max_size` genes for telling two classes apart.

    By default these are the sets that separate the classes with a plane, ranked by margin. With `rank="effect"` they
    are the sets that put the class means furthest apart, which hold up better in new samples.

    Parameters
    ----------
    X : Dataset, DataFrame, array, SciPy sparse matrix, AnnData or its `raw`
        Samples in rows and genes in columns. By effect, a sparse matrix is never made dense.
    y : labels, or the name of a column of the samples' annotation
        A Series is matched to X by index. A Dataset brings its own.
    layer : str
        The layer of an AnnData to scan, or "raw", in place of its X.
    positive, negative
        The classes to compare; by default `negative` is all the rest. `positive` is needed with more than two.
    {options}
    cohorts : a value for each sample, or the name of a column of the samples' annotation
        By effect: each sample's study, site or batch, within which the classes are compared. A Dataset brings its own.
    threads : int
        By default, all usable cores. The result does not depend on it.
    progress : bool or function
        By default a bar in a terminal or notebook. A function receives the share done.
    checkpoint : folder
        Progress is saved here, and the same call resumes from it. The result is left here too, for `fewgenes.load`.
        With `top=None` the panels stream to it, so they need not fit in memory.
    force : bool
        Replace another scan's checkpoint or result in that folder.
    shard : (i, n)
        Do only part i of n, counted from 0. `fewgenes.merge` joins the parts.
    client : dask.distributed.Client
        Run on this cluster, on all the threads of its workers.

    Raises
    ------
    ScanInterrupted
        On Ctrl-C, and with a checkpoint on SIGTERM too. Its `result` holds the best panels so far.

    Examples
    --------
    >>> import fewgenes as fg
    >>> fg.scan(fg.datasets.leukemia(), count=True).counts
    {1: 1, 2: 5636}
    """
    threads, shard = thread_count(call.threads), None if call.shard is None else check_shard(call.shard)
    options = ScanOptions.of(call)
    X = in_layer(call.X, call.layer)
    if call.checkpoint is not None and not call.force:
        from fewgenes.search.earlier_input import input_to_resume

        X = input_to_resume(X, call.y, call.negative, call.checkpoint, stacklevel=3)
    data = scan_input(X, call.y, call.cohorts, options, stacklevel=3)
    problem = Problem.pose(data, options, call.positive, call.negative)
    if call.checkpoint is None:
        return run(problem, threads, call.progress, shard=shard, client=call.client)

    from fewgenes.storage.folder import holding

    with holding(call.checkpoint, call.force) as folder:
        return run(problem, threads, call.progress, folder=folder, shard=shard, client=call.client)


def scan_input(X: Any, y: Any, cohorts: Any, options: ScanOptions, stacklevel: int) -> Dataset:
    """The arguments as a Dataset that suits the ranking. `stacklevel` is that of a warning from the caller."""
    if cohorts is not None and not options.ranking.uses_cohorts:
        raise ValueError("cohorts belongs to the ranking by effect, not by margin. Leave it out, or use rank='effect'.")
    data = as_dataset(X, y, cohorts=cohorts)
    if options.ratio:
        warn_of_unlogged(data.X, stacklevel + 1)
    return data
