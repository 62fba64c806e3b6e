"""Right rules are proved and wrong ones refuted. The files in `rules` are model-labelled."""

from pathlib import Path

import pytest

import pdl

pytestmark = pytest.mark.solver

RULES = Path(__file__).parent / "rules"
PRELUDE = '#include "match.pdll"\nConstraint Mystery(value: Value);\n'


def _prove(body, **options):
    (proof,) = pdl.prove(pdl.parse_rules(f"{PRELUDE}Pattern P {{ {body} }}"), **options)
    return proof


@pytest.mark.parametrize("path", sorted(RULES.glob("wrong/*.pdll")), ids=lambda path: path.stem)
def test_a_wrong_rule_is_refuted_and_fires_on_its_counterexample(path):
    (proof,) = pdl.prove(path)
    assert (proof.verdict, proof.detail) == ("refuted", "the results differ")
    assert proof.counterexample.before != proof.counterexample.after
    assert pdl.rewrite(proof.counterexample.ir, path).changed


@pytest.mark.parametrize("path", sorted(RULES.glob("right/*.pdll")), ids=lambda path: path.stem)
def test_a_right_rule_is_proved(path):
    if "HARD" in path.read_text():
        (proof,) = pdl.prove(path, steps=20_000)
        assert proof.verdict == "unknown"
        assert proof.detail.startswith("the solver gave up at") and "i64" in proof.detail
    else:
        assert [proof.verdict for proof in pdl.prove(path)] == ["proved"]


def _bitcast_through(type_):
    return (
        'replace op<stablehlo.convert>(x: Value<type<"tensor<2xi32>">>) -> (type<"tensor<2xi32>">)'
        "with op<stablehlo.bitcast_convert>("
        f'op<stablehlo.bitcast_convert>(x) -> (type<"{type_}">));'
    )


def _flags(names):
    return f'{{fastmath = attr<"#arith.fastmath<{names}>">}}'


