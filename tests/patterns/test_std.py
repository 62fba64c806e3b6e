"""Each helper of `std.pdll`, called from a rule as a user would."""

import re
from functools import cache

import pytest

import pdl
from interp.natives.std import NATIVES
from interp.tables.literals import parse_attribute
from pdl.frontends.pdll.directives import DIRECTIVES
from tests.support import ROOT, run

PATTERNS = ROOT / "patterns"
NO = None


@pytest.fixture(scope="module")
def apply(tmp_path_factory):
    @cache
    def load(rules):
        path = tmp_path_factory.mktemp("rules") / "rules.pdll"
        path.write_text(f'#include "std.pdll"\n{rules}')
        return pdl.load_rules(path)

    return lambda rules, text: pdl.rewrite(text, load(rules), style="generic")


def _question(call, attributes):
    names = "ab"[: len(attributes)]
    match = ", ".join(f"{name} = {name}: Attr" for name in names)
    given = ", ".join(f"{name} = {text}" for name, text in zip(names, attributes, strict=True))
    return (
        f"let root = op<t.ask> {match and '{' + match + '}'}; {call}",
        f'"t.ask"() {{{given}}} : () -> ()',
    )


def _answer(result):
    found = re.search(r'"t.answer"\(\) \{answer = (.*)\} :', result.text)
    return found and parse_attribute(found[1])


