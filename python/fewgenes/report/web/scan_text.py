"""What the page of a scan says."""

from dataclasses import replace
from typing import Any

import pandas as pd

import fewgenes
from fewgenes.common.wording import counted
from fewgenes.report.captions import class_names, clipped, places_of, shortened
from fewgenes.report.web import chance
from fewgenes.report.web.reading import facts_read, notes_read
from fewgenes.report.web.scan_columns import columns
from fewgenes.report.web.wording import LONGEST_NAME, rule_pieces, share_done, with_blank_names
from fewgenes.results import text
from fewgenes.results.bound import ranks_by_errors, sizes_found, why_bound_fails
from fewgenes.results.doubts import doubts_labels, strata
from fewgenes.results.imperfect import TITLE, BestByEffect
from fewgenes.results.nouns import NOUNS
from fewgenes.results.result import ScanResult
from fewgenes.results.verdict import allowing, of_result
from fewgenes.validation import verdict
from fewgenes.validation.significance import PermutationTest

_MOST_RECURRING = 12
_MOST_SUSPECTS = 500


def sections(result: ScanResult, genes: list[dict[str, str]], test: PermutationTest | None) -> dict[str, Any]:
    """`genes` has an entry for each gene of the result's data."""
    negative, positive = class_names(result, LONGEST_NAME)
    conclusion = of_result(result)
    options, found = result.options, sizes_found(result)
    # The test has often counted what the scan, seeking only the best, did not.
    counts = {size: count for size, count in test.counts.items() if size not in test.record.floors} if test else {}
    with_counts = replace(result, counts=result.counts | {size: count for size, count in counts.items() if count})
    return {
        "title": f"{positive} against {negative}",
        "positive": positive,
        "negative": negative,
        "partial": share_done(result.coverage) if result.partial else None,
        "lead": _lead(result),
        "best": _best(result, genes),
        "findings": [text.finding(with_counts, size) for size in options.sizes],
        "sizes": _best_of_each_size(result) if len(result.rows) and not ranks_by_errors(result) else None,
        "by_effect": _by_effect(result),
        "remarks": [clipped(remark, 2000) for remark in text.remarks(result)] if found else [],
        "verdict": conclusion,
        "bounds": [] if result.partial else [(f"{NOUNS[n]}s", text.luck(result, n)) for n in found],
        "test": test and chance.shuffles(test),
        "read": _what_was_read(result),
        "notes": notes_read(result.data),
        "columns": columns(result, test, (negative, positive)),
        # A result that may be luck says nothing about genes or labels.
        **(_patterns(result, genes) if conclusion.answer == "yes" else {"recurring": [], "suspects": []}),
        "methods": methods(result, test),
    }


def _lead(result: ScanResult) -> str:
    if result.options.top == 0 and sizes_found(result):
        return "The scan only counted its panels, and lists none."
    if result.needs_more_errors and not result.partial:
        return "No panel was found."  # the verdict says what to do next
    if not len(result.rows):
        return text.why_none(result, None)
    if not ranks_by_errors(result):
        return _lead_by_effect(result)
    best, n_samples = result.best(), len(result.is_positive)
    noun = f"The best {'panel so far' if result.partial else 'panel'} has {counted(best.size, 'gene')} and"
    if best.errors:
        return f"{noun} puts {n_samples - best.errors:,} of the {n_samples:,} training samples on their side."
    return f"{noun} separates all {n_samples:,} training samples."


def _lead_by_effect(result: ScanResult) -> str:
    sizes = sizes_found(result)
    first, last = result.best(sizes[0]), result.best(sizes[-1])
    lead = (
        f"The best {NOUNS[first.size]}{' so far' if result.partial else ''} sets the classes {first.effect:.2f} "
        "standard deviations apart on the training samples"
    )
    if len(sizes) == 1:
        return f"{lead}."
    return (
        f"{lead}, and the best {NOUNS[last.size]} {last.effect:.2f}. More genes always look better there, so only "
        "held-out samples can choose the size."
    )


def _best_of_each_size(result: ScanResult) -> pd.DataFrame:
    panels = [result.best(size) for size in sizes_found(result)]
    table = {"Effect": [f"{each.effect:.2f}" for each in panels], "Errors": [f"{each.errors:,}" for each in panels]}
    return pd.DataFrame(table, index=[counted(each.size, "gene") for each in panels])


