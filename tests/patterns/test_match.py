"""The helpers of `match.pdll`: what they match, what they refuse, and what they cost."""

import re

import pytest

import pdl
from pdl.loading.ruleset import contents_of
from tests.pdl.compiler.helpers import refusal

INCLUDE = '#include "match.pdll"\n'
CASTS = 'attr<[{["t.cast", "t.view"]}]>'


def rules(text):
    return pdl.parse_rules(INCLUDE + text)


def program(*steps):
    """A function of `%x` and `%y`, from steps such as `a = neg x` and `c = const {v = 1}`."""
    lines = []
    for step in steps:
        result, name, operands, rest = re.fullmatch(
            r"(\w+) = (\w+)([\w ]*)(.*)", step, re.S
        ).groups()
        values = [f"%{operand}" for operand in operands.split()]
        types = ", ".join(["f32"] * len(values))
        lines.append(f'%{result} = "t.{name}"({", ".join(values)}) {rest} : ({types}) -> f32\n')
    return f"func.func @f(%x: f32, %y: f32) {{\n{''.join(lines)}return\n}}\n"


def body(*steps):
    """A region with the arguments `%p` and `%q`, which yields the value that is named last."""
    *ops, yielded = steps
    lines = program(*ops).splitlines()[1:-2]
    suffix = yielded[-1] if yielded[-1].isdigit() else ""
    head = f"^bb0(%p{suffix}: f32, %q{suffix}: f32):"
    return "({" + "\n".join([head, *lines, f'"t.yield"(%{yielded}) : (f32) -> ()']) + "})"


def found(rule, *steps):
    """The operands and attributes of the op that the rule builds, or None if it does not fire."""
    built = re.search(r'"t.found"(.*) : \(', pdl.rewrite(program(*steps), rules(rule)).text)
    return built and built[1]


def seeking(operand, before="", built="(x)"):
    replacement = f"replace op<t.root>({operand}) with op<t.found>{built};"
    return f"Pattern P {{ let x: Value; {before} {replacement} }}"


# Choices


def test_an_optional_op_is_taken_if_it_is_there():
    rule = seeking("Optional(op<t.cast>(x))")
    assert found(rule, "a = cast x", "r = root a") == "(%x)"
    assert found(rule, "a = neg x", "r = root a") == "(%a)"


def test_a_choice_that_fails_further_on_is_taken_back():
    rule = seeking("Optional(op<t.cast>(op<t.cast>(x)))")
    assert found(rule, "a = cast x", "r = root a") == "(%x)"
    rule = seeking(f"Through(x, {CASTS}), x")
    assert found(rule, "a = cast x", "b = view a", "c = cast b", "r = root c a") == "(%a)"
    assert found(rule, "a = cast x", "r = root a y") is None


def test_through_skips_the_most_ops_but_none_with_other_operands():
    rule = seeking(f"Through(x, {CASTS})")
    assert found(rule, "a = cast x", "b = view a", "r = root b") == "(%x)"
    assert found(rule, "a = cast x y", "b = view a", "r = root b") == "(%a)"


@pytest.mark.parametrize(("length", "expected"), [(32, "(%x)"), (33, None)])
def test_through_skips_at_most_32_ops(length, expected):
    chain = [f"v{n + 1} = cast v{n}" for n in range(length)]
    rule = seeking(f"Through(op<t.neg>(x), {CASTS})")
    assert found(rule, "v0 = neg x", *chain, f"r = root v{length}") == expected


def test_the_first_alternative_is_preferred():
    steps = "a = neg x", "b = neg a", "r = root b"
    once, twice = "op<t.neg>(x)", "op<t.neg>(op<t.neg>(x))"
    assert found(seeking(f"AnyOf({once}, {twice})"), *steps) == "(%a)"
    assert found(seeking(f"AnyOf({twice}, {once})"), *steps) == "(%x)"


def test_a_constraint_applies_only_where_its_arguments_are():
    rule = seeking(
        "Optional(op<t.mul>(x, op<t.const> {v = v}.0))",
        'let v: Attr; IsLess(v, attr<"5">); let twice = OrElse(Add(v, v), attr<"0">);',
        "(x) {k = twice}",
    )
    assert found(rule, "c = const {v = 3}", "a = mul x c", "r = root a") == "(%x) {k = 6 : i64}"
    assert found(rule, "c = const {v = 7}", "a = mul x c", "r = root a") == "(%a) {k = 0 : i64}"


