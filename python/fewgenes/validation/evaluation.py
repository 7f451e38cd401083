"""Cross-validation in which nothing learned from a test sample reaches a model."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, is_classifier
from sklearn.pipeline import Pipeline

from fewgenes.common.progress import ProgressMeter, ProgressOption
from fewgenes.data.coerce import in_layer
from fewgenes.data.cohort import TRANSFORMS
from fewgenes.data.dataset import Dataset
from fewgenes.data.preprocessing import MissingFilter, Step
from fewgenes.data.task import Task
from fewgenes.data.values import check_finite
from fewgenes.execution.resampling import Report, resample
from fewgenes.models.centroids.som_fcm import SomFcmClassifier
from fewgenes.models.estimator import Indices
from fewgenes.models.training import fit_copy, predict_with_scores, split_steps, training_data
from fewgenes.results.performance import TECHNICAL, Evaluation, prediction_rows
from fewgenes.validation.baselines import simple_classifiers, technical_classifier, technical_table
from fewgenes.validation.folds import make_folds


def evaluate(
    estimator: BaseEstimator,
    X: Any,
    y: Any = None,
    *,
    layer: str | None = None,
    cv: Any = None,
    groups: Any = None,
    cohorts: Any = None,
    steps: Sequence[Step] = (),
    positive: Any = None,
    negative: Any = None,
    repeats: int = 1,
    seed: int | None = 0,
    baselines: bool = True,
    progress: ProgressOption = None,
) -> Evaluation:
    """Cross-validate a classifier, repeating its preprocessing and its whole search for genes inside each fold.

    Parameters
    ----------
    estimator : scikit-learn classifier or Pipeline
    X, y, layer : as for `fewgenes.scan`
    cv : int or scikit-learn splitter
        The number of stratified folds, lowered to the size of the smallest class. By default each cohort is held out
        in turn or, without cohorts, there are five folds.
    groups : optional
        Each sample's patient, or the name of that column; by default a Dataset's own. A group is never split.
    cohorts : optional
        Each sample's study, site or batch, or the name of that column; by default a Dataset's own. Each is reported,
        and a classifier that can compare the classes within cohorts does so.
    steps : steps of `fewgenes.preprocessing`
        Fitted on each fold's training samples. The baselines get them too, and those that lead a Pipeline.
    positive, negative : optional
        As for `fewgenes.scan`, except that more than two classes need no `positive`.
    repeats, seed : int
        How often the folds are drawn, and from which seed.
    baselines : bool
        Also report the best single gene, an L1 logistic regression, and what the technical variables alone achieve.
    progress : optional
        As for `fewgenes.scan`.
    """
    steps, estimator = split_steps(estimator, steps)
    if not is_classifier(estimator):
        raise ValueError(f"A {type(estimator).__name__} is not a classifier.")
    if positive is None:
        positive = getattr(estimator, "positive", None)
    data, task = training_data(in_layer(X, layer), y, groups, cohorts, positive, negative)
    assumed = data.notes[len(X.notes) if isinstance(X, Dataset) else 0 :]
    refuse_leaks(estimator, data, steps)
    folds = make_folds(data, cv, repeats, seed)
    # Taken before any step, since log-CPM hides the depth.
    technical = technical_table(data, with_cohort=not folds.holds_out_cohorts) if baselines else pd.DataFrame()
    # Leading steps that treat each sample alone give the same values in every fold, so they run once.
    while steps and isinstance(steps[0], TRANSFORMS):
        data = data.prepare(steps.pop(0))

    name = type(estimator[-1] if isinstance(estimator, Pipeline) else estimator).__name__
    others = simple_classifiers() if baselines else {}

    def try_all(numbered: tuple[int, tuple[Indices, Indices]], _: int, report: Report) -> dict[str, _Trial]:
        fold, (train, test) = numbered
        training, testing = prepared_fold(data, train, test, steps)
        trials = {name: _try(estimator, training, testing, task, data.genes, fold, report)}
        trials |= {model: _try(other, training, testing, task, data.genes, fold) for model, other in others.items()}
        if not technical.empty:
            training, testing = replace(training, X=technical.iloc[train]), replace(testing, X=technical.iloc[test])
            trials[TECHNICAL] = _try(technical_classifier(), training, testing, task, data.genes, fold)._replace(
                genes=None
            )
        return trials

    with ProgressMeter(progress, "Cross-validating", len(folds.splits)) as meter:
        meter(0)
        # The folds take turns, since each model uses the threads itself and Python catches warnings for all at once.
        by_fold = resample(try_all, list(enumerate(folds.splits, start=1)), 1, meter)

    evaluations, notes, said = {}, assumed + folds.notes, set[str]()
    for model in by_fold[0]:
        own = [trials[model] for trials in by_fold]
        predictions = pd.concat([trial.predictions for trial in own], ignore_index=True)
        genes = _tally([trial.genes for trial in own], data)
        evaluations[model] = Evaluation(model, task, predictions, folds.design, genes)
        complaints = Counter(complaint for trial in own for complaint in trial.complaints)
        new = {text: count for text, count in complaints.items() if text not in said}
        notes += [f"{model}, in {count} of {len(own)} folds: {text}" for text, count in new.items()]
        said |= new.keys()
    return replace(evaluations.pop(name), baselines=evaluations, notes=notes)


class _Trial(NamedTuple):
    """One model in one fold."""

    predictions: pd.DataFrame
    genes: pd.Index | None
    complaints: list[str]


def prepared_fold(data: Dataset, train: Indices, test: Indices, steps: Sequence[Step]) -> tuple[Dataset, Dataset]:
    """A fold's two parts, after steps that have seen only the first."""
    training, testing = data.select_samples(train).prepare(*steps), data.select_samples(test)
    for step in training.steps[len(data.steps) :]:
        testing.X = step.transform_frame(testing.X)
    check_finite(training.X)
    check_finite(testing.X)
    return training, testing


