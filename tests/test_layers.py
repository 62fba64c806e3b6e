"""Each folder imports only those below it. Imports inside functions and for types count too."""

import ast

import pytest

from tests.support import ROOT

# From the top down. "pdl" is the public modules, which lie loose in that package.
LAYERS = [
    "pdl",
    "pdl.cli",
    "pdl.tools",
    "pdl.running",
    "pdl.loading",
    "pdl.frontends",
    "pdl.compiler",
    "pdl.rules",
    "interp.dialects",
    "interp.passes",
    "interp.driver",
    "interp.vm",
    "interp.natives",
    "interp.symbolic",
    "interp.rewrite",
    "interp.bytecode",
    "interp.text",
    "interp.tables",
    "interp.syntax",
    "interp.ir",
    "interp.support",
    "interp",
]


def layer_of(module):
    folder = ".".join(module.split(".")[:2])
    return folder if folder in LAYERS else module.partition(".")[0]


def imports_in(source):
    """The full name of everything that the source imports, wherever it does so."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def upward_imports(layer, source):
    above = LAYERS[: LAYERS.index(layer)]
    return [name for name in imports_in(source) if layer_of(name) in above]


def sources_of(layer):
    pattern = "**/*.py" if "." in layer else "*.py"
    paths = sorted(ROOT.joinpath(*layer.split(".")).glob(pattern))
    assert paths, f"{layer} has no files"
    return {path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in paths}


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_a_layer_imports_only_those_below_it(layer):
    found = {path: upward_imports(layer, source) for path, source in sources_of(layer).items()}
    assert {path: names for path, names in found.items() if names} == {}


def test_every_folder_is_a_layer():
    packages = [*ROOT.glob("pdl/*/__init__.py"), *ROOT.glob("interp/*/__init__.py")]
    folders = {f"{path.parts[-3]}.{path.parts[-2]}" for path in packages}
    assert folders == {layer for layer in LAYERS if "." in layer}


def test_an_import_counts_wherever_it_stands():
    source = "if TYPE_CHECKING:\n  from interp import vm\ndef f():\n  import pdl.api, interp.ir\n"
    assert upward_imports("interp.text", source) == ["interp.vm", "pdl.api"]


@pytest.mark.parametrize("layer", [layer for layer in LAYERS if layer.startswith("interp")])
def test_the_runtime_does_without_the_libraries_of_the_compiler(layer):
    names = [name for source in sources_of(layer).values() for name in imports_in(source)]
    assert [name for name in names if layer_of(name) in ("pyparsing", "attrs", "attr")] == []