@pytest.mark.parametrize(
    ("body", "inputs", "after"),
    [
        pytest.param(
            'let root = op<arith.muli>(x: Value, z: Value); IsSplatOf(z, attr<"0">);'
            "rewrite root with { op<arith.divui>(z, x); replace root with z; };",
            "%x = 0 : i8",
            "undefined behaviour",
            id="an unused new op divides by zero",
        ),
        pytest.param(
            "let c = op<stablehlo.constant> {value = a: Attr};"
            "let root = op<stablehlo.divide>(c.0, c.0) -> (t: Type); HasIntegerElements(t);"
            'not IsEqual(a, attr<"0">); let one = Splat(attr<"1">, t);'
            "replace root with op<stablehlo.constant> {value = one};",
            "tensor<2xi8>",
            "[1, 1] : tensor<2xi8>",
            id="only some elements are not zero",
        ),
        pytest.param(
            'let root = op<arith.divui>(x: Value, x) -> (t: Type); not IsSplatOf(x, attr<"1">);'
            'let zero = Splat(attr<"0">, t); replace root with op<arith.constant> {value = zero};',
            "%x = 1 : i8",
            "0 : i8",
            id="a value that is no constant may be any number",
        ),
        pytest.param(
            "let root = op<arith.addi>(x: Value, _: Value) -> (t: Type);"
            'IsGreater(BitWidth(t), attr<"64">); replace root with x;',
            "i65",
            "0 : i65",
            id="a width that the rule names",
        ),
        pytest.param(
            "let root = op<stablehlo.reverse>(x: Value<t: Type>);"
            'IsEqual(DimSize(t, attr<"0">), attr<"7">); replace root with x;',
            "tensor<7x",
            "tensor<7x",
            id="a size that the rule names",
        ),
        pytest.param(
            "let inner = op<arith.subi>(x: Value, _: Value); not HasOneUse(inner.0);"
            "replace op<math.absi>(inner.0) with x;",
            "%x = ",
            "i8",
            id="a value with a second use",
        ),
        pytest.param(
            f"replace op<arith.addf>(x: Value, y: Value) with op<arith.addf>(y, x)"
            f"{_flags('nnan')};",
            "nan : f16",
            "poison : f16",
            id="a new flag",
        ),
        pytest.param(
            "replace op<stablehlo.pad>(x: Value<t: Type>, _: Value) -> (t) with x;",
            "tensor<1xi8>",
            "tensor<1xi8>",
            id="padding that crops",
        ),
        pytest.param(
            'replace op<arith.cmpi>(x: Value, x) {predicate = attr<"0">}'
            ' with op<arith.constant> {value = attr<"true">};',
            "vector<2xi8>",
            "broken IR: 'arith.constant' needs one type for value, result",
            id="a scalar in place of a vector",
        ),
        pytest.param(
            _bitcast_through("tensor<2xi8>"),
            "tensor<2xi32>",
            "broken IR: 'stablehlo.bitcast_convert' needs another shape",
            id="a bitcast that loses bits",
        ),
        pytest.param(
            "let sum = op<arith.addi>(_: Value, _: Value); let root = op<arith.andi>(sum.0, sum.0);"
            "rewrite root with { replace root with sum; erase sum; };",
            "i8",
            "broken IR: 'arith.addi' is erased, but its result is still used",
            id="the replacement is erased",
        ),
        pytest.param(
            "let x: Value; replace op<arith.negf>(Optional(op<arith.negf>(x))) with x;",
            "%x = 0.0 : f16",
            "0.0 : f16",
            id="an optional op is absent",
        ),
        pytest.param(
            "let x: Value; let sum = op<arith.addi>(x, op<arith.constant> {value = c: Attr});"
            "let root = op<arith.subi>(Optional(sum), x) -> (t: Type);"
            'let left = Splat(OrElse(c, attr<"1">), t);'
            "replace root with op<arith.constant> {value = left};",
            "%x = 0 : i8",
            "1 : i8",
            id="a wrong default",
        ),
        pytest.param(
            "let root = op<stablehlo.multiply>(x: Value<t: Type>, z: Value); HasIntegerElements(t);"
            'IsSplatOf(z, Max(Rank(t), attr<"1">)); replace root with x;',
            "tensor<1x1xi8>",
            "tensor<1x1xi8>",
            id="an elementwise rule that reads the rank",
        ),
        pytest.param(
            "let root = op<stablehlo.reverse>(x: Value<t: Type>);"
            'IsEqual(Rem(ElementCount(t), attr<"18">), attr<"1">); IsEqual(Rank(t), attr<"1">);'
            "replace root with x;",
            "tensor<19x",
            "tensor<19x",
            id="a long axis",
        ),
        pytest.param(
            "let root = op<stablehlo.transpose>(x: Value<t: Type>) -> (t);"
            'HasElementType(t, type<"f32">); IsEqual(Rank(t), attr<"4">); replace root with x;',
            "xf32>",
            "xf32>",
            id="only rank 4 of one named type",
        ),
        pytest.param(
            'let root = op<math.powf>(x: Value, half: Value); IsSplatOf(half, attr<"0.5">);'
            "replace root with op<math.sqrt>(x);",
            "%x = -",
            "f16",
            id="a power that is nearly a root",
        ),
        pytest.param(
            "replace op<arith.remf>(x: Value, y: Value)"
            "with op<arith.remf>(x, op<arith.addf>(y, y));",
            "f16",
            "f16",
            id="a remainder of floats",
        ),
    ],
)
def test_what_is_refuted(body, inputs, after):
    found = _prove(body).counterexample
    assert inputs in " ".join(found.inputs)
    assert after in found.after


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            f"let root = op<arith.addf>(x: Value, z: Value) {_flags('nsz')};"
            'IsSplatOf(z, attr<"0">); replace root with x;',
            "proved: for f16, bf16, f32, f64, as scalars and vector<2xT>",
        ),
        (
            'let root = op<arith.addui_extended>(x: Value<type<"i7">>, y: Value);'
            "HasNoUses(root.1); replace root with (op<arith.addi>(x, y).0, x);",
            "proved: for i1, i7, as scalars",
        ),
        (
            "let root = op<index.and>(x: Value, x); Mystery(x); replace root with x;",
            "proved: for index, as scalars; whatever Mystery may say",
        ),
        (
            'let spread = op<stablehlo.broadcast_in_dim>(x: Value<type<"tensor<f32>">>)'
            "{broadcast_dimensions = none: Attr}; replace op<stablehlo.reshape>(spread.0)"
            "with op<stablehlo.broadcast_in_dim>(x) {broadcast_dimensions = none};",
            "proved: for f32; with bounded sizes: for f32, every shape of rank up to 1 with sizes "
            "0 to 8, or of rank up to 2 with sizes 0 to 3, or of rank up to 4 with sizes 1 to 2; "
            "larger shapes were only sampled",
        ),
        (
            "let x: Value; replace op<math.absf>(Optional(op<arith.negf>(x)))"
            "with op<math.absf>(x);",
            "proved: for f16, bf16, f32, f64, as scalars and vector<2xT>",
        ),
        (  # the second option fits no type
            "let x: Value; replace op<math.absf>(AnyOf(op<arith.negf>(x), op<math.absi>(x)))"
            "with op<math.absf>(x);",
            "proved: for f16, bf16, f32, f64, as scalars and vector<2xT>",
        ),
        (  # the second option is wrong, but the first is always taken
            'let x: Value<type<"i8">>; let y: Value;'
            "replace op<math.ctpop>(AnyOf(op<arith.subi>(x, y), op<arith.subi>(y, x)))"
            "with op<math.ctpop>(op<arith.subi>(x, y));",
            "unknown: the rule does not fire on what the solver found",
        ),
        (
            f"let x: Value; replace op<math.absi>({'Optional(op<math.absi>(' * 5}x{'))' * 5})"
            "with op<math.absi>(x);",
            "unsupported: its 5 choices give more than 16 spellings",
        ),
        (
            'let x: Value; replace op<math.absf>(Through(x, attr<[{["arith.negf"]}]>)) with x;',
            "unsupported: 'Through' and the helpers for regions have no meaning",
        ),
        (
            _bitcast_through("tensor<2x4xi8>"),
            "unsupported: 'stablehlo.bitcast_convert' has no meaning between two widths",
        ),
        (  # where the select gives x, the sign of its zero counts
            f'let sum = op<arith.addf>(x: Value<type<"f16">>, y: Value) {_flags("nsz")};'
            "replace op<arith.select>(c: Value, sum.0, x) with op<arith.addf>(x,"
            'op<arith.select>(c, y, op<arith.constant> {value = attr<"-0.0 : f16">}))'
            f"{_flags('nsz')};",
            "unknown: a new op has a fast-math flag that the old one may lack",
        ),
        (
            'replace op<arith.remf>(x: Value<type<"f16">>, op<arith.negf>(y: Value))'
            "with op<arith.remf>(x, y);",
            "unknown: it depends on the remainder of floats, which the solver does not know",
        ),
        (
            "let root = op<math.absi>(x: Value); Mystery(x); replace root with x;",
            "unsupported: it depends on 'Mystery', which has no meaning",
        ),
        (
            "let root = op<stablehlo.real>(z: Value<t: Type>); not HasFloatElements(t);"
            "replace root with op<stablehlo.real>(op<stablehlo.negate>(z).0);",
            "unsupported: 'stablehlo.negate' has no meaning for complex<f32>",
        ),
        ("replace op<toy.id>(x: Value) with x;", "unsupported: the op 'toy.id' has no meaning"),
        ("replace op<>(x: Value) with x;", "unsupported: an op of any name has no meaning"),
        (
            "replace op<arith.andi>(x: Value, x) {tag = _: Attr} with x;",
            "unsupported: the attribute 'tag' of 'arith.andi' has no meaning",
        ),
        (
            'replace op<arith.negf>(x: Value<type<"f8E5M2">>) with x;',
            "unsupported: the type f8E5M2 has no meaning",
        ),
        (
            "let inner = op<arith.negf>(x: Value); let root = op<arith.negf>(inner.0);"
            "rewrite root with { replace inner with x; };",
            "unsupported: replacing an op other than the root has no meaning",
        ),
        (
            "let root = op<arith.addi>(x: Value, _: Value) -> (t: Type); HasFloatElements(t);"
            "replace root with x;",
            "unknown: it matches at none of the types and shapes that were tried",
        ),
        (
            f"replace op<arith.addf>(x: Value, y: Value) with op<arith.addf>(y, x){_flags('nsz')};",
            "unknown: a new op has a fast-math flag that the old one may lack",
        ),
        (
            "replace op<math.cbrt>(x: Value) with op<math.erf>(x);",
            "unknown: the results may differ, but only where an op's result is not specified "
            "exactly",
        ),
    ],
    ids=lambda text: text[:60],
)
def test_what_a_verdict_says(body, expected):
    assert str(_prove(body)) == f"P: {expected}"


