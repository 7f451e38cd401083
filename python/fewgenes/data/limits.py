"""The largest input that fewgenes takes."""

import os

MAX_GENES = 200_000
MAX_SAMPLES = 100_000


def check_size(n_samples: int, n_genes: int) -> None:
    """Refuse a matrix that is past the limits, or that could not be held as dense float64."""
    for number, limit, noun in (n_genes, MAX_GENES, "genes"), (n_samples, MAX_SAMPLES, "samples"):
        if number > limit:
            raise ValueError(
                f"The matrix has {number:,} {noun}, and the limit is {limit:,}. "
                f"Check that it is the right way round, or select fewer {noun}."
            )
    needed = 8 * n_samples * n_genes
    if needed > 2**30 and hasattr(os, "sysconf"):
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if needed > memory:
            raise ValueError(
                f"{n_samples:,} samples by {n_genes:,} genes need {needed / 1e9:,.0f} GB as a dense matrix, and this "
                f"machine has {memory / 1e9:,.0f} GB. Select fewer samples or genes."
            )


def check_length(number: int, noun: str, most: int) -> None:
    """Stop reading a table that is too large whichever way round it is."""
    if number > most:
        raise ValueError(
            f"it has over {most:,} {noun}, and the limits are {MAX_GENES:,} genes and {MAX_SAMPLES:,} samples. "
            "Select fewer before reading it."
        )
