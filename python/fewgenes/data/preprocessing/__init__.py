"""Preprocessing steps.

`Dataset.prepare(*steps)` fits and applies them. Each is also a scikit-learn transformer as it stands, so
`make_pipeline(Clip(floor=1), Log(2), classifier)` needs no adapter, and importing them does not import scikit-learn.
A saved model keeps `step.to_dict()`, and gives the steps from `Step.from_dict` to `replay`.
"""

from fewgenes.data.preprocessing.filters import DetectionFilter, FoldFilter, MissingFilter, RangeFilter
from fewgenes.data.preprocessing.imputers import ImputeClassMeans, ImputeNeighbours
from fewgenes.data.preprocessing.step import Step, replay
from fewgenes.data.preprocessing.transforms import Clip, Log, LogCPM, StandardizeSamples

__all__ = [
    "Clip",
    "DetectionFilter",
    "FoldFilter",
    "ImputeClassMeans",
    "ImputeNeighbours",
    "Log",
    "LogCPM",
    "MissingFilter",
    "RangeFilter",
    "StandardizeSamples",
    "Step",
    "replay",
]