def test_a_variable_of_two_optional_ops_is_the_same_where_both_are():
    rule = seeking("Optional(op<t.mul>(x, s)), Optional(op<t.add>(_: Value, s))", "let s: Value;")
    assert found(rule, "a = mul x y", "b = add x y", "r = root a b") == "(%x)"
    assert found(rule, "a = mul x y", "b = add x x", "r = root a b") == "(%a)"


def test_a_second_root_works_beside_choices():
    rule = """Pattern P {
      let user = AnyOrder(op<t.user>(y: Value, op<t.neg>(z: Value).0));
      HasNoUses(user.0);
      replace op<t.root>(y, Optional(op<t.cast>(x: Value))) with op<t.found>(x, z);
    }"""
    assert found(rule, "a = cast x", "n = neg y", "u = user n y", "r = root y a") == "(%x, %y)"


def test_the_matcher_grows_with_the_text_of_a_rule():
    def size(count):
        operand = "x"
        for _ in range(count):
            operand = f"Optional(AnyOrder(op<t.add>(Through({operand}, {CASTS}), _: Value)))"
        (compiled,) = contents_of(rules(seeking(operand))).programs
        assert len(compiled.rules) == 1
        return len(compiled.matcher.code)

    assert size(20) - size(10) == 10 * (size(3) - size(2))


def test_rules_share_the_choices_that_they_start_with():
    text = "".join(
        f"Pattern => erase op<t.root>(Through(op<t.{name}>, {CASTS}));" for name in ("a", "b")
    )
    (compiled,) = contents_of(rules(text)).programs
    opcodes = [instruction.opcode for instruction in compiled.matcher.code]
    assert (opcodes.count("get_chains"), opcodes.count("switch_operation_name")) == (1, 1)


# Regions

NESTED = """Pattern P {
  let outer = op<t.map>(x: Value);
  let inner = op<t.map>(Argument(outer, attr<"0">));
  Yields(outer, attr<"0">, inner);
  let sum = AnyOrder(op<t.add>(Argument(inner, attr<"1">), Argument(outer, attr<"1">)));
  Yields(inner, attr<"0">, AnyOrder(op<t.mul>(sum.0, x)));
  replace outer with op<t.found>(x);
}"""


@pytest.mark.parametrize(
    ("operands", "factor", "expected"),
    [("q2 q", "x", "(%x)"), ("q q2", "x", "(%x)"), ("p2 q", "x", None), ("q2 q", "y", None)],
)
def test_nested_regions(operands, factor, expected):
    inner = body(f"s = add {operands}", f"m2 = mul {factor} s", "m2")
    assert found(NESTED, f"r = map x {body(f'i = map p {inner}', 'i')}") == expected


def test_an_op_without_the_region_does_not_match():
    assert found(NESTED, "r = map x") is None


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["s = add p q", "s"], "(%x)"),
        (["s = max p q", "s"], None),
        (["s = add q p", "s"], None),
        (["s = add p p", "s"], None),
        (["s = add p q", "p"], None),
        (["s = add p q", "e = print s", "s"], None),
    ],
)
def test_body_is(steps, expected):
    rule = seeking("f.0", 'let f = op<t.fold>(x); BodyIs(f, attr<[{"t.add"}]>);')
    assert found(rule, f"f = fold x {body(*steps)}", "r = root f") == expected


# The driver comes to the root first, so each of these matches only after the other rule's rewrite.

LATE = "Pattern Late => replace op<t.old>(all: ValueRange) with op<t.{}>(all);"


def test_a_change_far_up_a_chain_brings_the_driver_back():
    chain = [f"v{n + 1} = cast v{n}" for n in range(30)]
    rule = seeking(f"Through(op<t.neg>(x), {CASTS})") + LATE.format("neg")
    assert found(rule, "v0 = old x", *chain, "r = root v30") == "(%x)"


@pytest.mark.parametrize(
    "test",
    [
        'BodyIs(f, attr<[{"t.add"}]>);',
        'Yields(f, attr<"0">, op<t.add>(Argument(f, attr<"0">), _: Value));',
    ],
)
def test_a_change_in_a_region_brings_the_driver_back(test):
    rule = seeking(f"Through(f, {CASTS})", f"let f = op<t.fold>(x); {test}") + LATE.format("add")
    steps = f"f = fold x {body('s = old p q', 's')}", "c = cast f", "r = root c"
    assert found(rule, *steps) == "(%x)"


