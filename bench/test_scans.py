"""Scans of each size through Python and the command line, and what a command costs before it does anything."""

import re

import pytest

import fewgenes as fg
from processes import flags, run_command, run_python
from studies import LARGE, NAMES_A_GENE, SMALL, Floored, Generated, Leukemia, Tied, named

FOR_TRIPLES, FOR_QUADRUPLES = Generated(200, 5000, shift=2), Generated(200, 500, shift=2)
ANY = {"max_errors": None, "top": 100}
SEARCHES = {
    # name: options, a small study, a large one
    "Single genes, any errors": ({"max_size": 1, "max_errors": None}, SMALL, LARGE),
    "Pairs": ({}, SMALL, LARGE),
    "Pairs, counted": ({"count": True}, SMALL, LARGE),
    "Pairs, 3 errors": ({"max_errors": 3}, SMALL, LARGE),
    "Pairs, any errors": ({"max_errors": None}, SMALL, LARGE),
    "The best 100 pairs, weak signal": (ANY, Generated(100, 2000, shift=0.5), Generated(1000, 5000, shift=0.5)),
    "The best 100 pairs, ties": (ANY, Tied(100, 400, shift=1), Tied(200, 5000, shift=1)),
    "The best 100 pairs, near copies": (ANY, Floored(100, 1000, shift=1), Floored(200, 5000, shift=1)),
    "Triples": ({"max_size": 3}, SMALL, FOR_TRIPLES),
    "Triples, counted": ({"max_size": 3, "count": True}, Leukemia(1000), FOR_TRIPLES),
    "Triples, 1 error": ({"max_size": 3, "max_errors": 1}, SMALL, FOR_TRIPLES),
    "The best 100 triples, any errors": (ANY | {"max_size": 3}, Leukemia(1000), Generated(100, 500, shift=1)),
    "Quadruples": ({"max_size": 4}, Leukemia(300), FOR_QUADRUPLES),
    "Quadruples, counted": ({"max_size": 4, "count": True}, Leukemia(150), FOR_QUADRUPLES),
}
each_scan = pytest.mark.parametrize(
    ("name", "options", "study"),
    [
        pytest.param(name, options, study, id=f"{name}-{study}")
        for name, (options, *studies) in SEARCHES.items()
        for study in studies
    ],
)


def has_no_panel(study, options):
    return study is LARGE and options.get("max_errors", 0) is not None


@each_scan
def test_python(measure, name, options, study):
    data = named(study)
    panels = measure(lambda: fg.scan(data, **options).panels, "scans", [name, str(study)], "Python")
    if has_no_panel(study, options):
        # The scan is timed on proving that there is no panel. The best pair of any errors must bear that out.
        assert panels.empty
        assert fg.scan(data, max_errors=None, top=1).best().errors > options.get("max_errors", 0)
    else:
        assert panels["size"].max() == options.get("max_size", 2)


@each_scan
def test_command(measure, files, name, options, study):
    matrix, labels = files(study)
    line = ["scan", matrix, "--labels", labels, *flags(options)]
    finished = measure(lambda: run_command(*line), "scans", [name, str(study)], "Command", rounds=2)
    assert has_no_panel(study, options) or re.search(NAMES_A_GENE, finished.output)


@pytest.mark.parametrize("interface", ["Python", "Command"])
def test_saving_every_pair(measure, files, tmp_path, interface):
    study = Generated(10, 5000)  # so few samples that over 300,000 pairs separate
    data, (matrix, labels) = named(study), files(study)
    jobs = {
        "Python": lambda: fg.scan(data, top=None).save(tmp_path, force=True),
        "Command": lambda: run_command(
            "scan", matrix, "--labels", labels, "--top", "all", "--out", tmp_path, "--force"
        ),
    }
    measure(jobs[interface], "scans", ["Pairs, all kept and saved", str(study)], interface, rounds=1)
    assert len(fg.load(tmp_path).panels) > 300_000


def test_help(measure):
    assert "scan" in measure(lambda: run_command("--help"), "start", ["`fewgenes --help`"], "fewgenes", rounds=5).output


def test_imports(measure):
    code = "import pandas, sklearn; print(sklearn.__name__)"
    assert measure(lambda: run_python(code), "start", ["`fewgenes --help`"], "Reference", rounds=5).output


@pytest.mark.parametrize("program", ["fewgenes", "Reference"])
@pytest.mark.parametrize("samples_in", ["columns", "rows"])
def test_scan_beside_reading(measure, files, samples_in, program):
    # A microarray study's size, whose overall level goes with the class, so the command also shuffles.
    matrix, labels = files(Generated(72, 7000, shift=3), samples_in)
    only_read = r"import sys, pandas; print(pandas.read_csv(sys.argv[1], sep='\t', index_col=0).shape)"
    jobs = {
        "fewgenes": lambda: run_command("scan", matrix, "--labels", labels),
        "Reference": lambda: run_python(only_read, matrix),
    }
    assert measure(jobs[program], "start", [f"Pairs of 72 by 7,000, samples in {samples_in}"], program, rounds=5).output
