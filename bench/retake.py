"""Retake some groups of benchmarks, and rewrite their tables in the docs.

    python bench/retake.py scans features
    python bench/retake.py sets -- --sets=FOLDER

A group is a file bench/test_GROUP.py, and its timings go to bench/timings/GROUP.json. What follows `--` is for pytest.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import update_docs

BENCH = Path(__file__).resolve().parent
Run = dict[str, Any]


def measure(group: str, options: list[str]) -> Run | None:
    with tempfile.TemporaryDirectory() as folder:
        raw = Path(folder, "raw.json")
        command = [sys.executable, "-m", "pytest", "-q", BENCH / f"test_{group}.py", f"--benchmark-json={raw}"]
        has_passed = subprocess.run([*command, "--benchmark-quiet", *options]).returncode == 0
        return json.loads(raw.read_text()) if has_passed and raw.stat().st_size else None


def columns(run: Run) -> dict[str, set[Any]]:
    found: dict[str, set[Any]] = {}
    for each in run["benchmarks"]:
        found.setdefault(each["table"], set()).add(each["column"])
    return found


def without(run: Run, tables: set[str]) -> Run:
    return run | {"benchmarks": [each for each in run["benchmarks"] if each["table"] not in tables]}


def keep(group: str, new: Run) -> None:
    """The new tables replace the stored ones, except any that has lost a column, as when a peer is not installed."""
    stored = {path: json.loads(path.read_text()) for path in (BENCH / "timings").glob("*.json")}
    fresh = columns(new)
    poorer = {name for run in stored.values() for name, own in columns(run).items() if own - fresh.get(name, own)}
    for name in sorted(poorer):
        print(f"The table {name} stays as it was, because this run lacks one of its columns.")
    runs = {path: without(run, fresh.keys() - poorer) for path, run in stored.items()}
    target = BENCH / "timings" / f"{group}.json"
    if target in runs and (others := columns(runs[target])):  # tables of this group that were not retaken
        runs[target.with_stem("-".join([group, *others]))] = runs[target]
    runs[target] = without(new, poorer)
    for path, run in runs.items():
        if not run["benchmarks"]:
            path.unlink(missing_ok=True)
        elif run != stored.get(path):
            path.write_text(json.dumps(run, indent=4) + "\n")


def main(words: list[str]) -> None:
    cut = words.index("--") if "--" in words else len(words)
    groups, known = words[:cut], sorted(path.stem.removeprefix("test_") for path in BENCH.glob("test_*.py"))
    if not groups or set(groups) - set(known):
        raise SystemExit(f"{__doc__}\nThe groups are: {', '.join(known)}.")
    failed = []
    for group in groups:
        if (run := measure(group, words[cut + 1 :])) is None:
            failed.append(group)
        else:
            keep(group, run)
    if failed:
        print(f"These groups failed or timed nothing, and keep their tables: {', '.join(failed)}.")
    update_docs.main()
    sys.exit(bool(failed))


if __name__ == "__main__":
    main(sys.argv[1:])
