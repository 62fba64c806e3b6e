"""What the tools make of rules with choices and regions."""

import pytest

import pdl
from interp.support.diagnostics import PdlError
from pdl.compiler.pipeline import compile_rules
from pdl.tools.emit import emit
from pdl.tools.fuzz.generate.ir import IrGenerator
from tests.pages import code_blocks
from tests.patterns.test_match import CASTS, INCLUDE, NESTED, body, program, rules, seeking
from tests.pdl.compiler.helpers import pdll
from tests.support import run_pdl

THROUGH = seeking(f"Through(AnyOf(op<t.neg>(x), op<t.abs>(x)), {CASTS})")


def codes(text, **options):
    return [(finding.code, *finding.rules) for finding in pdl.lint(rules(text), **options)]


def test_lint_says_that_mlir_cannot_run_the_rule():
    assert codes(THROUGH + NESTED.replace(" P ", " Q ")) == []
    assert codes(THROUGH, mlir=True) == [("mlir-structure", "P")]


def test_lint_finds_a_loop_through_an_absent_op():
    rule = "Pattern P => replace op<t.a>(Optional(op<t.b>(x: Value))) with op<t.a>(x);"
    assert codes(rule) == [("self-loop", "P")]


def test_lint_finds_a_rule_that_one_spelling_covers():
    plain = "Pattern Q with benefit(0) => erase op<t.root>(op<t.abs>(_: Value).0);"
    assert codes(THROUGH + plain) == [("shadowed", "Q", "P")]


def test_lint_does_not_take_one_spelling_for_the_whole_rule():
    plain = "Pattern Q with benefit(9) => erase op<t.root>(op<t.neg>(_: Value).0);"
    assert codes(seeking(f"Through(op<t.neg>(x), {CASTS})") + plain) == []
    assert codes(NESTED + "Pattern Q with benefit(0) => erase op<t.map>(_: Value);") == []


def test_lint_lets_one_alternative_be_impossible():
    impossible = 'op<t.a>(x) {k = attr<"1">} -> (t), op<t.b>(x) -> ().0'
    assert codes(seeking(f"AnyOf({impossible})", "let t: Type;")) == []


def verdict(rule, *steps):
    (report,) = pdl.explain(program(*steps), rules(rule)).rules
    return report.verdicts[0].message, report.verdicts[0].hint


def test_explain_goes_past_skipped_ops_and_lists_the_options():
    assert verdict(THROUGH, "a = exp x", "b = cast a", "r = root b") == (
        "operand 0 of 't.root': expected 't.neg', found 't.exp'",
        "the rule also takes 't.abs', 't.cast', 't.view' there",
    )


def test_explain_looks_into_regions():
    assert verdict(NESTED, "r = map x")[0] == (
        "'t.map': expected yielded value 0 in region 0, found 0 regions"
    )
    assert verdict(NESTED, f"r = map x {body('i = neg p', 'i')}")[0] == (
        "yielded value 0 of 't.map': expected 't.map' (`inner`), found 't.neg'"
    )
    rule = seeking("f.0", 'let f = op<t.fold>(x); BodyIs(f, attr<[{"t.add"}]>);')
    steps = f"f = fold x {body('s = max p q', 's')}", "r = root f"
    assert verdict(rule, *steps)[1] == "the body holds 't.max'"


def test_a_trace_shows_the_skipped_ops(tmp_path):
    (tmp_path / "rules.pdll").write_text(INCLUDE + THROUGH)
    (tmp_path / "in.mlir").write_text(program("a = abs x", "b = cast a", "r = root b"))
    trace = run_pdl("rewrite", "-r", "rules.pdll", "--trace", "in.mlir", cwd=tmp_path).stderr
    assert [line[:4] for line in trace.splitlines()[1:]] == ["  %a", "  %b", "- %r", "+ %r"]


@pytest.mark.parametrize("rule", [INCLUDE + NESTED, *code_blocks("matching.md", "pdll")])
def test_generated_ir_makes_the_rule_fire(rule):
    loaded = pdl.parse_rules(rule)
    generator = IrGenerator(loaded)
    texts = (generator.generate(seed, [seed]) for seed in range(8))
    assert any(any(pdl.rewrite(text, loaded).stats.rules.values()) for text in texts)


def test_generated_ir_has_each_option():
    generator = IrGenerator(rules(THROUGH))
    text = "".join([generator.generate(seed, [seed]) for seed in range(len(generator.patterns))])
    assert all(name in text for name in ("t.neg", "t.abs", "t.cast"))


@pytest.mark.parametrize(
    ("form", "line"),
    [
        ("tree", "if c1=1: (root.operands[0] through c0).op is t.abs"),
        ("predicates", "if c1=0: (root.operands[0] through c0).op is t.neg"),
        ("dot", "through c0"),
        ("asm", "get_chains <t.cast, t.view; always>"),
    ],
)
def test_views(form, line):
    assert line in emit(form, pdll(INCLUDE + THROUGH))[0]


def test_mlirs_dialects_refuse_the_rule():
    read = pdll(INCLUDE + THROUGH)
    for form, given in (("pdl", read), ("pdl-interp", read), ("pdl-interp", compile_rules(read))):
        with pytest.raises(PdlError, match=r"rules.pdll:2:\d+: error: .* cannot hold the choices"):
            emit(form, given)
