"""Print the tables of scans that reach every kernel. An argument names the instruction set that must be chosen."""

import sys

import numpy as np

import fewgenes as fg
from fewgenes import _core

if sys.argv[1:] not in ([], [_core.instruction_set()]):
    sys.exit(f"Expected {sys.argv[1]}, but the core chose {_core.instruction_set()}.")

y = np.arange(30) < 12
X = np.random.default_rng(0).random((30, 150)) + 0.15 * y[:, None]
for genes, options in [
    (150, {"max_size": 3, "count": True}),
    (50, {"max_size": 4}),
    (60, {"max_size": 3, "max_errors": 2}),
    (150, {"max_errors": None}),
]:
    result = fg.scan(X[:, :genes], y, top=20, threads=2, **options)
    if result.panels.empty:
        sys.exit(f"Nothing to compare: {options} found no panel.")
    print(result.counts, result.panels.to_csv(float_format="%.17g"))
