"""Imports point one way, from the command line down to the formats."""

import ast
import re
import subprocess
import sys
from functools import cache
from graphlib import CycleError, TopologicalSorter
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
TRUTH_NAME = re.compile(r"_?(is|has)_\w+|bool|any|all|isinstance|startswith|endswith")


@cache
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
    used = own_imports(layer)
    assert [(file, name) for file, name in used if name.split(".")[0] not in allowed] == []


def modules_imported(node, known):
    """Those of the `known` modules that the code imports when it runs, in its functions too."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return set().union(*(modules_imported(child, known) for child in node.orelse))
    if isinstance(node, ast.Import):
        return {alias.name for alias in node.names} & known
    if isinstance(node, ast.ImportFrom):
        whole = {f"{node.module}.{alias.name}" for alias in node.names}
        return {name if name in known else node.module for name in whole} & known
    return set().union(*(modules_imported(child, known) for child in ast.iter_child_nodes(node)))


def import_circle(sources):
    """The modules of one circle of imports among the `sources`, which are by name; or none."""
    known = set(sources)
    graph = {name: modules_imported(ast.parse(text), known) for name, text in sources.items()}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def module_name(file):
    parts = file.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


@pytest.mark.parametrize("layer", LAYERS)
def test_no_modules_import_each_other_in_a_circle(layer):
    files = (PACKAGE / layer).rglob("*.py")
    assert import_circle({module_name(file): file.read_text("utf-8") for file in files}) == set()


@pytest.mark.parametrize(
    ("way_back", "circle"),
    [
        ("from p.a import name", {"p.a", "p.b"}),
        ("def later():\n    from p import a", {"p.a", "p.b"}),
        ("if TYPE_CHECKING:\n    from p.a import Name", set()),
    ],
)
def test_a_circle_is_found_inside_a_function_too(way_back, circle):
    assert import_circle({"p.a": "import p.b", "p.b": way_back}) == circle


def test_execution_knows_no_language():
    used = {
        name for _, name in own_imports("execution") if not name.startswith(("execution", "store"))
    }
    for_threads = "search.neighbours"
    assert used == {"core.errors", "core.lazy", "core.messages", "core.once", for_threads}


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


@pytest.mark.parametrize("layer", sorted(PURE))
def test_pure_layers_never_await(layer):
    # Python allows `await` only inside an `async def`.
    assert [f.name for f, node in nodes(layer) if isinstance(node, ast.AsyncFunctionDef)] == []
    assert [file.name for file, name in imports(layer) if name[0] == "asyncio"] == []


def is_text_or_list(node):
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    return is_text or isinstance(node, ast.JoinedStr | ast.List | ast.ListComp | ast.Tuple)


def is_truth_value(node):
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    name = ast.unparse(node.func if isinstance(node, ast.Call) else node).rpartition(".")[2]
    return isinstance(node, ast.Compare) or bool(TRUTH_NAME.fullmatch(name))


def multiplies_by_a_truth_value(node):
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return False
    sides = node.left, node.right
    return any(map(is_text_or_list, sides)) and any(map(is_truth_value, sides))


@pytest.mark.parametrize("layer", LAYERS)
def test_no_text_or_list_is_multiplied_by_a_truth_value(layer):
    found = [(f.name, node.lineno) for f, node in nodes(layer) if multiplies_by_a_truth_value(node)]
    assert found == []


def test_such_a_product_is_told_from_a_repetition():
    tricks = '"s" * (n > 1)', "(not n) * [a]", 'f"{a}" * self.is_on', '[a] * b.endswith("c")'
    plain = '[""] * (width - len(cells))', "(a == b) * weights"
    products = {text: ast.parse(text, mode="eval").body for text in (*tricks, *plain)}
    assert tuple(text for text in products if multiplies_by_a_truth_value(products[text])) == tricks


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from distbli.cli.main import _parsers; _parsers();"
        "print(*sorted({'numpy', 'ray', 'hydra', 'pyarrow', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