def _by_effect(result: ScanResult) -> dict[str, Any] | None:
    if BestByEffect.name not in result.analyses:
        return None
    table = result.analyses[BestByEffect.name].summary(result)
    genes = [clipped(names, 4 * LONGEST_NAME) for names in table["genes"]]
    return {"title": TITLE, "table": table[["effect", "errors"]].rename(columns=str.capitalize).set_axis(genes)}


def _best(result: ScanResult, genes: list[dict[str, str]]) -> dict[str, Any] | None:
    if not len(result.rows):
        return None
    best = with_blank_names(result).panel(result.best_row())
    members = [genes[at] for at in places_of(best.genes, result.data.X.columns)]
    title = "The best panel's rule" if ranks_by_errors(result) else f"The rule of the best {NOUNS[best.size]}"
    return {"title": title, "pieces": rule_pieces(best), "genes": members}


def _what_was_read(result: ScanResult) -> list[tuple[str, str]]:
    excluded, chosen = len(result.options.exclude), " from a list" if result.options.include else ""
    return [
        *facts_read(result.data),
        ("Positive class", class_names(result, LONGEST_NAME)[1]),
        ("Genes scanned", f"{result.n_genes:,}{chosen}{f', with {excluded:,} more excluded' if excluded else ''}"),
        ("Checksum of the values", result.hashes["values"]),
    ]


def _patterns(result: ScanResult, genes: list[dict[str, str]]) -> dict[str, Any]:
    common = result.recurring_genes().head(_MOST_RECURRING)
    common = common[common["panels"] > 1]
    places = places_of(common["gene"], result.data.X.columns)
    samples = result.suspects()
    shown = samples.head(_MOST_SUSPECTS)
    names, labels = (shortened(shown[column], LONGEST_NAME) for column in ("sample", "label"))
    return {
        "recurring": [
            genes[at] | {"panels": panels, "up": up}
            for at, panels, up in zip(places, common["panels"], common["positive_weight"], strict=True)
        ],
        "suspects": list(zip(names, labels, shown["share"], strict=True)),
        "doubts_labels": len(samples) and doubts_labels(result),
        "more_suspects": len(samples) - len(shown),
    }


def methods(result: ScanResult, test: PermutationTest | None) -> str:
    """A paragraph that a paper could take as it stands."""
    options, (negative, positive) = result.options, class_names(result, LONGEST_NAME)
    n_positive = int(result.is_positive.sum())
    smallest, largest = options.sizes[0], options.sizes[-1]
    sizes = f"up to {largest}" if smallest == 1 else largest if smallest == largest else f"{smallest} to {largest}"
    genes = "single gene" if largest == 1 else f"set of {sizes}"
    genes += f" of {counted(result.n_genes, 'listed gene' if options.include else 'gene')}"
    searched = "was tested" if ranks_by_errors(result) else "was searched"
    search = f"Part of a search through every {genes} was run" if result.partial else f"Every {genes} {searched}"
    sentences = [
        *(clipped(step.describe(), 1000) for step in result.steps),
        f"{search} with fewgenes {fewgenes.__version__} for a plane that separates {positive} (n = {n_positive:,}) "
        f"from {negative} (n = {len(result.is_positive) - n_positive:,}).",
        *options.ranking.methods(options),
    ]
    if (cohorts := strata(result)) is not None:
        sentences.append(
            f"The classes were compared only within each of {cohorts.nunique():,} cohorts. A quarter of the covariance "
            "of the cohorts' midpoints between the classes was added, which favours rules whose threshold holds in a "
            "new cohort, and the one threshold lies at the mean of those midpoints."
        )
    if test:
        sentences.append(
            f"The whole search up to {counted(test.sizes[-1], 'gene')} was repeated on {verdict.method(test)}. Each "
            "panel's family-wise p-value compares it with the best set of its size in each repeat, and the overall "
            "p-value combines all sizes by the minimum-p method of Westfall and Young."
        )
        sentences += verdict.methods(test)
    elif not result.partial and sizes_found(result) and not why_bound_fails(result):
        bounded = "The number of panels expected under shuffled labels was bounded by Cover's counting theorem"
        sentences.append(f"{bounded}{allowing(result)}.")
    sentences.append(
        f"Errors and {options.ranking.name}s were measured on the samples that chose the genes, and are not held-out "
        "figures."
    )
    return " ".join(sentences)
