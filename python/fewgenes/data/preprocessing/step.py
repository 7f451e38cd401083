"""What all preprocessing steps share: fitting, matching genes by id, and being stored."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewgenes.data.coerce import as_frame
from fewgenes.data.wording import counted, listed

Values = NDArray[np.float64]


@dataclass(eq=False)
class Step(ABC):
    """A step's fields are its options; what it learns ends in an underscore.

    A DataFrame gives a DataFrame and an array an array, whose genes' ids are their positions. Input is never changed.
    """

    needs_all_genes: ClassVar[bool] = False
    """Whether one gene's result depends on the others, so that the step cannot be run on a few genes."""
    uses_labels: ClassVar[bool] = False
    takes_logs: ClassVar[bool] = False

    # The names are what stored results and models call the steps, so they never change.
    _by_name: ClassVar[dict[str, type[Step]]] = {}
    name: ClassVar[str]
    _learned_arrays: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, name: str | None = None) -> None:
        if name is not None:
            cls.name = name
            Step._by_name[name] = cls

    @abstractmethod
    def describe(self) -> str:
        """What the step does, as a sentence."""

    @abstractmethod
    def _apply(self, X: pd.DataFrame) -> Values:
        """The new values of X, which holds only the genes that the step keeps."""

    def _learn(self, X: pd.DataFrame) -> pd.Index | None:
        """Learn from the training samples, and return the genes that the step is tied to from now on, if any."""
        return X.columns if self.needs_all_genes else None

    def fit(self, X: Any, y: Any = None) -> Self:
        self.genes_ = self._learn(as_frame(X))
        return self

    def transform(self, X: Any) -> Any:
        self._check_fitted()
        frame = as_frame(X)
        if self.genes_ is not None:
            frame = select_genes(frame, self.genes_, self)
        result = self._applied(frame)
        return result if isinstance(X, pd.DataFrame) else result.to_numpy()

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise ValueError(f"{self!r} is not fitted yet; call fit first.")

    def _applied(self, X: pd.DataFrame) -> pd.DataFrame:
        result = pd.DataFrame(self._apply(X), index=X.index, columns=X.columns, copy=False)
        result.attrs = X.attrs
        return result

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X, y).transform(X)

    def unfitted(self) -> Self:
        """A step with the same options that has learned nothing."""
        return replace(self)

    def to_dict(self, *, learned: bool = True) -> dict[str, Any]:
        """The step in JSON's types. Without what it `learned`, which can be large, it is only a record."""
        stored: dict[str, Any] = {
            "step": self.name,
            "options": {key: np.asarray(value).item() for key, value in self.get_params().items()},
        }
        if learned and self.__sklearn_is_fitted__():
            stored["learned"] = {"genes": None if self.genes_ is None else self.genes_.tolist()}
            for key in self._learned_arrays:
                array = getattr(self, f"{key}_")
                stored["learned"][key] = np.where(np.isnan(array), np.array(None), array).tolist()
        return stored

    @staticmethod
    def from_dict(stored: dict[str, Any]) -> Step:
        """The step that `to_dict` stored."""
        try:
            step = Step._by_name[stored["step"]](**stored["options"])
            if "learned" in stored:
                genes = stored["learned"]["genes"]
                step.genes_ = None if genes is None else pd.Index(genes)
                for key in step._learned_arrays:
                    setattr(step, f"{key}_", np.array(stored["learned"][key], dtype=np.float64))
        except (KeyError, TypeError) as cause:
            raise ValueError(
                f"A stored preprocessing step cannot be read ({cause}): it is damaged, or needs a newer fewgenes."
            ) from None
        return step

    # The rest is scikit-learn's transformer contract.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return asdict(self)

    def set_params(self, **options: Any) -> Self:
        if unknown := options.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no option {listed(unknown)}.")
        vars(self).update(options)
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """A step answers in the kind of table that it is given, whatever is asked."""
        return self

    def __sklearn_clone__(self) -> Self:
        return self.unfitted()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "genes_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=self.uses_labels),
            transformer_tags=TransformerTags(),
            input_tags=InputTags(allow_nan=True, sparse=True),
        )


def replay(steps: Sequence[Step], X: pd.DataFrame, genes: Iterable[Any]) -> pd.DataFrame:
    """The named genes of new samples, after fitted steps.

    X need hold only those genes, unless a step needs all that it was fitted on. A missing gene is an error.
    """
    wanted = pd.Index(list(genes))
    for step in steps:
        step._check_fitted()
    for place, step in enumerate(steps):
        demanding = next((later for later in steps[place:] if later.needs_all_genes), None)
        X = select_genes(X, wanted if demanding is None or demanding.genes_ is None else demanding.genes_, demanding)
        X = step._applied(as_frame(X))
    return select_genes(X, wanted)


def select_genes(X: pd.DataFrame, genes: pd.Index, step: Step | None = None) -> pd.DataFrame:
    """These genes of X, in this order; `step` is the one that needs them."""
    if X.columns.equals(genes):
        return X
    if not X.columns.is_unique:
        raise ValueError(f"X has duplicate gene ids: {listed(X.columns[X.columns.duplicated()].unique())}.")
    places = X.columns.get_indexer(genes)
    if (places < 0).any():
        absent = genes[places < 0]
        why = ""
        if step is not None and step.needs_all_genes:
            why = f" The step {step.name} needs all {len(genes):,} genes that it was fitted on, not only a few."
        raise ValueError(f"The data is missing {counted(len(absent), 'gene')}: {listed(absent)}.{why}")
    return X.take(places, axis=1)
