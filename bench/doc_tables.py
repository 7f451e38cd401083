"""The Markdown of each marked region of the docs."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from raw_files import Tables

Cell = Callable[[Any], str]
INSTRUCTION_SETS = {"baseline": "Baseline", "avx2": "AVX2", "avx512": "AVX-512"}
SEARCH = ["Search", "Samples by genes"]
LP_SOLVERS = ["HiGHS", "lp_solve"]
_UNITS = [(86_400, "days"), (3600, "h"), (60, "min"), (1, "s")]


def rounded(number: float) -> str:
    """Two significant digits, which is what a rerun repeats."""
    short = float(f"{number:.2g}")
    return f"{short:,.0f}" if short >= 10 else f"{short:#.2g}"


def duration(seconds: float) -> str:
    for unit, name in _UNITS:
        if seconds >= (2 * unit if unit > 1 else 0.0995):
            return f"{rounded(seconds / unit)} {name}"
    return f"{rounded(seconds * 1000)} ms"


def power(number: float) -> str:
    return f"{number:.1e}".replace("e+0", "e").replace("e+", "e")


def memory(record: Any) -> str:
    return "" if pd.isna(record.megabytes) else f"{record.megabytes:,.0f} MB"


def time(record: Any) -> str:
    return duration(record.seconds)


def markdown(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, ["---"] * len(headings), *rows])


def pivot(
    table: pd.DataFrame, headings: Sequence[str], cell: Cell = time, last: dict[str, Callable[..., str]] | None = None
) -> str:
    """A line for each row and a cell for each column. Each of `last` makes one more cell from a line's records."""
    columns, last, lines = list(table["column"].unique()), last or {}, []
    for row, group in table.groupby("row", sort=False):
        records = {record.column: record for record in group.itertuples()}
        cells = [cell(records[column]) if column in records else "" for column in columns]
        lines.append([*row, *cells, *(make(records) for make in last.values())])
    return markdown([*headings, *map(str, columns), *last], lines)


