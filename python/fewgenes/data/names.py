"""What the names of rows and columns say about their contents."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fewgenes.common.wording import listed
from fewgenes.data.classes import fold


class Names:
    """A family of names, as patterns over a name's words: in lower case, and run together."""

    def __init__(self, patterns: str) -> None:
        self._pattern = re.compile("|".join(patterns.split()))

    def __contains__(self, name: str) -> bool:
        return len(name) <= LONGEST_NAME and bool(self._pattern.fullmatch(_NOT_A_WORD.sub("", name.lower())))


LONGEST_NAME = 200  # a longer cell is no heading, and would make the patterns slow
_NOT_A_WORD = re.compile(r"#\d+$|[\W_]")

SYMBOL = Names(
    "(pr|hugo|hgnc|mgi|official)?(gene)?symbols? (external)?genenames? (feature|metabolite)name identifier pggenes"
)
DESCRIPTION = Names("(gene|probe)?description (pr)?genetitle definition")
GENE_ID = Names(
    "(gene|probe|probeset|transcript|feature|protein|mirna)s?(ids?|names?)? idref trackingid targetid "
    "ensembl(gene)?(id)? entrez(gene)?(id)? geneaccession(number)? (hugo|hgnc|mgi|gene)?symbol"
)
SAMPLE_ID = Names(
    "(sample|patient|subject|donor|individual|cell|cellline|model|depmap|specimen)s?(ids?|names?|barcodes?|no)? "
    "barcodes? run geoaccession"
)
PATIENT = Names(
    "(bcr|source|study|unique|cell)?(patient|subject|donor|individual|participant|person|volunteer|animal|mouse|rat)"
    "(submitter)?(ids?|identifier|names?|no|nr|num|number|code|barcode)?(ch1)? cases?(submitter)?id (pat|pt|u?subj)id"
)
LABEL = Names("class(es|label)? labels? groups? condition phenotype diagnosis diseasestate target outcome y")

