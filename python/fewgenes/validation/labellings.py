"""The ways in which a study's labels could have fallen."""

import math
from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class Labellings:
    """Labels move within a group that has both classes, and whole groups of one class swap labels.

    Without groups, each sample is a group. The labels sit in slots, one for each sample of a mixed group and one for
    each other group, and are permuted within blocks of slots.
    """

    def __init__(self, is_positive: NDArray[np.bool_], groups: pd.Series | None = None) -> None:
        samples = np.arange(len(is_positive))
        group = samples if groups is None else pd.factorize(groups)[0]
        positives = np.bincount(group, weights=is_positive)
        is_mixed = ((positives > 0) & (positives < np.bincount(group)))[group]
        first_of_group = np.unique(group, return_index=True)[1][group]
        holders, self._slot = np.unique(np.where(is_mixed, samples, first_of_group), return_inverse=True)
        self._labels = is_positive[holders]
        block = np.where(is_mixed, group, -1)[holders]
        order = np.argsort(block, kind="stable")
        self._blocks = np.split(order, np.flatnonzero(np.diff(block[order])) + 1)
        self._positives = [int(self._labels[slots].sum()) for slots in self._blocks]

    @property
    def count(self) -> int:
        """How many there are, the real one included."""
        return math.prod(map(math.comb, map(len, self._blocks), self._positives))

    @property
    def holds_mirror(self) -> bool:
        """Whether swapping the two classes gives one of them."""
        return all(2 * positives == len(slots) for slots, positives in zip(self._blocks, self._positives, strict=True))

    def sample(self, number: int, generator: np.random.Generator) -> NDArray[np.bool_]:
        """So many at random, a row each. The real one may be among them, as a valid p-value requires."""
        labels = np.tile(self._labels, (number, 1))
        for slots in self._blocks:
            labels[:, slots] = generator.permuted(labels[:, slots], axis=1)
        return np.ascontiguousarray(labels[:, self._slot])

    def others(self) -> NDArray[np.bool_]:
        """All but the real one, a row each."""
        labels = np.zeros((self.count, len(self._labels)), dtype=bool)
        for row, choice in zip(labels, self._choices(), strict=True):
            row[[slot for slots in choice for slot in slots]] = True
        return np.ascontiguousarray(labels[(labels != self._labels).any(axis=1)][:, self._slot])

    def _choices(self) -> Iterator[tuple[tuple[int, ...], ...]]:
        return product(*map(combinations, (slots.tolist() for slots in self._blocks), self._positives))
