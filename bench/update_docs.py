"""Rewrite the docs' timing tables and figure from the raw files in bench/timings.

    python bench/update_docs.py

A table stands between `<!-- bench: NAME -->` and `<!-- /bench -->`, in the README or on a page of docs/.
"""

import re
from pathlib import Path

from doc_figure import draw
from doc_tables import regions
from raw_files import read_tables

BENCH = Path(__file__).resolve().parent
DOCS = BENCH.parent / "docs"
REGION = re.compile(r"(<!-- bench: ([\w-]+) -->\n).*?(<!-- /bench -->)", re.DOTALL)


def main() -> None:
    tables = read_tables(sorted((BENCH / "timings").glob("*.json")))
    made = regions(tables)
    pages = {page: page.read_text(encoding="utf-8") for page in [BENCH.parent / "README.md", *DOCS.rglob("*.md")]}
    marked = {found[2] for text in pages.values() for found in REGION.finditer(text)}
    for page, text in pages.items():
        rewritten = REGION.sub(
            lambda found: f"{found[1]}{made[found[2]]}\n{found[3]}" if found[2] in made else found[0], text
        )
        if rewritten != text:
            page.write_text(rewritten, encoding="utf-8")
    draw(tables, DOCS / "images" / "performance.png")
    if missing := marked - made.keys():
        raise SystemExit(f"bench/timings has no timings for: {', '.join(sorted(missing))}. Run those benchmarks too.")


if __name__ == "__main__":
    main()
