"""Control features: spike-ins, probes with no target, decoys and contaminants. They measure the assay."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewgenes.common.wording import counted, listed
from fewgenes.data import names
from fewgenes.data.dataset import Dataset

IS_CONTROL = "is_control"

# R turns each dash into a point. ERCC5 is a gene, and ERCC-00005 a spike-in.
_CONTROL_ID = (
    r"^(AFFX[-_.]|ERCC[-_.]?\d{5}|SIRV\d|(POS|NEG)_[A-H]($|[^A-Za-z0-9])|(REV|CON)__|(?i:rev|decoy|cont|contam)_"
    r"|Neg(Control|Prb|Probe)|BLANK[-_.]\d|(?i:(incubation|extension|amplification|detection) (control|ctrl)))"
)
# A column either gives each feature's kind, or ticks those of one kind.
_CONTROL_KIND = names.Names("pos(itive)?\\d? neg(ative)?\\d? spikein ligation .*(control|ctrl).* decoy contaminant")
_TICK_COLUMN = names.Names("reverse (is|potential)?(contaminant|decoy) is(control|spikein) controltype")
_TICK = names.Names("true yes 10?")


def control_features(data: Dataset | pd.DataFrame) -> NDArray[np.bool_]:
    """Which genes of a Dataset, or columns of a DataFrame, are controls, going by their ids and annotation."""
    genes = data.genes if isinstance(data, Dataset) else pd.DataFrame(index=data.columns)
    if IS_CONTROL in genes and genes[IS_CONTROL].dtype == bool:
        return genes[IS_CONTROL].to_numpy(copy=True)
    found = names.matches(genes.index, _CONTROL_ID)
    for name, cells in genes.items():
        if name == "symbol":
            found |= names.matches(cells, _CONTROL_ID)
        if str(name) in names.FEATURE_KIND:
            found |= cells.isin([kind for kind in cells.unique() if str(kind) in _CONTROL_KIND]).to_numpy()
        if str(name) in _TICK_COLUMN:
            found |= cells.isin([cell for cell in cells.unique() if str(cell) == "+" or str(cell) in _TICK]).to_numpy()
    return found


def mark_controls(data: Dataset) -> None:
    """Record the controls in the annotation, and name them in the notes."""
    found = control_features(data)
    if found.any():
        data.genes = data.genes.assign(**{IS_CONTROL: found})
        data.notes.append(
            f"Marked {counted(int(found.sum()), 'control feature')} as measuring the assay and not the biology: "
            f"{listed(data.genes.index[found], 4)}."
        )