_ANSWER = "rewrite root with { op<t.answer> {answer = answer} -> (); erase root; };"
INF, NAN = "0x7F800000 : f32", "0x7FC00000 : f32"
COMPUTED = [
    ("Add(a, b)", "100 : i8", "100 : i8", "-56 : i8"),
    ("Add(a, b)", "true", "true", "false"),
    ("Add(a, b)", "200 : ui8", "100 : ui8", "44 : ui8"),
    ("Add(a, b)", "9223372036854775807 : index", "1", "-9223372036854775808 : index"),
    ("Add(a, b)", "2048.0 : f16", "1.0 : f16", "2048.0 : f16"),
    ("Add(a, b)", "dense<1> : tensor<9999xi8>", "2", "dense<3> : tensor<9999xi8>"),
    ("Add(a, b)", "dense<[1, 2]> : vector<2xi8>", "3 : i8", "dense<[4, 5]> : vector<2xi8>"),
    ("Add(a, b)", "1 : i8", "1 : i16", NO),
    ("Add(a, b)", "1 : i8", "256", NO),
    ("Add(a, b)", "1.0 : f32", "0.1", NO),
    ("Add(a, b)", "1.0 : f128", "1.0 : f128", NO),
    ("Add(a, b)", "448.0 : f8E4M3FN", "448.0 : f8E4M3FN", NO),
    ("Add(a, b)", '"text"', "1", NO),
    ("Sub(a, b)", INF, INF, NAN),
    ("Sub(a, b)", "0", "3 : i8", "-3 : i8"),
    ("Mul(a, b)", "-1.0 : f32", "0.0 : f32", "-0.0 : f32"),
    ("Mul(a, b)", "3.0e38 : f32", "2", INF),
    ("Div(a, b)", "-7 : i8", "2 : i8", "-3 : i8"),
    ("Div(a, b)", "1 : i8", "0 : i8", NO),
    ("Div(a, b)", "-128 : i8", "-1 : i8", NO),
    ("Div(a, b)", "-1.0 : f32", "-0.0 : f32", INF),
    ("Div(a, b)", "1", "4.0", "0.25"),
    ('Bitcast(Div(AsUnsigned(a), AsUnsigned(b)), type<"i8">)', "-2 : i8", "2 : i8", "127 : i8"),
    ("Rem(a, b)", "-7 : i8", "2 : i8", "-1 : i8"),
    ("Rem(a, b)", "1.0 : f32", "0.0 : f32", NAN),
    ("Min(a, b)", "0.0 : f32", "-0.0 : f32", "-0.0 : f32"),
    ("Max(a, b)", "1.0 : f32", NAN, NAN),
    ("Max(a, b)", "255 : i8", "1 : i8", "1 : i8"),
    ("Min(a, b)", "100 : i8", "200", NO),
    ("Max(a, b)", "false", "-1", NO),
    ("Div(a, b)", "200", "2 : i8", NO),
    ("Rem(a, b)", "100 : i8", "255", NO),
    ("ShiftRight(a, b)", "128", "7 : i8", NO),
    ("Min(a, b)", "100 : ui8", "200", "100 : ui8"),
    ("And(a, b)", "-1 : i8", "240", "-16 : i8"),
    ("Neg(a)", "0x7FC00001 : f32", "0xFFC00001 : f32"),
    ("Abs(a)", "-128 : i8", "-128 : i8"),
    ("And(a, b)", "12", "10", "8"),
    ("And(a, b)", "1.0", "1.0", NO),
    ("Or(a, b)", "12", "10", "14"),
    ("Xor(a, b)", "12", "10", "6"),
    ("Not(a)", "0 : ui8", "255 : ui8"),
    ("ShiftLeft(a, b)", "1 : i8", "7", "-128 : i8"),
    ("ShiftLeft(a, b)", "1 : i8", "8", NO),
    ("ShiftRight(a, b)", "-128 : i8", "7", "-1 : i8"),
    ("ShiftRight(a, b)", "128 : ui8", "7", "1 : ui8"),
    ("ExactLog2(a)", "dense<8> : tensor<2xi8>", "dense<3> : tensor<2xi8>"),
    ("ExactLog2(a)", "0.25 : f32", "-2.0 : f32"),
    ("ExactLog2(a)", "0", NO),
    ("ExactLog2(a)", "128 : i8", NO),
    ("ExactReciprocal(a)", "-4.0 : f16", "-0.25 : f16"),
    ("ExactReciprocal(a)", "32768.0 : f16", NO),
    ("ExactReciprocal(a)", "3.0", NO),
    ('Convert(a, type<"i32">)', "true", "1 : i32"),
    ('Convert(AsSigned(a), type<"i32">)', "true", "-1 : i32"),
    ('Convert(a, type<"i8">)', "-2.9", "-2 : i8"),
    ('Convert(a, type<"i8">)', "128.0", NO),
    ('Convert(a, type<"i8">)', NAN, NO),
    ('Convert(a, type<"f32">)', str(2**60 + 2**36 + 1), "0x5D800001 : f32"),
    ('Bitcast(a, type<"f32">)', "-2147483648 : i32", "-0.0 : f32"),
    ('Bitcast(a, type<"f32">)', "1 : i8", NO),
    ("SplatValue(a)", "dense<[2, 2]> : tensor<2xi8>", "2 : i8"),
    ("SplatValue(a)", "dense<[2, 3]> : tensor<2xi8>", NO),
    ('Splat(a, type<"tensor<2xcomplex<f32>>">)', "2", "dense<(2.0, 0.0)> : tensor<2xcomplex<f32>>"),
    ('Splat(a, type<"tensor<?xf32>">)', "2", NO),
    ('Splat(a, type<"bf16">)', "257", NO),
    ("Length(a)", "dense<0> : tensor<3xi64>", "3"),
    ("Gather(a, b)", '["x", "y"]', "array<i32: 1, 1, 0>", '["y", "y", "x"]'),
    ("Gather(a, b)", "dense<[5, 6]> : tensor<2xi32>", "[1]", "dense<6> : tensor<1xi32>"),
    ("Gather(a, b)", "array<i64: 5, 6>", "1", "6"),
    ("Gather(a, b)", "array<i64: 5, 6>", "[-1]", NO),
    ("Gather(a, b)", "array<i64: 5, 6>", "[2]", NO),
    ("InversePermutation(a)", "array<i64: 1, 3, 0, 2>", "array<i64: 2, 0, 3, 1>"),
    ("InversePermutation(a)", "[1, 2, 0]", "[2, 0, 1]"),
    ("InversePermutation(a)", "[1, 1]", NO),
    ('Shape(WithShape(type<"tensor<2xf32>">, a))', "[3, -1]", "array<i64: 3, -1>"),
    ('Shape(WithShape(type<"vector<2xf32>">, a))', "[0]", NO),
    ('DimSize(type<"tensor<2x?xf32>">, a)', "0", "2"),
    ('DimSize(type<"tensor<2x?xf32>">, a)', "1", NO),
    ('LowestValue(type<"tensor<2xi8>">)', "-128 : i8"),
    ('HighestValue(type<"f32">)', INF),
    ('HighestValue(type<"f8E4M3FN">)', NO),
    ('BitWidth(type<"tensor<2xcomplex<f32>>">)', "64"),
    ('BitWidth(WithElementType(type<"tensor<2xf32>">, ElementType(type<"vector<2xi3>">)))', "3"),
    ('BitWidth(type<"index">)', NO),
    ('Rank(type<"memref<2x?xf32>">)', "2"),
    ('Rank(type<"tensor<*xf32>">)', NO),
    ('ElementCount(type<"tensor<2x3xf32>">)', "6"),
    ('ElementCount(type<"vector<[2]xf32>">)', NO),
]
TESTED = [
    ("IsEqual(a, b)", "0.0 : f32", "-0.0 : f16", True),
    ("IsEqual(a, b)", NAN, NAN, False),
    ("IsEqual(a, b)", str(2**53 + 1), f"{2**53}.0", False),
    ("IsNotEqual(a, b)", NAN, NAN, True),
    ("IsLess(a, b)", "255 : i8", "0", True),
    ("IsLess(a, b)", "255 : ui8", "0", False),
    ("IsLessOrEqual(a, b)", "dense<[1, 2]> : tensor<2xi8>", "2", True),
    ("IsGreater(a, b)", "dense<[1, 2]> : tensor<2xi8>", "1", False),
    ("IsGreater(a, b)", "dense<[4, 5]> : tensor<2xi8>", "dense<[1, 2, 3]> : tensor<3xi8>", False),
    ("IsGreaterOrEqual(a, b)", INF, "1", True),
    ("IsIota(a)", "array<i64>", True),
    ("IsIota(a)", "dense<[0, 1, 2]> : tensor<3xindex>", True),
    ("IsIota(a)", "dense<0> : tensor<2xi64>", False),
    ("IsIota(a)", "[0.0]", False),
    ('HasAttr(root, attr<"\\"a\\"">)', "1", True),
    ('HasAttr(root, attr<"\\"b\\"">)', "1", False),
    ("HasNoExtraAttrs(root)", True),
    ("HasNoExtraAttrs(root)", "1", False),
    ('HasStaticShape(type<"tensor<f32>">)', True),
    ('HasStaticShape(type<"tensor<?xf32>">)', False),
    ('HasElementType(type<"tensor<?xf32>">, type<"f32">)', True),
    ('HasIntegerElements(type<"index">)', True),
    ('HasFloatElements(type<"complex<f32>">)', False),
]