# Constants, fields and axes


def holds(test, text):
    """Whether a test holds of the operands `a` and `b` of the op `t.root` in this IR."""
    rule = f"Pattern P {{ let root = op<t.root>(a: Value, b: Value); {test}; erase root; }}"
    return "t.root" not in pdl.rewrite(text, rules(rule)).text


@pytest.mark.parametrize(
    ("constant", "test", "expected"),
    [
        ("4.467770e-02 : bf16", 'IsNear(a, attr<"0.044715">)', True),
        ("4.492190e-02 : bf16", 'IsNear(a, attr<"0.044715">)', False),
        ("0.044715 : f32", 'IsNear(a, attr<"0.044715">)', True),
        ("0.04471501 : f32", 'IsNear(a, attr<"0.044715">)', False),
        ("-0.0 : f32", 'IsNear(a, attr<"0">)', False),
        ("2048.0 : f16", 'IsNear(a, attr<"2049">)', True),
        ("1.0 : bf16", 'IsNear(a, attr<"1.00390626">)', True),  # a tie once it is an f32
        ("2 : i32", 'IsNear(a, attr<"2.0">)', True),
        ("2 : i32", 'IsNear(a, attr<"2.2">)', False),
        ("0.797885 : f32", 'IsWithin(a, attr<"0.7978845608">, attr<"1.0e-5">)', True),
        ("0.7979 : f32", 'IsWithin(a, attr<"0.7978845608">, attr<"1.0e-5">)', False),
        ("0x7FC00000 : f32", 'IsWithin(a, attr<"1.0">, attr<"1.0e-5">)', False),
    ],
)
def test_rounded_constants(constant, test, expected):
    type_ = constant.split()[-1]
    text = f'%c = arith.constant {constant}\n"t.root"(%c, %c) : ({type_}, {type_}) -> ()'
    assert holds(test, text) == expected


DOT = "#stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>"
OWN = "#t.layout<order = [1, 0], mode = fast, type = f32, size = 4 : i32>"


@pytest.mark.parametrize(
    ("attribute", "name", "expected"),
    [
        (DOT, "lhs_contracting_dimensions", "array<i64: 1>"),
        (DOT, "lhs_batching_dimensions", "array<i64>"),
        (DOT, "lhs", None),
        ("#stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>", "input_feature_dimension", "2 : i64"),
        ("{a = 1.5 : f32}", "a", "1.500000e+00 : f32"),
        (OWN, "order", "array<i64: 1, 0>"),
        (OWN, "mode", '"fast"'),
        (OWN, "type", "f32"),
        (OWN, "size", "4 : i32"),
        ('#t.other<"order = 1">', "order", None),
        ("7", "a", None),
    ],
)
def test_fields(attribute, name, expected):
    before = f'let a: Attr; let field = Field(a, attr<[{{"{name}"}}]>);'
    rule = seeking("op<t.dot>(x) {a = a}", before, "() {k = field}")
    given = found(rule, f"d = dot x {{a = {attribute}}}", "r = root d")
    assert given == (expected and f"() {{k = {expected}}}")


def chain(start, *steps):
    """IR that takes a tensor through steps such as `transpose [1, 0] 4x2xf32`."""
    lines, type_ = [f'%v0 = "t.source"() : () -> tensor<{start}>'], start
    for number, step in enumerate(steps):
        name, dims, result = re.fullmatch(r"(\w+) (\[.*\])? ?(\w+)", step).groups()
        types = f"(tensor<{type_}>) -> tensor<{result}>"
        listed = f", dims = {dims}" if dims else ""
        lines.append(f"%v{number + 1} = stablehlo.{name} %v{number}{listed} : {types}")
        type_ = result
    types = f"(tensor<{start}>, tensor<{type_}>) -> ()"
    return "\n".join([*lines, f'"t.root"(%v0, %v{len(steps)}) : {types}'])


SPREAD = 'IsSpreadAlong(a, b, attr<"array<i64: 1>">)'
ROTATED = 'MovesAxes(a, b, attr<"[2, 0, 1]">)'
FIRST_HAS_NO_PLACE = 'IsEqual(Gather(AxesMoved(a, b), attr<"0">), attr<"-1">)'
ROWS = "broadcast_in_dim [0, 1] 4x4xf32"


