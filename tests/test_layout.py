"""The package's layers, and what each way in imports."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import fewgenes as fg

PACKAGE = Path(fg.__file__).parent
LAYERS = ["data", "search", "models", "validation", "report", "cli"]


def imports(node, lazy=False):
    """The parts of the package that are named in imports, and whether each import waits for a call."""
    if isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
    if isinstance(node, ast.Import | ast.ImportFrom):
        names = [f"{node.module}.{alias.name}" if hasattr(node, "module") else alias.name for alias in node.names]
        yield from ((name.split(".")[1], lazy) for name in names if name.startswith("fewgenes."))
    if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, lazy or isinstance(node, ast.FunctionDef))


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_a_layer_imports_only_from_those_above(layer):
    below = LAYERS[LAYERS.index(layer) + 1 :]
    for path in (PACKAGE / layer).rglob("*.py"):
        for part, lazy in imports(ast.parse(path.read_text("utf-8"))):
            assert part not in below or (lazy and part != "cli"), f"{path} imports {part}"
            assert part != "_core" or layer == "search", f"{path} imports the core"


def loaded_by(code, folder):
    script = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}"
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("arguments", [["--help"], ["scan", "--help"], ["--version"]], ids=" ".join)
def test_help_loads_no_numerical_library(arguments, tmp_path):
    loaded = loaded_by(f"from fewgenes.cli import main; main({arguments})", tmp_path)
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas"}


@pytest.mark.parametrize(
    "code",
    [
        "import fewgenes as fg; print(fg.scan(fg.datasets.leukemia()))",
        "from fewgenes.cli import main; main(['scan', 'study.csv', '--label-column', 'class'])",
    ],
    ids=["python", "shell"],
)
def test_a_plain_scan_loads_only_what_it_needs(code, tmp_path):
    data = fg.datasets.leukemia()
    data.X.iloc[:, :300].join(data.y.rename("class")).to_csv(tmp_path / "study.csv")
    loaded = loaded_by(code, tmp_path)
    assert "fewgenes._core" in loaded
    assert not loaded & {"sklearn", "scipy", "dask", "distributed", "matplotlib", "plotly", "highspy"}


def test_every_top_level_name_loads():
    assert all(getattr(fg, name) for name in fg.__all__)
