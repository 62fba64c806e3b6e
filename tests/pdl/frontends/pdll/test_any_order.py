"""`AnyOrder` becomes one variant of the rule for each order of operands."""

import pytest

from pdl.rules.model import CallNode
from tests.pdl.frontends.pdll.reading import only_rule, read, refusals, shape

STD = '#include "std.pdll"\n'


@pytest.mark.parametrize(
    "match",
    [
        "let root = op<toy.add>(x, y); AnyOrder(root);",
        "let root = AnyOrder(op<toy.add>(x, y));",
        "let root: AnyOrder = op<toy.add>(x, y);",
        "let root = AnyOrder(AnyOrder(op<toy.add>(x, y))); AnyOrder(root);",
    ],
)
def test_each_spelling_gives_the_two_rules_that_one_would_write(match):
    pattern = "Pattern P {{ let x: Value; let y: Value; {} replace root with x; }}".format
    file = read(STD + pattern(match))
    written = [pattern(f"let root = op<toy.add>({operands});") for operands in ("x, y", "y, x")]
    assert [shape(rule) for rule in file.rules] == [shape(only_rule(text)) for text in written]
    assert [(rule.variant, rule.root.label) for rule in file.rules] == [(0, "root"), (1, "root")]
    assert "AnyOrder" not in [native.name for native in file.natives]


def test_several_multiply():
    rules = read(f"""{STD}Pattern {{
        let product: Value = AnyOrder(op<toy.mul>(a: Value, b: Value));
        erase AnyOrder(op<toy.add>(product, c: Value));
    }}""").rules

    def operands(rule):
        product = next(node for node in rule.root.operands if node.label == "product")
        return [node.label for node in (*product.parent.operands, *rule.root.operands)]

    assert [" ".join(operands(rule)) for rule in rules] == [
        "a b product c",
        "b a product c",
        "a b c product",
        "b a c product",
    ]


def test_equal_operands_need_one_variant():
    assert len(read(STD + "Pattern => erase AnyOrder(op<toy.add>(x: Value, x));").rules) == 1


def test_a_users_own_native_of_that_name_is_left_alone():
    rule = only_rule("Constraint AnyOrder(op: Op); Pattern => erase _: AnyOrder;")
    assert [node.name for node in rule.match if isinstance(node, CallNode)] == ["AnyOrder"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("AnyOrder(op<toy.add>);", "AnyOrder needs an op that lists exactly two operands"),
        ("AnyOrder(op<toy.f>(r, r, r));", "AnyOrder needs an op that lists exactly two operands"),
        ("not AnyOrder(op<toy.add>(r.0, r.1));", "AnyOrder cannot be negated"),
        ("AnyOrder(op<toy.add>(r.0, r.1));" * 9, "AnyOrder may be used on at most 8 ops"),
    ],
)
def test_misuse_is_refused(statement, message):
    (problem,) = refusals(f"{STD}Pattern P {{ let r: Op;\n{statement}\nerase r; }}")
    assert message in problem.message
    assert (problem.place.line, problem.rule) == (3, "P")
