"""Options, fixtures and the raw file of the benchmarks; docs/reference/performance.md says how to run them."""

import os
import platform
import re
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

import pytest

from fewgenes import _core
from fewgenes.common.machine import usable_memory
from fewgenes.execution.threads import thread_count
from processes import Finished, run_command
from studies import LARGE, SMALL, named, write_files

CORES = thread_count(None)
SIZES = {SMALL: "Small", LARGE: "Large"}
PACKAGES = "fewgenes numpy pandas scikit-learn highspy abess fastsparsegams mdfs xpysom python-som minisom scikit-fuzzy"


def pytest_addoption(parser):
    parser.addoption("--sets", type=Path, metavar="FOLDER", help="also scan each .npz file (X, y) in this folder")
    parser.addoption("--quadruples", type=Path, metavar="FILE", help="also count the quadruples of these intensities")


def pytest_configure(config):
    if (folder := config.getoption("sets")) and not any(folder.glob("*.npz")):
        raise pytest.UsageError(f"--sets: {folder} holds no .npz files.")
    # One thread, for fewgenes and every child process, wherever a benchmark names no number.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    # An installed package has its bytecode, so an editable one should not be compiled anew in each command.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_generate_tests(metafunc):
    if "set_path" in metafunc.fixturenames:
        folder = metafunc.config.getoption("sets")
        metafunc.parametrize("set_path", sorted(folder.glob("*.npz")) if folder else [], ids=lambda path: path.stem)
    if "threads" in metafunc.fixturenames:
        metafunc.parametrize("threads", sorted({CORES, *(2**power for power in range(CORES.bit_length()))}))


def pytest_benchmark_update_machine_info(machine_info):
    """Keep what bears on speed, and nothing that names the machine."""
    versions = {}
    for package in PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    cpu = machine_info["cpu"].get("brand_raw", platform.machine())
    machine_info.clear()
    machine_info.update(
        cpu=cpu,
        cores=CORES,
        gigabytes=round(usable_memory() / 1e9),
        instruction_set=_core.instruction_set(),
        system=platform.system(),
        python=platform.python_version(),
        versions=versions,
    )


def pytest_benchmark_update_json(config, output_json):
    """Make --benchmark-json small enough to commit. --benchmark-save alone keeps the plugin's own format."""
    if config.getoption("benchmark_json"):
        del output_json["commit_info"]
        output_json["benchmarks"] = [
            {"table": each["group"], **each["extra_info"], "seconds": [round(s, 6) for s in each["stats"]["data"]]}
            for each in output_json["benchmarks"]
        ]


@pytest.fixture
def measure(benchmark):
    """Time `job` as a cell of one of the docs' tables, and return what it returns."""

    def run(job, table, row, column="Time", *, rounds=3, **facts):
        benchmark.group = table
        benchmark.extra_info.update(row=row, column=column, **facts)
        outcome = benchmark.pedantic(job, rounds=rounds)
        if isinstance(outcome, Finished):
            benchmark.extra_info["megabytes"] = outcome.megabytes
        return outcome

    return run


@pytest.fixture(scope="module", params=SIZES, ids=SIZES.get)
def study(request):
    return request.param


@pytest.fixture(scope="module")
def data(study):
    return named(study)


@pytest.fixture(params=["Python", "command"])
def through(request, measure, study):
    """A cell of the module's TABLE: `call`, whose outcome must pass `check`, or a command that says `prints`."""

    def run(task, call, check, command, prints, *, once=False):
        where, repeats = (request.module.TABLE, [task], f"{SIZES[study]}, {request.param}"), study == SMALL and not once
        if request.param == "Python":
            assert check(measure(call, *where, rounds=3 if repeats else 1))
        else:
            assert re.search(prints, measure(lambda: run_command(*command), *where, rounds=2 if repeats else 1).output)

    return run


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A study's matrix and labels as files, written once."""
    return cache(lambda study, samples_in="columns": write_files(study, tmp_path_factory.mktemp("study"), samples_in))


@pytest.fixture(scope="module")
def one_thread():
    """For linear algebra in this process, which chose its threads when NumPy loaded."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield
