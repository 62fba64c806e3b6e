"""The project as a whole: the import rule, and an installed copy."""

import ast
import os
import sys

from tests.support import MODELS, ROOT, run


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (node.module or "").partition(".")[0]


def test_interp_imports_neither_the_compiler_nor_its_libraries():
    imports = {
        (path, name) for path in ROOT.glob("interp/**/*.py") for name in imported_packages(path)
    }
    assert any(name == "interp" for _, name in imports)
    assert [one for one in imports if one[1] in ("pdl", "pyparsing", "attrs", "attr")] == []


def test_a_wheel_does_the_job_outside_the_checkout(tmp_path):
    built = run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    assert built.returncode == 0, built.stderr
    site = tmp_path / "site"
    (wheel,) = tmp_path.glob("pdl_rewrite-*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    outside = {"cwd": tmp_path, "PYTHONPATH": str(site)}
    folder = run(
        sys.executable, "-c", "import pdl.frontends.library as l; print(l.folder())", **outside
    )
    assert folder.stdout.strip() == os.fspath(site / "pdl" / "patterns")
    flags = "rewrite", "-r", "stablehlo", "--dce", "--diff", MODELS / "sloppy.mlir"
    result = run(sys.executable, site / "bin" / "pdl", *flags, **outside)
    assert "\n-    %18 = stablehlo.negate %17" in result.stdout, result.stderr
