"""What a short run must not pay for."""

import sys

import pdl
from tests.support import MODELS, ROOT, run

NOT_FOR_A_SHORT_RUN = (
    "attr", "dataclasses", "inspect", "pyparsing", "rich", "subprocess",
    "interp.dialects.stablehlo", "interp.ir.dense", "interp.natives", "interp.symbolic",
    "interp.passes.cse", "interp.passes.dce", "interp.passes.dedup", "interp.passes.inline",
    "interp.rewrite.conversion", "interp.rewrite.functions", "interp.rewrite.regions",
    "interp.text.functions", "interp.text.lines", "interp.text.outside", "interp.text.phrases",
    "interp.vm.fused", "interp.vm.partial", "interp.vm.specialise", "interp.vm.users",
    "pdl.compiler", "pdl.frontends.", "pdl.loading.cache", "pdl.rules", "pdl.tools",
)  # fmt: skip

LIST_COMPILED_ANNOTATIONS = """
import gc, typing
from pdl.cli import main
main(["rewrite", "-r", "rules.pdlc"])
print([one.__forward_arg__ for one in gc.get_objects() if isinstance(one, typing.ForwardRef)])
"""


def test_no_field_of_a_named_tuple_is_annotated_with_a_string(tmp_path):
    """`NamedTuple` and `TypedDict` compile each such string, which adds up to milliseconds.

    If this fails, drop `from __future__ import annotations` from the file with the listed fields.
    """
    pdl.parse_rules("Pattern => erase op<toy.a>;").save(tmp_path / "rules.pdlc")
    command = sys.executable, "-c", LIST_COMPILED_ANNOTATIONS
    result = run(*command, stdin='"toy.a"() : () -> ()\n', cwd=tmp_path, PYTHONPATH=str(ROOT))
    assert (result.stdout.strip(), result.stderr) == ("[]", "")


def test_a_cached_library_runs_without_the_slow_modules(tmp_path):
    script = "import sys; from pdl.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    arguments = "rewrite", "-r", "stablehlo", MODELS / "mlp.mlir", "-o", tmp_path / "out.mlir"
    environment = {"PYTHONPATH": str(ROOT), "PDL_CACHE_DIR": str(tmp_path / "cache")}
    cold, warm = (run(sys.executable, "-c", script, *arguments, **environment) for _ in range(2))
    assert "pyparsing" in cold.stdout.split()
    assert {"pyparsing", "inspect", "hashlib", "interp.vm.fused"}.isdisjoint(warm.stdout.split())
    seldom_used = {"interp.natives.std.conversion", "interp.dialects.stablehlo.natives.layers"}
    assert seldom_used.isdisjoint(warm.stdout.split())
    assert "interp.natives.binding" in warm.stdout.split()


def test_a_short_run_imports_no_fast_path_and_no_feature_that_it_does_not_use(tmp_path):
    pdl.parse_rules("Pattern => erase op<toy.a>;").save(tmp_path / "rules.pdlc")
    script = (
        "import os, sys; from pdl.cli import run; os._exit = lambda _: print(*sys.modules); run()"
    )
    command = sys.executable, "-c", script, "rewrite", "-r", "rules.pdlc"
    result = run(*command, stdin='"toy.a"() : () -> ()\n', cwd=tmp_path, PYTHONPATH=str(ROOT))
    imported = result.stdout.split()
    assert "interp.text.keep" in imported
    assert [name for name in imported if name.startswith(NOT_FOR_A_SHORT_RUN)] == []