@pytest.mark.parametrize("case", COMPUTED, ids=str)
def test_computing(apply, case):
    call, *attributes, expected = case
    match, text = _question(f"let answer = {call};", attributes)
    result = apply(f"Pattern {{ {match} {_ANSWER} }}", text)
    assert _answer(result) == (expected and parse_attribute(expected))


@pytest.mark.parametrize("case", TESTED, ids=str)
def test_testing(apply, case):
    call, *attributes, expected = case
    match, text = _question(f"{call};", attributes)
    assert apply(f"Pattern {{ {match} erase root; }}", text).changed == expected


def _constant(value, type_):
    return f'%v = "stablehlo.constant"() <{{value = {value}}}> : () -> {type_}', type_


def _dense(literal, type_):
    return _constant(f"dense<{literal}> : {type_}", type_)


_BROADCAST = (
    """%c = stablehlo.constant dense<2.0> : tensor<f32>
    %b = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %v = stablehlo.broadcast_in_dim %b, dims = [0] : (tensor<2xf32>) -> tensor<2x2xf32>""",
    "tensor<2x2xf32>",
)


def _used(source):
    definition, type_ = source
    return f'{definition}\n"t.ask"(%v) : ({type_}) -> ()'


@pytest.mark.parametrize(
    ("source", "number", "expected"),
    [
        (_BROADCAST, "2", True),
        (_BROADCAST, "1", False),
        (("%v = arith.constant 255 : i8", "i8"), "255", True),
        (("%v = arith.constant 255 : i8", "i8"), "-1.0", True),
        (("%v = arith.constant 255 : i8", "i8"), "511", False),
        (
            (
                "%c = arith.constant 1 : index %v = tensor.splat %c : tensor<2xindex>",
                "tensor<2xindex>",
            ),
            "1",
            True,
        ),
        (_dense("255", "tensor<2xui8>"), "-1", False),
        (_dense("true", "tensor<2xi1>"), "1", True),
        (_dense("-0.0", "tensor<2xbf16>"), "0", False),
        (_dense("-0.0", "tensor<2xbf16>"), "-0.0", True),
        (_dense("0.1", "tensor<2xf32>"), "0.1", False),
        (_dense("0.1", "tensor<2xf32>"), "0.1 : f32", True),
        (_dense("1.0", "tensor<2xf128>"), "1", True),
        (_dense("(1.0, 0.0)", "tensor<complex<f32>>"), "1", True),
        (_dense("(1.0, 1.0)", "tensor<complex<f32>>"), "1", False),
        (_dense("[1, 2]", "tensor<2xi8>"), "1", False),
        (_dense('"0x' + "01" * 900 + '"', "tensor<900xi8>"), "1", True),
        (_dense('"0x' + "01" * 899 + '02"', "tensor<900xi8>"), "1", False),
        (_dense([1] * 900, "tensor<900xi8>"), "1", True),
        (_constant("dense<1> : tensor<i8>", "tensor<!quant.uniform<i8:f32, 0.5>>"), "1", False),
        (('%v = "t.unknown"() {value = 1 : i8} : () -> i8', "i8"), "1", False),
        (('%v = "stablehlo.reshape"(%v) : (tensor<i8>) -> tensor<i8>', "tensor<i8>"), "1", False),
    ],
    ids=lambda value: str(value)[:60],
)
def test_is_splat_of(apply, source, number, expected):
    rule = (
        f'Pattern {{ let root = op<t.ask>(v: Value); IsSplatOf(v, attr<"{number}">); erase root; }}'
    )
    assert apply(rule, _used(source)).changed == expected


