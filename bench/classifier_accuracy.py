"""Held-out accuracy of the many-gene classifiers, beside two baselines and the published figures.

    python bench/classifier_accuracy.py FOLDER [--only splits|shuffled|leave-one-out] [--splits 100]

FOLDER holds NAME.npz files with `X` (samples by genes) and `y`, under the names below; absent sets are left out.
Every step that looks at more than one sample is fitted inside the training set.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import zscore
from sklearn.base import BaseEstimator
from sklearn.feature_selection import VarianceThreshold
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    StratifiedShuffleSplit,
    cross_val_score,
    train_test_split,
)
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import fewgenes as fg
from studies import read_set

Array = NDArray[Any]
Preparation = Callable[[Array], Array]

WANG_SETS: dict[str, Preparation] = {
    "golub3571": np.asarray,
    "colon": lambda X: zscore(np.log10(X), axis=1),
    "brain": np.asarray,
    "nci60": lambda X: zscore(X, axis=1),
}
AFFYMETRIX_SETS: dict[str, Preparation] = dict.fromkeys(
    ["golub", "gordon", "shipp", "singh", "armstrong"], lambda X: np.log2(np.maximum(X, 20))
)
# Wang et al. (2003), BMC Bioinformatics 4:60, in the order of WANG_SETS.
PUBLISHED = {"Model one, as published": [2.4, 12.3, 10.0, 24.0], "Model two, as published": [4.0, 11.4, 13.5, 22.7]}

OURS = {"SomFcmClassifier": fg.SomFcmClassifier(), "PrototypeClassifier": fg.PrototypeClassifier()}
BASELINES = {
    "Linear SVM, all genes": SVC(kernel="linear"),
    "Shrunken centroids": GridSearchCV(
        # A gene that is floored throughout a training set would be divided by a rounding error.
        make_pipeline(VarianceThreshold(), NearestCentroid(priors="empirical")),
        {"nearestcentroid__shrink_threshold": [0.01, 0.5, 1.0, 2.0, 3.0, 4.0]},
        cv=3,
    ),
}


def read_sets(folder: Path, sets: dict[str, Preparation]) -> Iterator[tuple[str, Array, Array]]:
    for name, prepare in sets.items():
        if (path := folder / f"{name}.npz").exists():
            X, y = read_set(path)
            yield name, prepare(X), y


def accuracies(X: Array, y: Array, splitter: Any) -> dict[str, float]:
    return {
        name: 100 * cross_val_score(model, X, y, cv=splitter, error_score="raise").mean()
        for name, model in (OURS | BASELINES).items()
    }


def split_errors(folder: Path, n_splits: int) -> pd.DataFrame:
    """Test error in percent over stratified splits that hold out a third."""
    splitter = StratifiedShuffleSplit(n_splits, test_size=1 / 3, random_state=0)
    errors = 100 - pd.DataFrame({name: accuracies(X, y, splitter) for name, X, y in read_sets(folder, WANG_SETS)})
    published = pd.DataFrame.from_dict(PUBLISHED, orient="index", columns=list(WANG_SETS))
    table = pd.concat([errors, published[errors.columns]])
    return table.assign(mean=table.mean(axis=1))


def shuffled_accuracies(folder: Path, n_splits: int) -> pd.DataFrame:
    """Balanced accuracy in percent, with the labels shuffled anew before each split."""

    def shuffled(model: BaseEstimator, X: Array, y: Array, seed: int) -> float:
        labels = np.random.default_rng(seed).permutation(y)
        train, test, known, hidden = train_test_split(X, labels, test_size=1 / 3, stratify=labels, random_state=seed)
        return 100 * balanced_accuracy_score(hidden, model.fit(train, known).predict(test))

    columns = {}
    for name, X, y in read_sets(folder, WANG_SETS):
        runs = pd.DataFrame({row: [shuffled(model, X, y, i) for i in range(n_splits)] for row, model in OURS.items()})
        columns[name] = {**runs.mean(), "Chance": 100 / len(set(y)), "Standard error": runs.sem().max()}
    return pd.DataFrame(columns)


def left_out_accuracies(folder: Path, _: int) -> pd.DataFrame:
    """Leave-one-out accuracy in percent."""
    table = pd.DataFrame({name: accuracies(X, y, LeaveOneOut()) for name, X, y in read_sets(folder, AFFYMETRIX_SETS)})
    return table.assign(mean=table.mean(axis=1))


TABLES = {"splits": split_errors, "shuffled": shuffled_accuracies, "leave-one-out": left_out_accuracies}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=TABLES)
    parser.add_argument("--splits", type=int, default=100)
    arguments = parser.parse_args()
    names = [f"{name}.npz" for name in WANG_SETS | AFFYMETRIX_SETS]
    if not any((arguments.folder / name).exists() for name in names):
        parser.error(f"{arguments.folder} holds none of {', '.join(names)}")
    # The baselines warn of floored genes and of classes smaller than their inner folds, in every fit.
    warnings.filterwarnings("ignore", module="sklearn")
    for make in [TABLES[arguments.only]] if arguments.only else TABLES.values():
        table = make(arguments.folder, arguments.splits)
        print(make.__doc__, table.round(1).to_string(), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
