"""Held-out balanced accuracy of the panel and LIKNON classifiers, beside the baselines, as a Markdown table.

    python bench/held_out_accuracy.py FOLDER [--repeats 10] [--sets golub colon ...]

FOLDER holds NAME.npz files with `X` (samples by genes, unlogged) and `y`. Every set gets the same preprocessing
and every classifier its defaults.
"""

import argparse
from pathlib import Path

import fewgenes as fg
from fewgenes.data.preprocessing import Clip, Log
from studies import read_set

SETS = ["golub", "colon", "singh", "gordon", "shipp", "armstrong"]
STEPS = [Clip(floor=20), Log(2)]
MODELS = {
    "Best panel": fg.PanelClassifier(),
    "Vote of 9 panels": fg.PanelClassifier(n_panels=9),
    "LIKNON": fg.LiknonClassifier(),
}


def row(path: Path, repeats: int) -> list[str]:
    X, y = read_set(path)
    results = [
        fg.evaluate(model, X, y, steps=STEPS, repeats=repeats, baselines=name == "LIKNON")
        for name, model in MODELS.items()
    ]
    results += results[-1].baselines.values()
    cells = [f"{100 * result.balanced_accuracy.estimate:.1f} ({result.mean_genes:.0f})" for result in results]
    return [path.stem, f"{len(X)} x {X.shape[1]:,}", *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=10, help="how often the five folds are drawn")
    parser.add_argument("--sets", nargs="+", default=SETS, metavar="NAME")
    arguments = parser.parse_args()
    headings = ["Set", "Samples x genes", *MODELS, "Best single gene", "L1 logistic"]
    print("|", " | ".join(headings), "|\n|" + " --- |" * len(headings))
    for name in arguments.sets:
        print("|", " | ".join(row(arguments.folder / f"{name}.npz", arguments.repeats)), "|", flush=True)


if __name__ == "__main__":
    main()
