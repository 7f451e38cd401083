"""Real data whose panels are known."""

import json

import numpy as np
import pytest

import fewgenes as fg

TRANSFORMS = {None: np.asarray, "log2": np.log2, "log2p1": lambda values: np.log2(values + 1)}
QUICK = ("pairs-", "errors-pairs-", "triples-colon", "triples-kidney")


def test_the_bundled_genes_and_pairs(scan_everywhere):
    result = scan_everywhere(fg.datasets.leukemia(), None, top=None)
    assert result.counts == {1: 1, 2: 5636}
    assert result.panels["description_1"][0] == "Zyxin"


def test_the_bundled_triples():
    assert fg.scan(fg.datasets.leukemia(), max_size=3, top=1).best(3).margin == pytest.approx(0.78781, abs=5e-6)


@pytest.mark.parametrize("options", [{"max_size": 3, "top": 50}, {"max_errors": None, "scale": "zscore"}], ids=str)
def test_the_bundled_data_scans_the_same_everywhere(scan_everywhere, options):
    data = fg.datasets.leukemia()
    assert len(scan_everywhere(data.X.iloc[:, :1200], data.y, **options).panels) >= 100


def study(case, folder):
    if "random" in case:
        shape = case["random"]
        return np.random.default_rng(0).random(shape), np.arange(shape[0]) < shape[0] // 2
    with np.load(folder / f"{case['data']}.npz") as file:
        values, y = file["X"].astype(float), file["y"]
        kept = file["split"] == case["split"] if "split" in case else np.ones(len(y), bool)
    if "negative" in case:
        kept &= (y == case["positive"]) | np.isin(y, case["negative"])
    return TRANSFORMS[case.get("transform")](values[kept, : case.get("first_genes")]), y[kept] == case["positive"]


def answers(case, X, y):
    size, errors = case["size"], case.get("max_errors", 0)
    result = fg.scan(X, y, max_size=size, max_errors=errors, top=case.get("top", None if errors else 0))
    table = result.panels[result.panels["size"] == size]
    return {
        "singles": result.counts[1],
        "panels": len(table) or result.counts[size],
        "first_margin": table["margin"].max(),
        "last_margin": table["margin"].min(),
        "by_errors": [(table["errors"] == number).sum() for number in range(errors + 1)],
    }


@pytest.mark.parametrize("quick", [True, pytest.param(False, marks=pytest.mark.slow)], ids=["quick", "long"])
def test_public_studies(shared, quick):
    cases = json.loads((shared / "data" / "cases.json").read_text())
    names = [name for name in cases if name.startswith(QUICK) == quick]
    assert names
    for name in names:
        found = answers(cases[name], *study(cases[name], shared / "data"))
        for key, expected in cases[name]["expected"].items():
            assert found[key] == (pytest.approx(expected) if isinstance(expected, float) else expected), (name, key)
