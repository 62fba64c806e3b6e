"""Findings about the ops that a rule builds."""

import pytest

import pdl
from tests.support import ROOT

DOT = "op<stablehlo.dot_general>"
MATCH = f"let root = {DOT}(x: Value, x) {{dot_dimension_numbers = d: Attr}} -> (t: Type);"
REBUILT = f"{DOT}(x, op<t.b> -> (t).0) {{dot_dimension_numbers = d}} -> (t)"
LACKS = "".join(
    f'not HasAttr(root, attr<"\\"{name}\\"">);'
    for name in ("algorithm", "block_scaling_config", "sparsity_config")
)


def findings(match, steps):
    text = f"""#include "std.pdll" #include "build.pdll" Rewrite Finish(op: Op);
      Pattern P {{ {match} rewrite root with {{
        {steps} }}; }}"""
    found = pdl.lint(pdl.parse_rules(text))
    return [one for one in found if one.code in ("missing-region", "dropped-attribute")]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("let new = op<scf.while>(x);", "'scf.while' needs 2 regions, but gets none"),
        ("let new = op<scf.while>(x); Yield(new, AddBody(new, (t)));", "but gets 1"),
        ("let new = op<t.b>; AddBody(new, ());", "a body of 't.b' is never ended"),
        ("let new = op<scf.if>(x); AddBody(new, ()); Yield(new, ());", None),
        ("let new = op<scf.while>(x); TakeBody(root, new);", None),
        ("let new = op<scf.while>(x); Finish(new);", None),
        ("let new = op<linalg.matmul>((x, x), (x));", None),
        (f"let new = {REBUILT};", "may drop 'precision_config' of the one that it replaces"),
        (f"let new = op<t.c>({REBUILT});", "may drop 'precision_config'"),
        (f"let new = {REBUILT}; Finish(new);", None),
        (f"let new = {REBUILT.replace('= d', '= d, precision_config = d')};", None),
        ("let new = CloneWith(root, (x, x), (t));", None),
    ],
)
def test_findings(steps, message):
    found = findings(MATCH + LACKS, f"{steps} replace root with new;")
    assert [(message in one.message, one.place.line) for one in found] == [(True, 3)] * bool(
        message
    )


def test_flags_that_only_allow_may_be_dropped():
    match = "let root = op<arith.addf>(op<arith.negf>(x: Value), y: Value);"
    assert findings(match, "replace root with op<arith.addf>(x, y);") == []


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("patterns/examples/*.pdll")), ids=lambda p: p.stem
)
def test_the_examples_have_no_findings(path):
    assert pdl.lint(path) == ()


def test_mlir_cannot_build_regions():
    found = pdl.lint(ROOT / "patterns" / "examples" / "dots_in_bf16.pdll", mlir=True)
    assert [one.place.line for one in found if one.code == "mlir-structure"] == [16]
