"""The output folder of `fewgenes scan` and `merge`, and what they print and write once there is a result."""

import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import typer

from fewgenes.cli.chance import Shuffling
from fewgenes.cli.next_commands import imperfect_scans
from fewgenes.common.signals import Terminated
from fewgenes.execution.running import ScanInterrupted
from fewgenes.results.class_scans import ClassScans
from fewgenes.results.doubts import doubts_labels
from fewgenes.results.files.names import COMPANIONS, FILES
from fewgenes.results.imperfect import TITLE, BestByEffect
from fewgenes.results.result import ScanResult
from fewgenes.results.text import as_text, headline, table_text
from fewgenes.results.verdict import of_result
from fewgenes.storage.folder import Folder
from fewgenes.storage.tsv import write_table
from fewgenes.storage.writing import Output, write_outputs

SHOWN = 3  # panels of each size
_MOST_NAMED = 5
_EVALUATE = "Next, `fewgenes evaluate` with the same files estimates how well such a panel does on new samples."


@contextmanager
def output_folder(out: Path | None, force: bool) -> Iterator[Folder | None]:
    """Hold `--out`, and refuse one that is taken before any work is done."""
    if out is None:
        yield None
        return
    with Folder(out, force=force) as folder:
        folder.check_free([*FILES, *COMPANIONS])
        yield folder


