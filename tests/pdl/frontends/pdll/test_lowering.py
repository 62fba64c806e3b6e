"""What valid PDLL becomes."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from interp.support.diagnostics import Source
from interp.tables.literals import parse_attribute, parse_type
from pdl.frontends.pdll import read_pdll
from pdl.rules.model import CallNode, NativeDeclaration, OperationNode, RangeNode, ResultsNode
from tests.pdl.frontends.pdll.reading import ARITH, only_rule, read, shape
from tests.support import CASES

FOLD = """\
// Two negations cancel.
Pattern Fold with benefit(2), recursion {
  let inner = op<toy.neg>(x: Value<t: Type>) {mode = attr<"\\"a // b\\"">, fast};
  replace op<toy.neg>(inner.0) -> (t) with x; // so use x
}
"""


def ops(nodes):
    return [node for node in nodes if isinstance(node, OperationNode)]


def test_a_pattern_becomes_nodes_in_the_order_written():
    rule = only_rule(FOLD)
    assert rule.recursion
    assert shape(rule) == (
        "Fold",
        2,
        8,
        7,
        [
            ("TypeNode", None),
            ("OperandNode", 0, False),
            ("AttributeNode", parse_attribute('"a // b"'), None),
            ("AttributeNode", parse_attribute("unit"), None),
            ("TypesNode", None),
            ("OperationNode", "toy.neg", (1,), (("mode", 2), ("fast", 3)), (4,), False),
            ("ResultNode", 5, 0),
            ("OperationNode", "toy.neg", (6,), (), (0,), False),
            ("ReplaceNode", 7, None, (1,)),
        ],
    )


def test_nodes_keep_their_names_and_text():
    rule = only_rule(FOLD)
    labelled = {node.label: node.span.text for node in rule.match if node.label}
    assert labelled == {
        "t": "t: Type",
        "x": "x: Value<t: Type>",
        "inner": 'op<toy.neg>(x: Value<t: Type>) {mode = attr<"\\"a // b\\"">, fast}',
    }
    assert rule.rewrite[0].span.text == "replace op<toy.neg>(inner.0) -> (t) with x"
    assert rule.span.text == FOLD[FOLD.index("Pattern") : -1]


@given(st.data())
def test_spacing_and_comments_between_tokens_change_nothing(data):
    gaps = st.sampled_from([" ", "\t", "\n", "\r\n", ' // "}] [{\n', "\n\n  "])
    tokens = re.findall(r'"(?:[^"\\]|\\.)*"|\w+|->|\S', re.sub(r"(?m)(^|; )//.*", r"\1", FOLD))
    mark = data.draw(st.sampled_from(["", "\ufeff"]))
    text = mark + "".join(data.draw(gaps) + token for token in tokens)
    assert shape(only_rule(text)) == shape(only_rule(FOLD))


def test_an_omitted_list_matches_any_and_an_empty_one_none():
    omitted = only_rule("Pattern => erase op<toy.a>;").root
    empty = only_rule("Pattern => erase op<toy.a>() -> ();").root
    assert [node.kind for node in omitted.inputs] == ["values", "types"]
    assert empty.inputs == ()


def test_a_helper_is_expanded_afresh_at_each_call():
    rule = only_rule("""
        Constraint Neg(v: Value) -> Value => op<toy.neg>(v);
        Pattern => erase op<toy.add>(Neg(Neg(_: Value)), Neg(_: Value));""")
    assert [op.name for op in ops(rule.match)] == ["toy.neg"] * 3 + ["toy.add"]


@pytest.mark.parametrize(
    "body",
    [
        "-> Value { let made = op<toy.new>(v); return made; }",
        "-> ValueRange => (op<toy.new>(v).0, v);",
    ],
)
def test_an_op_in_a_helper_or_a_tuple_is_built_once(body):
    rule = only_rule(f"Rewrite F(v: Value) {body} Pattern => replace op<>(x: Value) with F(x);")
    assert [op.name for op in ops(rule.rewrite)] == ["toy.new"]


def test_a_literal_of_an_unknown_dialect_is_kept():
    rule = only_rule('Pattern => erase op<>() {k = attr<"#toy.k<1>">} -> (type<"!toy.t">);')
    constants = [node.constant for node in rule.root.inputs]
    assert constants == [parse_attribute("#toy.k<1>"), parse_type("!toy.t")]


def test_constraints_on_parameters_and_results_apply_around_the_call():
    rule = only_rule("""
        Constraint Before(v: Value); Constraint After(a: Attr);
        Constraint Width(v: Before) -> After;
        Constraint Odd(a: Attr);
        Pattern { let root = op<>(x: Value); not Odd(Width(x)); erase root; }""")
    calls = [(node.name, node.negated) for node in rule.match if isinstance(node, CallNode)]
    assert calls == [("Before", False), ("Width", False), ("After", False), ("Odd", True)]


def test_natives_are_listed_with_their_code():
    natives = read("""
        Rewrite Make(vs: ValueRange, type: Type) -> (Op, Attr) [{ make("\\41"); }];
        Pattern => erase op<>(_: Constraint(v: Value) "ok";);""").natives
    parameters = (("vs", "values"), ("type", "type"))
    assert natives[0] == NativeDeclaration(
        "Make", True, parameters, ("op", "attribute"), natives[0].span, ' make("A"); '
    )
    assert (natives[1].name, natives[1].code) == ("<anonymous_constraint_0>", "ok")


def test_an_included_table_gives_named_results_and_constraints():
    file = read(f"""{ARITH}Pattern {{
        let sum: Op<arith.addui_extended>;
        erase op<arith.extui>(sum.overflow) -> (_: I32);
    }}""")
    (group,) = [node for node in file.rules[0].match if isinstance(node, ResultsNode)]
    assert (group.index, group.is_range) == (1, False)
    assert [(it.name, it.parameters) for it in file.natives] == [("I32", (("self", "type"),))]
    assert file.tables == file.dependencies == ()


def test_a_new_op_gets_an_empty_range_for_each_optional_group():
    rule = only_rule("""#include "mlir/Dialect/MemRef/IR/MemRefOps.td"
        Pattern => replace op<toy.a> with op<memref.alloc>;""")
    (alloc,) = ops(rule.rewrite)
    assert [(type(node), node.items) for node in alloc.operands] == [(RangeNode, ())] * 2


def test_variables_that_are_never_read_are_listed():
    file = read("""Pattern P {
        let producer = op<toy.a>(x: Value, spare: Value, _quiet: Value, _: Value);
        rewrite root: Op<toy.b> with { let made = op<toy.c>(x); erase producer; };
    }""")
    assert [(name, span.text) for name, span, _ in file.unused] == [
        ("spare", "spare"),
        ("made", "made"),
    ]
    assert {rule_span for *_, rule_span in file.unused} == {file.rules[0].span}


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(CASES.glob("*/rules.pdll")) if "not-needs" not in path.parent.name],
    ids=lambda path: path.parent.name,
)
def test_every_case_gives_its_patterns(path):
    names = re.findall(r"(?m)^Pattern(?: (?!with\b)(\w+))?", path.read_text())
    rules = read_pdll(Source.read(path)).rules
    assert [rule.name or "" for rule in rules if not rule.variant] == names
