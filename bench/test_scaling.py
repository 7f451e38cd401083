"""Time and peak memory against genes, samples and errors, each scan in a fresh process; and the instruction sets."""

from dataclasses import replace
from math import comb

import pytest

import fewgenes as fg
from fewgenes import _core
from scanner import scanner
from studies import LARGE, Generated, Leukemia, Planted

SIZES = {2: "Pairs", 3: "Triples", 4: "Quadruples"}
GENES = {2: [5000, 10_000, 20_000, 40_000, 80_000], 3: [1000, 2000, 4000, 8000], 4: [100, 200, 400, 800]}
ERRORS = {(2, 5000): [0, 1, 2, 4, 8, 16], (3, 1000): [0, 1, 2, 3]}
KERNEL_WORK = {
    "Pairs": (replace(LARGE, hidden=2), {}),
    "Triples": (Generated(100, 5000, hidden=3), {"max_size": 3}),
    "Triples, counted": (Leukemia(1200), {"max_size": 3, "count": True}),
    "Triples, 1 error": (Generated(100, 2000, hidden=3), {"max_size": 3, "max_errors": 1}),
    "Quadruples": (Generated(100, 300, hidden=4), {"max_size": 4}),
}


@pytest.fixture
def scan_alone(measure, benchmark):
    """Time a scan in a process of its own. Returns that process's peak in MB."""

    def run(table, study, size, errors=0, rounds=2):
        options = {"max_size": size, "max_errors": errors}
        facts = {"samples": study.n_samples, "genes": study.n_genes, "errors": errors, "rounds": rounds}
        facts["panels"] = comb(study.n_genes, size)
        is_planted = isinstance(study, Planted)
        with scanner(study if is_planted else replace(study, hidden=size), options) as scan:
            listed, has_hidden, peak = measure(scan, table, [SIZES[size], str(study)], **facts)
        benchmark.extra_info["megabytes"] = peak
        assert listed == 1000 if is_planted else has_hidden
        return peak

    return run


@pytest.mark.parametrize(
    ("study", "size"),
    [(Generated(200, 60_000), 2), (Generated(200, 20_000), 3), (Planted(200, 20_000), 3), (Generated(200, 1000), 4)],
    ids=str,
)
def test_headline(scan_alone, study, size):
    peak = scan_alone("headline", study, size, rounds=3 if size == 2 else 1)
    assert size != 3 or peak is None or peak < 500


@pytest.mark.parametrize(("size", "n_genes"), [(size, n) for size, numbers in GENES.items() for n in numbers])
def test_genes(scan_alone, size, n_genes):
    scan_alone("genes", Generated(100, n_genes), size)


@pytest.mark.parametrize("n_samples", [300, 1000, 3000, 10_000])
def test_samples(scan_alone, n_samples):
    scan_alone("samples", Generated(n_samples, 20_000), 2)


@pytest.mark.parametrize(("size", "n_genes", "errors"), [(*key, n) for key, numbers in ERRORS.items() for n in numbers])
def test_errors(scan_alone, size, n_genes, errors):
    scan_alone("errors", Generated(100, n_genes), size, errors)


@pytest.mark.parametrize("instruction_set", _core.instruction_sets())
@pytest.mark.parametrize("name", KERNEL_WORK)
def test_instruction_sets(measure, monkeypatch, name, instruction_set):
    study, options = KERNEL_WORK[name]
    X, y = study.arrays()
    expected = fg.scan(X, y, **options).panels
    assert (expected["size"] == options.get("max_size", 2)).any()
    monkeypatch.setenv("FEWGENES_ISA", instruction_set)
    row = [name, str(study)]
    assert measure(lambda: fg.scan(X, y, **options).panels, "kernels", row, instruction_set, rounds=2).equals(expected)
