"""Where to put a panel's plane, points and camera. A box is two rows: each gene's low end and its high end."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.float64]

_GOLDEN = (5**0.5 - 1) / 2


def padded_box(values: Points) -> Points:
    low, high = values.min(axis=0), values.max(axis=0)
    pad = 0.06 * np.where(high > low, high - low, np.maximum(np.abs(low), 1))
    return np.array([low - pad, high + pad])


def section(box: Points, weights: ArrayLike, intercept: float) -> Points:
    """Where the plane crosses the edges of the box."""
    ends = np.array(list(product((0, 1), repeat=box.shape[1])))
    corners = np.take_along_axis(box, ends, axis=0)
    scores = corners @ np.asarray(weights) + intercept
    is_edge = np.abs(ends[:, None] - ends).sum(axis=2) == 1
    below, above = np.nonzero(is_edge & (scores[:, None] <= 0) & (scores > 0))
    share = scores[below] / (scores[below] - scores[above])
    return corners[below] + share[:, None] * (corners[above] - corners[below])


def in_turn(points: Points, box: Points) -> Points:
    """The corners of a flat convex polygon, in order round it."""
    centred = (points - points.mean(axis=0)) / (box[1] - box[0])
    across, along = np.linalg.svd(centred, full_matrices=False)[2][:2] @ centred.T
    return points[np.argsort(np.arctan2(along, across))]


def strip_places(heights: Points, is_positive: NDArray[np.bool_]) -> Points:
    """Each class round its own place, 0 or 1, with samples of similar height set apart, the same way every time."""
    places = is_positive.astype(float)
    for side in (is_positive, ~is_positive):
        order = np.flatnonzero(side)[np.argsort(heights[side], kind="stable")]
        places[order] += 0.6 * ((0.5 + _GOLDEN * np.arange(len(order))) % 1 - 0.5)
    return places


def direction(elevation: ArrayLike, azimuth: ArrayLike) -> Points:
    """From the centre toward a camera at these angles, in degrees."""
    up, round_ = np.radians(elevation), np.radians(azimuth)
    return np.array([np.cos(up) * np.cos(round_), np.cos(up) * np.sin(round_), np.sin(up)])


def view_along(normal: Points) -> tuple[float, float]:
    """A camera that sees the plane nearly edge on, and so the gap, while all three axes stay legible."""
    elevation, azimuth = (grid.ravel() for grid in np.meshgrid(np.arange(4, 61, 2), np.arange(-180, 180, 2)))
    tilt = np.degrees(np.arcsin(np.abs(normal @ direction(elevation, azimuth)) / np.linalg.norm(normal)))
    off_diagonal = np.abs(azimuth % 90 - 45)
    best = np.argmin(((tilt - 5) / 2) ** 2 + ((elevation - 20) / 10) ** 2 + (off_diagonal / 16) ** 4)
    return float(elevation[best]), float(azimuth[best])
