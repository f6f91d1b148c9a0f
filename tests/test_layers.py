"""Imports point one way, from the command line down to the formats."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "distbli"
# From the bottom up. Each package may import only those before it.
LAYERS = [
    *(
        "core",
        "formats",
        "search",
        "text",
        "terminology",
        "align",
        "evaluation",
        "rank",
        "lexicon",
        "store",
    ),
    *("execution", "pipeline", "report", "config", "lookup", "glossary", "export", "api", "cli"),
]
PURE = {"search", "text", "terminology", "align", "evaluation", "rank", "lexicon"}
ONLY_IN = {
    "ray": "execution",
    "hydra": "config",
    "omegaconf": "config",
    "faiss": "search",
    "unittest": None,
}
INPUT_AND_OUTPUT = {"pyarrow", "pathlib", "os", "io", "rich", "logging", "matplotlib"}


def nodes(layer):
    files = sorted((PACKAGE / layer).rglob("*.py"))
    assert files
    return [(f, node) for f in files for node in ast.walk(ast.parse(f.read_text("utf-8")))]


def imports(layer):
    for file, node in nodes(layer):
        if isinstance(node, ast.Import):
            yield from ((file, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from ((file, [*node.module.split("."), alias.name]) for alias in node.names)


def own_imports(layer):
    return {
        (file.name, ".".join(name[1:3])) for file, name in imports(layer) if name[0] == "distbli"
    }


def test_every_package_has_its_place():
    assert {file.parent.name for file in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below(layer):
    allowed = set(LAYERS[: LAYERS.index(layer) + 1]) - ({"formats"} if layer in PURE else set())
    assert [one for one in own_imports(layer) if one[1].split(".")[0] not in allowed] == []


def test_execution_knows_no_language():
    used = {
        name for _, name in own_imports("execution") if not name.startswith(("execution", "store"))
    }
    for_threads = "search.neighbours"
    assert used == {"core.errors", "core.messages", "core.once", for_threads}


@pytest.mark.parametrize("layer", LAYERS)
def test_some_libraries_have_one_importer(layer):
    assert [f.name for f, name in imports(layer) if ONLY_IN.get(name[0], layer) != layer] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_public_functions_and_classes_have_docstrings(layer):
    kinds = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
    public = [(f, n) for f, n in nodes(layer) if isinstance(n, ast.Module)]
    public = [(f, n) for f, module in public for n in module.body if isinstance(n, kinds)]
    bare = [(f.name, n.name) for f, n in public if n.name[0] != "_" and not ast.get_docstring(n)]
    assert bare == []


@pytest.mark.parametrize("layer", sorted(PURE))
def test_pure_layers_neither_read_nor_print(layer):
    assert [file.name for file, name in imports(layer) if name[0] in INPUT_AND_OUTPUT] == []
    calls = [(f, getattr(n.func, "id", "")) for f, n in nodes(layer) if isinstance(n, ast.Call)]
    assert [file.name for file, name in calls if name in ("open", "print")] == []


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from distbli.cli.main import _parsers; _parsers();"
        "print(*sorted({'numpy', 'ray', 'hydra', 'pyarrow', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