# Columns beside the samples in a table of genes; many hold numbers.
GENE_FACT = Names(
    "(gene|transcript|exon|effective|eff)?length width (gene)?(start|end|stop)(pos|position|bp)? "
    "chr(om|omosome)?(name)? seqnames strand gc(content|percent)? (gene)?(bio)?type (abs)?call .*detection(pval(ue)?)? "
    "basemean log2?(fc|foldchange) foldchange lfcse stat aveexpr logcpm (adj)?pval(ue)? padj qval(ue)? fdr "
    "(row)?(mean|average|median|total|sum)s? gweight gorder"
)
# Columns or rows beside the genes; many hold numbers. Matched whole, since MAX, SET and AGER are genes.
SAMPLE_FACT = Names(
    "age(at.+|years)? sex gender batch stage grade status event response subtype (cell|sample)?type replicate "
    "(os|pfi|pfs|dfi|dfs|dss|rfs)(time|status|months|days|event)? time survival(time|months|days)? daysto.+ "
    "vitalstatus purity librarysize (grand)?total sum mean average eweight"
)
# More of them, which fewgenes 0.1 took for genes: the design of a study, and what is computed for each single cell.
SAMPLE_FIGURE = Names(
    "(plate|lane|site|study|cohort|batch|run|slide|visit|timepoint)(id|no|nr|number)? (n|num)(counts?|features?).* "
    "n(genes|umis?)(bycounts|detected)? (log1p)?totalcounts.* log1p.+ log10genesperumi percent.+ "
    "pct(counts|mt|mito|ribo|reads).* mito(ratio|percent|fraction) .*snnres.* (seurat)?clusters?(id)? "
    r"(leiden|louvain).* .+score\d? (umap|tsne)\d doublet.* (size|norm)factors? libsize bmi origident (dpt)?pseudotime"
)
OCCASION = Names("time(point)? visit day week treatment tissue")
FEATURE_KIND = Names("codeclass class(name)? (probe|feature|assay|analyte|control)(class|types?) category")
_MEASURES = (
    "npx (delta|d){0,2}(ct|cq|crt|c\u0442)(mean|value)? rq values? (log2?|norm|gene)?expr(ession)? "
    "(raw|read|expected|est|norm(ali[sz]ed)?)?counts? (num)?reads (tpm|[fr]pkm|cpm)(uq)?(unstranded)? "
    "unstranded stranded(first|second) signal beta conc(entration)? area coverage isopct"
)
MEASURE_ALONE = Names(_MEASURES)
MEASURE = Names(f"{_MEASURES} .*(intensity|abundance|quantity|maxlfq)")
# Words that stand where a label is not known. "None" and "ND" are left out, since they also name classes.
UNKNOWN = Names(
    "unk(nown)? missing nodata unspecified unavailable pending discrepancy "
    "not(reported|evaluated|available|applicable|assessed|specified|performed|tested|done|known|collected|provided"
    "|recorded|allowedtocollect)"
)
_SPREADSHEET_ERRORS = ("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
# The summary rows of htseq-count, new and old, and of STAR.
COUNTER_SUMMARY = (
    r"^(__.*|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
    r"|N_(unmapped|multimapping|noFeature|ambiguous))$"
)

_ANY_ID = Names("ids? names? accession index key rownames?")
_VERSIONED = re.compile(r"(ENS[A-Z]*\d+)\.\d+")
_ID_SUFFIX = re.compile(r"[\W_][Ii][Dd]$|[a-z]{3}I[Dd]$")


def is_unnamed(name: str) -> bool:
    return not name or name.startswith("Unnamed: ")


def is_id(name: str) -> bool:
    return name in GENE_ID or name in SAMPLE_ID or name in _ANY_ID or bool(_ID_SUFFIX.search(name[-5:]))


def matches(ids: pd.Index | pd.Series, pattern: str) -> NDArray[np.bool_]:
    """Which ids hold the pattern. Arrow does this for a million ids in the time that Python takes for 100,000."""
    try:
        texts = pa.array(ids, pa.large_string(), from_pandas=True)
    except (pa.ArrowException, TypeError, UnicodeError):  # numbers, tuples or a mixture
        texts = pa.array([ascii(name).strip("'") for name in ids], pa.large_string())
    return np.array(pc.match_substring_regex(texts, pattern).fill_null(False), dtype=bool)


def distinct(names: Iterable[str], blank: str = "Unnamed: {}") -> list[str]:
    """The names, with blank ones numbered by their place, and repeats as NAME#2, NAME#3."""
    named = [name or blank.format(place) for place, name in enumerate(names, 1)]
    taken = set(named)
    if len(taken) == len(named):
        return named
    seen: Counter[str] = Counter()
    for place, name in enumerate(named):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}#{seen[name]}" in taken:
                seen[name] += 1
            named[place] = f"{name}#{seen[name]}"
    return named


def as_written(name: str) -> str:
    """The name before `distinct` numbered it as a repeat."""
    return re.sub(r"#\d+$", "", name) if "#" in name else name


def is_unknown(label: object) -> bool:
    """A lone dash may stand against a plus, so it is a class."""
    if not isinstance(label, str):
        return False
    return label in UNKNOWN or label.strip("' ") in ("", "--", "---", ".", *_SPREADSHEET_ERRORS)


def without_version(name: str) -> str:
    """An Ensembl id without its version; any other name as it is."""
    return found[1] if (found := _VERSIONED.fullmatch(name)) else name


def find(name: str, columns: Iterable[str]) -> str | None:
    """The column of that name, or else the only one that differs from it in case or spacing alone."""
    known = list(columns)
    if name in known:
        return name
    folded = fold(name)
    # Looking at both ends first spares folding each of a million gene ids.
    start, end = ({folded[at], folded[at].upper(), name[at], " "} for at in (slice(1), slice(-1, None)))
    likely = (column for column in known if str(column)[-1:] in end and str(column)[:1] in start)
    alike = [column for column in likely if fold(str(column)) == folded]
    return alike[0] if len(alike) == 1 else None


def require(name: str, columns: Sequence[str]) -> str:
    found = find(name, columns)
    if found is None:
        known = f"The columns are {listed(columns, 30)}." if columns else "They have no annotation; give --labels."
        raise ValueError(f"The samples have no column {name!r}. {known}")
    return found
