"""What fitting a model and cross-validating it share: the classes, the steps and the estimator's settings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from fewgenes.common.progress import ProgressMeter, ProgressOption
from fewgenes.data.cells import dense
from fewgenes.data.classes import all_classes
from fewgenes.data.coerce import as_dataset, without_label_copies
from fewgenes.data.dataset import Dataset
from fewgenes.data.preprocessing import Step
from fewgenes.data.readiness import comparison
from fewgenes.data.task import Task
from fewgenes.models.estimator import DenseEstimator
from fewgenes.models.planes.classifier import PlaneClassifier
from fewgenes.models.planes.vote import VotingClassifier
from fewgenes.models.stages import reporting_to


def training_data(X: Any, y: Any, groups: Any, cohorts: Any, positive: Any, negative: Any) -> tuple[Dataset, Task]:
    """The samples to learn from, labelled with the task's classes. X may still hold NaN."""
    data = as_dataset(X, y, groups, cohorts, allow_missing=True)
    if data.y is None:
        raise ValueError("The samples have no labels; pass y.")
    data, sides = comparison(data, positive, negative, multiclass=True)
    data = without_label_copies(data)
    assert data.y is not None
    if sides is None:
        task = Task({name: name for name in all_classes(data.y)}, None)
    else:
        task = Task.of_sides(sides.positive, sides.negative)
    return replace(data, y=pd.Series([task.merged[label] for label in data.y], index=data.X.index)), task


def split_steps(estimator: BaseEstimator, steps: Sequence[Step]) -> tuple[list[Step], BaseEstimator]:
    """The given steps with those that lead a pipeline, and the estimator that follows them."""
    if not all(isinstance(step, Step) for step in steps):
        raise ValueError("steps takes the steps of fewgenes.preprocessing; put other transformers in a Pipeline.")
    if isinstance(estimator, type) or not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        raise ValueError("The first argument must be a classifier, such as fewgenes.PanelClassifier().")
    steps = list(steps)
    while isinstance(estimator, Pipeline) and (len(estimator) == 1 or isinstance(estimator[0], Step)):
        if len(estimator) == 1:
            estimator = estimator[0]
        else:
            steps.append(estimator[0])
            estimator = estimator[1:]
    return steps, estimator


def fit_copy(
    estimator: BaseEstimator, data: Dataset, task: Task, all_genes: pd.DataFrame, progress: ProgressOption = None
) -> BaseEstimator:
    """A copy of the estimator, fitted on prepared data; `all_genes` is the annotation from before any filter."""
    fitted, X = clone(estimator), dense(data.X)
    if isinstance(fitted, PlaneClassifier):
        fitted.set_params(positive=task.positive)
    if isinstance(fitted, VotingClassifier):
        cohorts = data.cohorts if fitted.uses_cohorts else None
        return fitted.fit_filtered(X, np.asarray(data.y), cohorts, all_genes, progress)
    with ProgressMeter(progress, "Fitting", n_parts=1) as meter, reporting_to(meter):
        fitted.fit(_estimator_input(fitted, X), np.asarray(data.y))
    if isinstance(fitted, DenseEstimator):
        fitted.genes_ = X.columns.to_numpy()
    return fitted


def _estimator_input(estimator: BaseEstimator, X: pd.DataFrame) -> Any:
    """X without its ids for our own estimators: comparing a whole array's ids takes longer than a scan of pairs."""
    return X.to_numpy() if isinstance(estimator, DenseEstimator) else X


def predict_with_scores(estimator: BaseEstimator, X: pd.DataFrame, task: Task) -> pd.DataFrame:
    """`predicted`, and a probability or score for the positive class or, of many, for each."""
    rows = _estimator_input(estimator, dense(X))
    table = {"predicted": estimator.predict(rows)}
    if hasattr(estimator, "predict_proba"):
        kind, scores = "probability", estimator.predict_proba(rows)
    elif hasattr(estimator, "decision_function"):
        kind, scores = "score", estimator.decision_function(rows)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    else:
        kind, scores = "score", (table["predicted"][:, None] == estimator.classes_).astype(float)
    order = estimator.classes_.tolist()
    for name in task.classes if task.positive is None else [task.positive]:
        table[f"{kind}_{name}"] = scores[:, order.index(name)]
    return pd.DataFrame(table, index=X.index)