@pytest.mark.parametrize(
    ("steps", "test", "expected"),
    [
        (["4xf32", "reshape 4x1xf32", "negate 4x1xf32", ROWS], SPREAD, True),
        (["4xf32", "reshape 1x4xf32", ROWS], SPREAD, False),
        (["4xf32", "reshape 1x4xf32", ROWS], "KeepsAxes(a, b)", True),
        (["4xf32", "reshape 1x4xf32", ROWS, "transpose [1, 0] 4x4xf32"], SPREAD, True),
        (["1xf32", "broadcast_in_dim [1] 1x4xf32"], SPREAD, True),
        (["1xf32", "broadcast_in_dim [0] 4x4xf32"], SPREAD, False),
        (["4x4xf32", "transpose [1, 0] 4x4xf32"], "KeepsAxes(a, b)", False),
        (["2x4xf32", "reshape 4x2xf32"], "AxesMoved(a, b)", False),
        (["2x3x4xf32", "transpose [1, 2, 0] 3x4x2xf32"], ROTATED, True),
        (["1x4xf32", "reshape 4xf32"], FIRST_HAS_NO_PLACE, True),
        (["4xbf16", "convert 4xf32", "convert 4xbf16"], "KeepsPrecision(a, b)", True),
        (["4xf32", "convert 4xbf16"], "KeepsPrecision(a, b)", True),
        (["4xf32", "convert 4xbf16", "convert 4xf32"], "KeepsPrecision(a, b)", False),
        (["4xf32", "convert 4xi32"], "KeepsPrecision(a, b)", False),
    ],
)
def test_what_the_ops_between_two_values_do(steps, test, expected):
    assert holds(test, chain(*steps)) == expected


def test_axes_that_go_two_ways_have_no_answer():
    text = """%a = "t.source"() : () -> tensor<4x4xf32>
    %t = stablehlo.transpose %a, dims = [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %b = stablehlo.add %a, %t : tensor<4x4xf32>
    "t.root"(%a, %b) : (tensor<4x4xf32>, tensor<4x4xf32>) -> ()"""
    assert not holds("KeepsAxes(a, b)", text)


# Mistakes. A caret marks the place of the error.


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            "replace op<t.a>(Optional(op<t.b>(x: Value, y: Value))) with ^op<t.c>(y);",
            "the rewrite needs the value 'y', which only some alternatives match",
        ),
        (
            "let j: Attr; let k: Attr; ^IsLess(j, k);"
            "erase op<t.a>(AnyOf(op<t.b> {j = j}, op<t.c> {k = k}));",
            "'IsLess' never applies: its arguments are in different alternatives",
        ),
        (
            "erase op<t.a>(Optional(op<t.b>(_: Value, y: Value))) -> (^TypeOf(y));",
            "this type is matched against the IR, but comes from an alternative that may not be",
        ),
        ("erase op<t.a>(^Optional(op<t.b>));", "Optional needs an op whose first operand is one"),
        ('erase op<t.a>(^Through(x: Value, attr<"1">));', "Through needs the names of the ops"),
        ("erase op<t.a>(^AnyOf(x: ValueRange, y: Value));", "expected one value here"),
        ("let a = op<t.a>; ^Argument(a, n: Attr); erase a;", "the number of an argument must be"),
        ('let a = op<t.a>; ^Yields(a, attr<"0">, a.0); erase a;', "computed from its own op"),
        ("let x: Value; let v = ^AnyOf(x, x); erase op<t.a>(x);", "'v' is not bound"),
        (
            'let a = ^op<t.a>; erase op<t.b>(Argument(a, attr<"0">));',
            "the op 'a' is not connected to the rest of the match",
        ),
        (
            "let x: Value; let b = ^op<t.b>(x); HasOneUse(b.0); HasNoExtraAttrs(b);"
            "erase op<t.a>(Optional(op<t.c>(x)));",
            "the op 'b' is not connected to the rest of the match",
        ),
    ],
)
def test_mistakes(rule, message):
    text = f"Pattern P {{ {rule} }}"
    place, said, _ = refusal(rules, text.replace("^", ""))
    assert message in said
    assert place == f"2:{text.index('^') + 1}"


def test_a_users_own_native_may_have_a_helpers_name():
    own = "Constraint Optional(op: Op); Pattern P { let a = op<t.a>; Optional(a); erase a; }"
    with pytest.raises(pdl.PdlError, match="the native constraint 'Optional' is not supplied"):
        pdl.rewrite(program(), pdl.parse_rules(own))
