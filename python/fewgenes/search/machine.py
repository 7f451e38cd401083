"""How many cores and how much memory a scan may use."""

import math
import os
import warnings
from contextlib import suppress
from pathlib import Path

from fewgenes import _core
from fewgenes.search.options import whole_number

_MOST_THREADS = 1024
NO_OPENMP = "This build of fewgenes has no OpenMP, so a scan uses one core. On macOS, install libomp and build again."


def thread_count(threads: int | None) -> int:
    """The number asked for; else the cores that this process, its container and OMP_NUM_THREADS allow."""
    if threads is not None:
        asked = whole_number(threads, "threads", 1, _MOST_THREADS)
        if scanning_threads(asked) < asked:
            warnings.warn(NO_OPENMP, RuntimeWarning, stacklevel=3)
        return asked
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for quota, *period in _group_settings("cpu.max"):
        limits.append(math.ceil(quota / period[0]))
    with suppress(ValueError):
        limits.append(int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]))
    return max(min(limits), 1)


def scanning_threads(threads: int) -> int:
    """How many of them one scan can use. Shuffles run side by side on all, with or without OpenMP."""
    return threads if _core.HAS_OPENMP else 1


def usable_memory() -> int:
    """Bytes: the machine's, or the limit of the container, the cluster job or `ulimit -v`."""
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), resource.getrlimit(resource.RLIMIT_AS)[0]]
    limits += [numbers[0] for numbers in _group_settings("memory.max")]
    return min(limit for limit in limits if limit > 0)


def _group_settings(name: str) -> list[list[int]]:
    """The numbers in this file of the process's control group and those above it, where they set a limit."""
    settings = []
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().rpartition("::/")[2].strip())
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):
                settings.append([int(word) for word in ("/sys/fs/cgroup" / folder / name).read_text().split()])
    return settings