def _try(
    estimator: BaseEstimator,
    training: Dataset,
    testing: Dataset,
    task: Task,
    all_genes: pd.DataFrame,
    fold: int,
    progress: ProgressOption = False,
) -> _Trial:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        fitted = fit_copy(estimator, training, task, all_genes, progress)
    rows = prediction_rows(testing, predict_with_scores(fitted, testing.X, task), fold)
    complaints = list(dict.fromkeys(str(warning.message) for warning in caught))
    return _Trial(rows, _genes_used(fitted, training.X.columns), complaints)


def refuse_leaks(estimator: BaseEstimator, data: Dataset, steps: Sequence[Step]) -> None:
    for part in (estimator, *estimator.get_params().values()):
        if isinstance(part, SomFcmClassifier) and part.units is not None:
            raise ValueError(
                "Model one cannot be cross-validated: its units were picked from a map of all the samples, held-out "
                "ones included. Evaluate model two (no units), or test model one on a second cohort."
            )
    if data.made_with_labels or any(step.uses_labels for step in steps):
        raise ValueError(
            "Class-mean imputation writes the labels into the data, so held-out errors would be too good. "
            "Impute from the nearest samples instead (--impute knn, or ImputeNeighbours)."
        )
    for step in data.steps:
        # Which genes were measured in every sample is a fact about the assay, and tells nothing of a test sample.
        is_complete_genes = isinstance(step, MissingFilter) and not step.max_missing
        if not (is_complete_genes or isinstance(step, TRANSFORMS)):
            raise ValueError(
                f"The step {step.name} was fitted on all the samples, held-out ones included. Pass the data from "
                f"before it, with steps=[{step!r}, ...], to fit it inside each fold."
            )


def _genes_used(estimator: Any, genes: pd.Index) -> pd.Index | None:
    """The genes that a fitted estimator chose, if it tells."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps[:-1]:
            if hasattr(step, "get_support"):
                genes = genes[step.get_support()]
            elif not isinstance(step, OneToOneFeatureMixin):
                return None
        return _genes_used(estimator[-1], genes)
    if hasattr(estimator, "markers_"):
        return genes[estimator.markers_]
    return genes[np.any(estimator.coef_, axis=0)] if hasattr(estimator, "coef_") else None


def _tally(chosen: list[pd.Index | None], data: Dataset) -> pd.DataFrame | None:
    """In how many folds each gene was chosen, most often first."""
    counts = np.zeros(data.X.shape[1], dtype=int)
    for genes in chosen:
        if genes is None:
            return None
        counts[data.X.columns.get_indexer(genes)] += 1
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    table = pd.DataFrame({"gene": data.X.columns[order], "folds": counts[order], "share": counts[order] / len(chosen)})
    names = data.genes.columns.intersection(["symbol", "description"])
    return table.assign(**{name: data.genes[name].to_numpy()[order] for name in names})