@dataclass(frozen=True)
class ScanOutput:
    out: Folder | None
    shuffling: Shuffling | None = None
    client: Any = None
    arguments: list[str] | None = None  # of the user's command
    resumable_in: Folder | None = None

    def finished(self, result: Any, kept_in: Folder | None = None) -> None:
        """`kept_in` is the folder in which the scan left its result, if any."""
        if self.out is not None and kept_in is not self.out:
            self.out.checkpoint.mkdir(exist_ok=True)  # until the report is written, the same command may start again
            result.save(self.out)
        self._show(result, self.out)
        for folder in (kept_in, self.out):
            if folder is not None:
                folder.finish()

    def stopped(self, stop: KeyboardInterrupt, kept_in: Folder | None) -> NoReturn:
        """After Ctrl-C or SIGTERM, during the scan or while its result was written or tested."""
        message = "Stopped."
        if isinstance(stop, ScanInterrupted):
            self._show(stop.result, self.out if kept_in is self.out else None)
            message = f"Stopped at {min(stop.result.coverage, 0.999):.1%}."
        if kept_in is None:
            message += " Nothing was saved; with --out DIR, a stopped scan can be resumed."
        elif kept_in.checkpoint.is_dir():
            message += f" Progress is saved in {kept_in.path}; the same command resumes it."
        print(f"\n{message}", file=sys.stderr)
        raise typer.Exit(128 + (signal.SIGTERM if isinstance(stop.__cause__ or stop, Terminated) else signal.SIGINT))

    def conclude(self, result: ScanResult, out: Path | None, *, is_alone: bool = True) -> None:
        """Give a printed result's verdict, and write its report into `out`, where it has been saved."""
        sys.stdout.flush()  # neither a long test nor Ctrl-C may keep the panels from the user
        try:
            if self.shuffling is not None and is_alone and not result.partial:
                self.shuffling.test(result, self.client, self.resumable_in)
            self._print_verdict(result, is_alone)
        finally:
            if out is not None:
                from fewgenes.results.files.saving import add_analyses

                add_analyses(result, out)
                report = result.report(out, force=self._force)
                if is_alone:
                    print(f"\nThe report is {report}", file=sys.stderr)

    def _print_verdict(self, result: ScanResult, is_alone: bool) -> None:
        verdict = of_result(result)
        print(f"\n{replace(verdict, next_step='')}")
        # What the panels have in common means something only if they are a finding.
        if verdict.answer == "yes" and (patterns := _patterns(result)):
            print("", *patterns, sep="\n")
        if self.shuffling is not None and result.needs_more_errors:
            by_effect = self.shuffling.best_by_effect(result)
            if by_effect is not None and len(by_effect.rows):
                best = BestByEffect.of(by_effect)
                result.analyses = result.analyses | {best.name: best}
                print(f"\n{TITLE}:\n{table_text(best.summary(result), index=False)}")
        if is_alone:
            step = (
                self._imperfect_scans([result]) or verdict.next_step or (_EVALUATE if verdict.answer == "yes" else "")
            )
            print(f"\n{step}\n" if step else "", end="")
        sys.stdout.flush()

    @property
    def _force(self) -> bool:
        return self.out is not None and self.out.force

    def _show(self, result: Any, folder: Folder | None) -> None:
        out = None if folder is None else folder.path
        if isinstance(result, ScanResult):
            self._show_one(result, out)
            return
        if not result.partial:  # whoever stops a scan wants no wait for a dozen reports
            self._test_all(result)
            for name, each in zip(result.folders(), result.values(), strict=True):
                self._show_one(each, None if out is None else out / name, is_alone=False)
                print(f"\n{'-' * 80}\n")
        print(result)
        if step := self._imperfect_scans(result.values()):
            print(f"\n{step}")
        if out is not None and not result.partial:
            from fewgenes.report.web.index import write_index
            from fewgenes.results.files.classes import write_summary

            write_summary(result, out)  # now with the verdicts of the shuffles
            print(f"\nThe report is {write_index(result, out, force=self._force)}", file=sys.stderr)

    def _test_all(self, scans: ClassScans) -> None:
        """Each verdict depends on the others, so all the shuffles come before any is printed."""
        try:
            for each in scans.values():
                best = each.abridged()
                if self.shuffling is not None:
                    self.shuffling.test(best, self.client, self.resumable_in)
                each.analyses = best.analyses
        except KeyboardInterrupt:
            print(scans)
            raise
        scans.settle_verdicts()

    def _show_one(self, result: ScanResult, out: Path | None, *, is_alone: bool = True) -> None:
        if result.shard is not None and result.shard.finished and result.partial:
            print(headline(result))
            print(f"Shard {result.shard.index}/{result.shard.of} has finished. Join all with `fewgenes merge`.")
            return
        best = result.abridged()
        print(as_text(best, SHOWN, with_verdict=False))
        if out is not None and not result.partial:
            tables = {"recurring_genes": best.recurring_genes()}
            if best.options.allows_errors:
                tables["suspects"] = best.suspects()
            files = {f"{name}.tsv": partial(write_table, table) for name, table in tables.items()}
            write_outputs([Output(out / name, write, COMPANIONS[name]) for name, write in files.items()], self._force)
        if best.abridges:
            where = "" if out is None else f"All {len(result.source):,} panels are in {out / 'panels.parquet'}. "
            print(
                f"{where}The text, tables and report cover the best {max(best.listed.values()):,} of each size.",
                file=sys.stderr,
            )
        self.conclude(best, out, is_alone=is_alone)

    def _imperfect_scans(self, results: Iterable[ScanResult]) -> str:
        """Where a whole scan found nothing, the commands that find the best imperfect panels."""
        if self.arguments and self.shuffling and any(result.needs_more_errors for result in results):
            return imperfect_scans(self.arguments, self.shuffling.data)
        return ""


def _patterns(result: ScanResult) -> list[str]:
    """The genes that recur in the listed panels, and the samples that most of them miss."""
    if len(result.rows) < 2:
        return []
    names = dict(zip(result.data.X.columns, result.gene_names, strict=True))
    genes = result.recurring_genes().loc[lambda table: table["panels"] > 1].head(_MOST_NAMED)
    n_named = _MOST_NAMED if doubts_labels(result) else 0
    samples = result.suspects().loc[lambda table: table["share"] > 0.5].head(n_named)
    parts = {
        "Genes that recur in the listed panels": zip(genes["gene"].map(names), genes["share"], strict=True),
        "Suspect samples, which most listed panels miss": zip(samples["sample"], samples["share"], strict=True),
    }
    shown = {title: ", ".join(f"{name} ({share:.1%})" for name, share in pairs) for title, pairs in parts.items()}
    return [f"{title}: {text}." for title, text in shown.items() if text]
