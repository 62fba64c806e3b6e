"""What a short run must not pay for."""

import sys

import pdl
from tests.support import MODELS, ROOT, run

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
    assert {"pyparsing", "inspect", "hashlib"}.isdisjoint(warm.stdout.split())
    assert "interp.natives.binding" in warm.stdout.split()