def against(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Adds `ratio`: each time over that in `column` of the same row."""
    reference = table[table["column"] == column]
    by_row = dict(zip(reference["row"], reference["seconds"], strict=True))
    return table.assign(ratio=table["seconds"] / [by_row[row] for row in table["row"]])


def time_and_ratio(record: Any) -> str:
    return time(record) if record.ratio == 1 else f"{time(record)} ({rounded(record.ratio)} x)"


def whole_times(peers: pd.DataFrame) -> pd.DataFrame:
    """Extrapolates from the panels done to all."""
    return peers.assign(seconds=peers["seconds"] * peers["panels"] / peers["done"])


def machine(table: pd.DataFrame) -> str:
    facts = table.attrs
    widest = INSTRUCTION_SETS[facts["instruction_set"]]
    return f"{facts['cpu']} with {widest}, {facts['cores']} usable cores and {facts['gigabytes']} GB, {facts['system']}"


def hardware(tables: Tables) -> str:
    """A line for each machine, with the tables that were measured on it."""
    names: dict[str, list[str]] = {}
    for name, table in tables.items():
        names.setdefault(machine(table), []).append(name)
    versions = {name: version for table in tables.values() for name, version in table.attrs["versions"].items()}
    software = ", ".join(f"{name} {version}" for name, version in versions.items())
    lines = [f"- {each}: the tables of {', '.join(own)}." for each, own in names.items()]
    return "\n".join([*lines, f"- Software: Python {tables['scans'].attrs['python']}, {software}."])


def readme(tables: Tables) -> str:
    """The first scan of each size in the headline table, and the least lead over each kind of peer."""
    first = tables["headline"].groupby(tables["headline"]["row"].str[0]).head(1)
    pairs, triples, _ = (
        f"all {power(scan.panels)} {scan.row[0].lower()} of {scan.genes:,.0f} genes take {time(scan)}"
        for scan in first.itertuples()
    )
    least = against(whole_times(tables["peers"]), "fewgenes").groupby("column")["ratio"].min()
    return textwrap.fill(
        f"On one core and {first['samples'].iloc[0]:.0f} generated samples, {triples}, and {pairs}. On the sets we "
        f"compared, one linear program a panel would take at least {rounded(least.filter(LP_SOLVERS).min())} times "
        f"as long, and MDFS, an exhaustive search for another statistic, at least {rounded(least['MDFS'])} times.",
        width=120,
    )


def rates(table: pd.DataFrame) -> str:
    rows = [
        [*each.row, power(each.panels), time(each), power(each.panels / each.seconds), memory(each)]
        for each in table.itertuples()
    ]
    return markdown([*SEARCH, "Panels", "Time", "Panels a second", "Peak memory"], rows)


def errors(table: pd.DataFrame) -> str:
    rows = [[*each.row, str(each.errors), time(each), memory(each)] for each in table.itertuples()]
    return markdown([*SEARCH, "`max_errors`", "Time", "Peak memory"], rows)


def peers(table: pd.DataFrame) -> str:
    def cell(record: Any) -> str:
        return time_and_ratio(record) + (" †" if record.done < record.panels else "")

    return pivot(against(whole_times(table), "fewgenes"), SEARCH, cell)


def threads(table: pd.DataFrame) -> str:
    named = against(table.assign(column=table["column"].map(lambda n: f"{n} thread{'s' * (n > 1)}")), "1 thread")
    speed_ups = named.assign(ratio=1 / named["ratio"])
    return f"Machine: {machine(table)}.\n\n{pivot(speed_ups, SEARCH, time_and_ratio)}"


def kernels(table: pd.DataFrame) -> str:
    table = against(table, table.attrs["instruction_set"])
    return pivot(table.assign(column=table["column"].map(INSTRUCTION_SETS)), SEARCH, time_and_ratio)


def start(table: pd.DataFrame) -> str:
    ratio = {"Ratio": lambda records: f"{records['fewgenes'].ratio:.2f}"}
    return pivot(against(table, "Reference"), ["Command"], last=ratio)


def parts(table: pd.DataFrame) -> str:
    rows = [
        [*each.row, each.column, time_and_ratio(each), "" if pd.isna(error) else f"{error:.2f}"]
        for each in against(table, "fewgenes").itertuples()
        for error in [each.quantisation_error]
    ]
    return markdown(["Work", "Package", "Time", "Quantisation error"], rows)


def quadruples(table: pd.DataFrame) -> str:
    (scan,) = table.itertuples()
    rows = [
        [
            str(size),
            f"{each['panels']:,}",
            f"{each['found']:,}",
            f"{each['bound']:.2g}",
            f"{each['margin']:.3g}" if each["found"] else "",
            ", ".join(map(str, each["columns"])),
        ]
        for size, each in enumerate(scan.sizes, 1)
    ]
    headings = ["Genes", "Panels", "Separate", "By luck, at most", "Widest margin", "Its columns, from 0"]
    return f"The scan of `{scan.row[0]}`, {scan.row[1]}, took {time(scan)} on one thread.\n\n{markdown(headings, rows)}"


def time_left(table: pd.DataFrame) -> str:
    rows = [
        [*each.row, time(each), f"{each.first:.0%}", f"{each.lowest:.2f} to {each.highest:.2f}"]
        for each in table.itertuples()
    ]
    return markdown([*SEARCH, "Time", "First shown after", "Shown over true"], rows)


def tasks(table: pd.DataFrame) -> str:
    return pivot(table, ["Task"], last={"The large command's peak": peak_of("Large, command")})


def peak_of(column: str) -> Callable[..., str]:
    return lambda records: memory(records[column]) if column in records else ""


TABLES: dict[str, Callable[[pd.DataFrame], str]] = {
    "headline": rates,
    "peers": peers,
    "genes": rates,
    "samples": rates,
    "errors": errors,
    "threads": threads,
    "kernels": kernels,
    "start": start,
    "scans": lambda table: pivot(table, SEARCH, last={"The command's peak": peak_of("Command")}),
    "features": tasks,
    "inputs": tasks,
    "time-left": time_left,
    "sets": lambda table: pivot(table, ["Set", "Samples by genes"]),
    "quadruples": quadruples,
    "reading": lambda table: pivot(table, ["Genes by samples"], last={"Peak memory": peak_of("`fg.read`")}),
    "scale": lambda table: pivot(table, ["Data", "Search"], last={"Peak memory": peak_of("Time")}),
    "shuffles": lambda table: pivot(table, [*SEARCH, "Shuffles"]),
    "report": lambda table: pivot(table, ["Result"]),
    "design": lambda table: pivot(table, ["Study"]),
    "parts": parts,
    "effect": lambda table: pivot(table, SEARCH, last={"The command's peak": peak_of("Command")}),
    "effect-peers": lambda table: pivot(table, SEARCH),
}


def regions(tables: Tables) -> dict[str, str]:
    made = {name: TABLES[name](table) for name, table in tables.items()}
    return made | ({"hardware": hardware(tables), "readme": readme(tables)} if "scans" in tables else {})
