"""The verdict of a permutation test, in words."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fewgenes.common.wording import counted, notebook_html
from fewgenes.results import verdict as wording
from fewgenes.results.bound import RULES_OUT_LUCK, ranks_by_errors, sizes_found, sizes_in_doubt
from fewgenes.results.doubts import strata
from fewgenes.results.nouns import NOUNS, joined, plurals
from fewgenes.results.verdict import RUN_SHUFFLES, Verdict, variables

if TYPE_CHECKING:
    from fewgenes.results.result import ScanResult
    from fewgenes.validation.significance import PermutationTest

_SOME_SIGNAL = "The classes differ, though not every gene of a panel need matter."


def kept_test(result: ScanResult) -> PermutationTest | None:
    return result.analyses["chance"].summary(result) if "chance" in result.analyses else None


def of_test(test: PermutationTest) -> Verdict:
    verdict = wording.heeding_controls(_conclusion(test), test.held)
    others = {link.name: (link.p_class, link.p_score or 1.0) for link in test.links if not link.technical}
    notes = [f"The search was repeated on {method(test)}.", *_survived(test), *wording.column_notes(others)]
    if test.record.links is None and test.record.null == "labels":
        notes.append(
            "An earlier version ran this test, without regard to batches or depth. Run it again to check them."
        )
    return replace(verdict, notes=tuple(notes))


def _conclusion(test: PermutationTest) -> Verdict:
    if verdict := _of_design(test):
        return verdict
    result, p = test.held, _p_phrase(test)
    if test.record.null == "uniform":
        headline = f"This {'beats' if test.is_significant else 'does not beat'} uniform random data ({p})."
        reason = (
            "Such data lacks the correlation between real genes and is easier to beat. For a verdict, shuffle labels."
        )
        return Verdict("unknown", "no verdict", headline, reason)
    if not sizes_found(result):
        return wording.no_panel(result)
    explaining = [link.name for link in test.links if test.explains(link)]
    if explaining and not _is_luck(test):
        headline = f"This is no finding, since {variables(explaining[:1])} can explain it ({p})."
        reason = "It goes with the class, and shuffled labels that keep that link often do as well."
        if any(link.centred_p_value is not None and test.explains(link) for link in test.links):
            reason = "It goes with the class, and once it is subtracted, shuffled labels do about as well."
        return Verdict("no", "confounded", headline, reason)
    if test.is_significant:
        rest, step = _not_shuffled(test)
        reason = f"{_what_stands_out(test)}{rest}".strip() if ranks_by_errors(result) else _SOME_SIGNAL
        return Verdict(
            "yes", "beats chance", f"This beats chance ({p}).", reason, next_step=step * ranks_by_errors(result)
        )
    return _not_beating(test)


def _of_design(test: PermutationTest) -> Verdict | None:
    """The verdict, where the study or the number of shuffles allows no finding at all."""
    free = test.record.free
    fixed = [link for link in test.links if link.least_p_value is not None and test.explains(link)]
    if fixed and (not _is_luck(test) or any(wording.is_plain(link.name, link.p_class) for link in fixed)):
        return wording.inseparable([link.name for link in fixed])
    if test.too_small and wording.groups_fix_class(test.result):
        return wording.inseparable_groups(test.result)
    allowing = wording.allowing(test.result)
    if (least := test.least_p_value * test.comparisons) > RULES_OUT_LUCK:
        units = "samples" if test.record.n_groups is None else counted(test.record.n_groups, "group")
        ways = counted(free.n_labellings or 0, "way")
        reason = (
            f"Its {units} can be labelled in only {ways}, so no p-value can be below {min(least, 1):.2g}{allowing}."
        )
        return Verdict("no", "too small", "The study is too small to show anything.", reason)
    if test.comparisons > RULES_OUT_LUCK * (1 + len(free)):
        reason = f"With {counted(len(free), 'shuffle')} no p-value can reach 0.05{allowing}."
        reason += f" Run at least {100 * test.comparisons:,}."
        return Verdict("unknown", "too few shuffles", "There were too few shuffles for a verdict.", reason)
    return None


def _is_luck(test: PermutationTest) -> bool:
    """Whether even free shuffles do as well."""
    return test.p_value_against(test.record.free) > RULES_OUT_LUCK


def _not_beating(test: PermutationTest) -> Verdict:
    p, tested, (rest, step) = _p_phrase(test), plurals(list(test.sizes)), _not_shuffled(test)
    untested = [size for size in sizes_found(test.held) if size not in test.sizes]
    if sure := [size for size in untested if size not in sizes_in_doubt(test.held)]:
        reason = f"The bound shows that. The {tested} do not ({p}).{rest}"
        return Verdict("yes", "beats chance", wording.beating(test.result, sure), reason, next_step=step)
    reason = "Shuffled labels often do as well, so these panels may be luck."
    if min([test.p_value, *test.p_values.values(), *test.best_p_values.values()]) <= RULES_OUT_LUCK:
        reason = "Taken alone, a p-value reaches 0.05, but among this many tests that happens too often by luck."
    if untested:
        return Verdict("unknown", "may be luck", f"The {tested} do not beat chance ({p}).", reason + rest, (), step)
    return Verdict("no", "may be luck", f"Nothing here beats chance ({p}).", reason)


def _not_shuffled(test: PermutationTest) -> tuple[str, str]:
    """A sentence on the sizes in doubt that were not tested, and the next step."""
    sizes = [size for size in sizes_in_doubt(test.held) if size not in test.sizes]
    return (f" The {plurals(sizes)} were not shuffled, which takes longer.", RUN_SHUFFLES) if sizes else ("", "")


def _p_phrase(test: PermutationTest) -> str:
    allowing = wording.allowing(test.result)
    if test.comparisons > 1:
        allowing = f", or {p_text(test.adjusted_p_value)}{allowing.removeprefix(',')}"
    return f"p = {p_text(test.p_value)}{allowing}"


def _survived(test: PermutationTest) -> list[str]:
    """What was done about the technical variables that go with the class of a finding."""
    if test.p_value > RULES_OUT_LUCK:
        return []
    shuffled = [link.name for link in test.links if link.technical and link.centred_p_value is None]
    notes = (
        [f"The class goes with {variables(shuffled)}, but shuffles that keep to that do worse too."] if shuffled else []
    )
    if any(link.centred_p_value is not None for link in test.links):
        notes.append(
            "The classes differ in their samples' overall level, and still differ once that is subtracted. Any one "
            "panel may owe much to the level, unless its weights sum to zero (--rank effect --ratio)."
        )
    return notes


def method(test: PermutationTest) -> str:
    """What the search was repeated on."""
    record = test.record
    if record.null == "uniform":
        return f"{counted(test.n_shuffles, 'draw')} of uniform random data (seed {record.seed})"
    kept = [] if record.n_groups is None else [f"the {counted(record.n_groups, 'group')}"]
    kept += [] if strata(test.result) is None else ["the cohorts"]
    kept += [] if (name := test.within or record.kept_variable) is None else [variables([name])]
    keeping = f" that keep to {joined(kept)}" if kept else ""
    if test.exact:
        return f"all {counted(test.n_shuffles, 'other labelling')}{keeping}"
    return f"{counted(test.n_shuffles, 'label shuffle')}{keeping} (seed {record.seed})"


def methods(test: PermutationTest) -> list[str]:
    """Sentences for a paper on how technical variables and other comparisons were allowed for."""
    sentences = []
    if test.record.kept_variable is not None:
        sentences.append("Free shuffles were not needed, since the bound showed that they seldom do as well.")
    if shuffled := [link.name for link in test.links if link.shuffles is not None]:
        sentences.append(
            f"The class went with {variables(shuffled)}, so for each such variable the labels were also shuffled "
            "within its levels, or within bands of neighbouring values, and the largest p-value was taken."
        )
    if any(link.centred_p_value is not None for link in test.links):
        sentences.append(
            "For the overall level, the p-value comes from shuffles of a scan of genes and pairs by effect size, "
            "after each sample's mean was subtracted."
        )
    if allowing := wording.allowing(test.result):
        sentences.append(f"The overall p-value was multiplied by {test.comparisons:,}{allowing} (Holm's method).")
    return sentences


def confounder_table(test: PermutationTest) -> pd.DataFrame:
    """`test.confounders` as text."""

    def shown(p: float | None) -> str:
        return "-" if p is None else p_text(max(p, 1e-300))

    rows = [
        {
            "kind": "technical" if link.technical else "other",
            "p of link with class": shown(link.p_class),
            "with best score": shown(link.p_score),
            "scan's p allowing for it": "fixes the class"
            if link.least_p_value and test.explains(link)
            else shown(test.p_value_within(link)),
        }
        for link in test.links
    ]
    return pd.DataFrame(rows, index=[link.name for link in test.links])


def table(test: PermutationTest) -> pd.DataFrame:
    """A row a size, as text."""
    rows = []
    for size in test.sizes:
        row, count = {}, test.counts[size]
        if count is not None:
            null = test.null_counts[size].to_numpy()
            median, high = np.quantile(null, [0.5, 0.95], method="higher") if len(null) else (count, count)
            row["found"] = f"{'at least ' if size in test.record.floors else ''}{count:,}"
            row["by chance: median"], row["95th centile"] = f"{median:,}", f"{high:,}"
            row["p of count"] = p_text(test.p_values[size])
        if len(test.held.rows):
            passing, listed = _passing(test, size)
            row["p of best"] = p_text(test.best_p_values[size]) if listed else "-"
            row["listed with p <= 0.05"] = f"{passing:,} of {listed:,}" if listed else "-"
        rows.append(row)
    return pd.DataFrame(rows, index=[f"{NOUNS[size]}s" for size in test.sizes])


def as_text(test: PermutationTest) -> str:
    tables = [figures.to_string() for figures in (table(test), confounder_table(test)) if figures.size]
    return "\n\n".join([*tables, test.verdict])


def as_html(test: PermutationTest) -> str:
    tables = [figures.to_html() for figures in (table(test), confounder_table(test)) if figures.size]
    return notebook_html("".join([test.conclusion._repr_html_(), *tables]))


def p_text(p: float) -> str:
    """Two digits, or more where that would hide on which side of 0.05 it lies."""
    return f"{p:.4g}" if abs(p - RULES_OUT_LUCK) < 0.0005 else f"{p:.2g}"


def _passing(test: PermutationTest, size: int) -> tuple[int, int]:
    p_values = test.panel_p_values[test.held.rows.size == size]
    return int((p_values <= RULES_OUT_LUCK).sum()), len(p_values)


def _what_stands_out(test: PermutationTest) -> str:
    parts = []
    for size in test.sizes:
        passing, listed = _passing(test, size)
        if passing:
            whole = "the" if listed == 1 else f"all {listed:,} listed"
            which = whole if passing == listed else "the best" if passing == 1 else f"the best {passing:,}"
            parts.append(f"{which} {NOUNS[size]}{'s' if passing > 1 else ''}")
    if parts:
        return f"Better than the best of their size in at least 95% of shuffles: {joined(parts)}."
    plenty = [size for size, p in test.p_values.items() if p <= RULES_OUT_LUCK]
    if not plenty:
        return ""
    alone = ", but no listed panel stands out by itself: any one of them may be luck" if len(test.held.rows) else ""
    return f"There are more {plurals(plenty)} than shuffled labels give{alone}."