@pytest.mark.parametrize(
    ("call", "source", "expected"),
    [
        ("ConstantValue(v)", _BROADCAST, "dense<2.0> : tensor<2x2xf32>"),
        ("ConstantValue(v)", _dense("[1, 2]", "tensor<2xi8>"), "dense<[1, 2]> : tensor<2xi8>"),
        ("Rank(TypeOf(v))", _BROADCAST, "2"),
    ],
)
def test_questions_about_values(apply, call, source, expected):
    rule = f"Pattern {{ let root = op<t.ask>(v: Value); let answer = {call}; {_ANSWER} }}"
    assert _answer(apply(rule, _used(source))) == parse_attribute(expected)


@pytest.mark.parametrize("literal", [list(range(900)), '"0x' + "0123456789AB" * 600 + '"'])
def test_a_large_constant_that_is_no_splat_stays_undecoded(literal):
    constant = parse_attribute(f"dense<{literal}> : tensor<900xi32>")
    assert NATIVES["Add"].function(constant, constant) is None
    assert NATIVES["SplatValue"].function(constant) is None
    assert not constant.is_decoded


def test_uses_are_counted_by_operand(apply):
    rules = """
      Pattern Unused { let root = op<t.make>; HasNoUses(root.0); erase root; }
      Pattern Once => erase op<t.use>(_: HasOneUse, _: ValueRange);"""
    text = """%a = "t.make"() : () -> i8
      %b = "t.make"() : () -> i8
      "t.use"(%a, %a) : (i8, i8) -> ()
      "t.use"(%b) : (i8) -> ()"""
    assert apply(rules, text).stats.rules == {"Unused": 1, "Once": 1}


def test_copying_extra_attributes_leaves_the_new_op_its_own(apply):
    rule = """Pattern {
      let root = op<t.old>(x: Value) -> (t: Type);
      rewrite root with {
        let new = op<arith.divsi>(x, x) {tag = attr<"2">} -> (t);
        CopyExtraAttrs(root, new);
        replace root with new;
      };
    }"""
    text = """%x = "t.make"() : () -> i8
      %y = "t.old"(%x) <{own}> {isExact, note = "kept", tag = 1} : (i8) -> i8"""
    assert ') {note = "kept", tag = 2 : i64} : (i8, i8)' in apply(rule, text).text


def _declared(paths):
    text = "".join(path.read_text() for path in paths)
    pattern = r"^(Constraint|Rewrite) (\w+)\([^{=;]*;"
    return {name: kind == "Rewrite" for kind, name in re.findall(pattern, text, re.MULTILINE)}


def test_each_declaration_has_its_native_and_no_other_exists():
    bundled = [path for path in PATTERNS.rglob("*.pdll") if path.parent.name != "examples"]
    built_in = {name: native.is_rewrite for name, native in NATIVES.items()}
    assert _declared(bundled) == built_in | dict.fromkeys(DIRECTIVES, False)


def test_the_manual_lists_each_helper():
    listed = re.findall(r"`(\w+)\(", (ROOT / "docs" / "std.md").read_text())
    assert {*_declared([PATTERNS / "std.pdll"]), "AnyOrder"} <= set(listed)


@pytest.mark.mlir
@pytest.mark.parametrize("name", ["std", "stablehlo", "arith", "fastmath"])
def test_mlir_accepts_the_file(name):
    patterns = run("mlir-pdll-22", "-x", "mlir", "-I", PATTERNS, PATTERNS / f"{name}.pdll")
    assert (patterns.returncode, patterns.stderr) == (0, "")
