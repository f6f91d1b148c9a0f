"""Imports point one way, from the command line down to the formats."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "distbli"
PURE = {"align", "evaluation", "text", "lexicon"}
BELOW = {
    "report": {"store", "evaluation"},
    "config": set(),
    "engine": {"store", "formats", *PURE},
    "store": {"formats"},
    **dict.fromkeys(sorted(PURE), PURE),
    "formats": set(),
    "core": set(),
    "pipeline": set(),
}
ONLY_IN = {"ray": "engine", "hydra": "config", "omegaconf": "config"}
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


def test_every_package_has_its_place():
    assert {file.parent.name for file in PACKAGE.glob("*/__init__.py")} == {*BELOW, "cli", "api"}


@pytest.mark.parametrize("layer", BELOW)
def test_a_layer_imports_only_those_below(layer):
    allowed = BELOW[layer] | {layer, "core"}
    own = [(file.name, name[1]) for file, name in imports(layer) if name[0] == "distbli"]
    assert [found for found in own if found[1] not in allowed] == []


@pytest.mark.parametrize("layer", [*BELOW, "cli", "api"])
def test_ray_and_hydra_have_one_importer_each(layer):
    assert [f.name for f, name in imports(layer) if ONLY_IN.get(name[0], layer) != layer] == []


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