def test_a_transposed_broadcast_is_proved_in_every_order_of_four_axes():
    (proof,) = pdl.prove("stablehlo", only=["TransposeBroadcast"])
    assert "rank up to 4 with sizes of 2; " in proof.detail


def test_every_order_of_operands_is_tried():
    body = 'let root = {}; IsSplatOf(z, attr<"0">); replace root with x;'
    difference = "op<arith.subi>(x: Value, z: Value)"
    assert _prove(body.format(difference)).verdict == "proved"
    assert _prove(body.format(f"AnyOrder({difference})")).verdict == "refuted"


def test_a_proof_names_the_native_that_it_takes_on_trust():
    rules = pdl.parse_rules("""
        Rewrite HloInnermostWindow(x: Value, starts: Attr, limits: Attr, strides: Attr)
          -> (source: Value, starts: Attr, limits: Attr, strides: Attr);
        Pattern {
          let root = op<stablehlo.slice>(x: Value<type<"tensor<2xi8>">>)
            {start_indices = a: Attr, limit_indices = b: Attr, strides = c: Attr};
          rewrite root with {
            let it = HloInnermostWindow(x, a, b, c);
            replace root with op<stablehlo.slice>(it.source)
              {start_indices = it.starts, limit_indices = it.limits, strides = it.strides};
          };
        }""")
    (proof,) = pdl.prove(rules)
    assert (proof.verdict, proof.assumed) == ("proved", ("HloInnermostWindow",))
    assert proof.detail.endswith("; taking HloInnermostWindow on trust")
