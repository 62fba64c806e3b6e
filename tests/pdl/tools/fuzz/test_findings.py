"""Each kind of finding, on rules that have the fault; and silence on rules that only seem to."""

import itertools

import pytest

import pdl
from pdl.natives import IntegerAttr, constraint, rewrite

STD = '#include "std.pdll"\n'


def findings(text, natives=(), examples=40, **options):
    rules = pdl.parse_rules(text, natives=natives)
    return pdl.fuzz(rules, examples=examples, **options).findings


def summary(found):
    return [(one.kind, one.severity, *one.rules) for one in found]


def ops(text):
    return [line.strip() for line in text.splitlines()[1:-2]]


def test_a_loop_names_its_rules_and_needs_one_op():
    (loop,) = findings("""
        Pattern Fine => replace op<toy.c>(x: Value) with op<toy.a>(x);
        Pattern There => replace op<toy.a>(x: Value) with op<toy.b>(x);
        Pattern Back => replace op<toy.b>(x: Value) with op<toy.a>(x);
    """)
    assert summary([loop]) == [("loop", "error", "There", "Back")]
    assert str(loop.place) == "rules.pdll:3:9"
    assert len(ops(loop.input)) == 1


def test_a_loop_that_needs_one_rule_to_feed_another():
    found = findings("""
        Pattern Sink => replace op<toy.neg>(op<toy.abs>(x: Value).0) -> (t: Type)
          with op<toy.abs>(op<toy.neg>(x) -> (t).0);
        Pattern Lift => replace op<toy.abs>(op<toy.neg>(x: Value).0) -> (t: Type)
          with op<toy.neg>(op<toy.abs>(x) -> (t).0);
    """)
    assert summary(found) == [("loop", "error", "Sink", "Lift")]


def test_a_list_that_keeps_doubling_is_a_loop():
    found = findings(
        "Pattern Grow => replace op<toy.a>(x: Value, xs: ValueRange) with op<toy.a>(x, x, xs, xs);"
    )
    assert summary(found) == [("loop", "error", "Grow")]


def test_shrinking_does_not_turn_a_difference_into_a_failure():
    calls = itertools.count()

    @constraint(name="Fickle")
    def fickle(value) -> bool:
        return next(calls) % 3 == 0

    text = "Constraint Fickle(v: Value); Pattern P => replace op<toy.a>(x: Fickle) with x;"
    varies = findings(text, [fickle], examples=5)[0]
    assert (varies.kind, varies.rules) == ("varies", ("P",))
    assert [output.startswith("func.func") for output in varies.outputs] == [True, True]


def test_a_message_names_only_a_few_of_many_rules():
    ring = [
        f"Pattern R{n} => replace op<toy.a{n}> with op<toy.a{(n + 1) % 12}>;" for n in range(12)
    ]
    (loop,) = findings("\n".join(ring), examples=1, skip=["unfired"])
    assert loop.message.endswith("R6, R7 and 4 more never stop firing")
    assert len(loop.rules) == 12


def test_a_long_countdown_is_no_loop():
    text = """Pattern Count {
      let root = op<toy.count> {n = n: Attr<type<"i32">>};
      IsGreater(n, attr<"0">);
      IsLess(n, attr<"400">);
      let less = Sub(n, attr<"1">);
      replace root with op<toy.count> {n = less};
    }"""
    assert findings(STD + text, examples=12) == ()


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("=> erase op<toy.make>() -> (_: Type);", "cannot erase 'toy.make'"),
        ("=> replace op<toy.two>(x: Value) -> (_: Type, _: Type) with x;", "has 2 results"),
        ("=> replace op<arith.muli>(x: Value, y: Value) with op<arith.mulf>(x, y);", "FloatLike"),
        ("=> replace op<stablehlo.transpose>(x: Value) with x;", "but its function returns"),
        ('=> replace op<toy.cast>(x: Value<type<"i8">>) -> (type<"f32">) with x;', "returns (f32)"),
        (
            """{
              let load = op<toy.load>(x: Value) -> (t: Type);
              let root = op<toy.sink>(load.0) -> ();
              rewrite root with { replace load with op<toy.fast>(x) -> (t); };
            }""",
            "where that is not yet defined",
        ),
    ],
)
def test_invalid_ir(rule, message):
    text = f"Pattern Bad {rule}"
    (found,) = findings(text, examples=100)
    assert summary([found]) == [("invalid", "error", "Bad")]
    with pytest.raises(pdl.PdlError) as raised:
        pdl.rewrite(found.input, pdl.parse_rules(text))
    assert message in found.message and message in str(raised.value)


@pytest.mark.parametrize(
    "rule",
    [
        "replace op<toy.add>(x: Value, y: Value) with op<arith.addi>(x, y);",
        "erase op<toy.print>(_: Value);",
    ],
)
def test_a_failure_that_rests_on_a_guess_is_a_warning(rule):
    (found,) = findings(f"Pattern Maybe => {rule}")
    assert summary([found]) == [("invalid", "warning", "Maybe")]
    assert "this matters only if 'toy." in found.message


def test_a_native_that_raises():
    @constraint(name="Divides")
    def divides(number: IntegerAttr):
        return 12 % number.value == 0

    text = """Constraint Divides(n: Attr);
        Pattern Split => replace op<toy.a> {n = _: Divides} with op<toy.b>;"""
    found = findings(text, [divides])
    assert summary(found) == [("invalid", "error", "Split"), ("varies", "warning")]
    assert "ZeroDivisionError" in found[0].message and len(ops(found[0].input)) == 1
    assert "not run in fresh processes" in found[1].message


TAGGING = """Rewrite Tag() -> Attr;
Pattern Tagged {
  let root = op<toy.a>(x: Value);
  rewrite root with { replace root with op<toy.b>(x) {tag = Tag()}; };
}
Pattern Plain => replace op<toy.c>(x: Value) with op<toy.d>(x);
"""


def test_a_native_with_state_varies_and_is_not_put_down_to_order():
    numbers = itertools.count()

    @rewrite(name="Tag")
    def tag(rewriter):
        return IntegerAttr(next(numbers))

    found = findings(TAGGING, [tag])
    assert summary(found) == [("varies", "error", "Tagged"), ("varies", "warning")]
    assert found[0].outputs[0] != found[0].outputs[1]


@pytest.mark.parametrize(
    ("choice", "expected"), [("list", [("varies", "error", "Tagged")]), ("sorted", [])]
)
def test_a_native_that_follows_set_order_varies_between_processes(tmp_path, choice, expected):
    natives = tmp_path / "natives.py"
    natives.write_text(
        "from pdl.natives import StringAttr, rewrite\n"
        "@rewrite\n"
        "def Tag(rewriter):\n"
        "    print('a native may print')\n"
        f"    return StringAttr(''.join({choice}(set('abcdef'))))\n"
    )
    assert summary(findings(TAGGING, [natives], examples=6)) == expected


TIE = """
Pattern Left with benefit({}) => replace op<toy.a>(x: Value) {{left}} with op<toy.l>(x);
Pattern Right => replace op<toy.a>(x: Value) {{right}} with op<toy.r>(x);
"""


def test_a_tie_needs_an_op_that_both_rules_match():
    (tie,) = findings(TIE.format(0))
    assert summary([tie]) == [("tie", "error", "Left", "Right")]
    assert "{left, right}" in tie.input
    assert '"toy.l"' in tie.outputs[0] and '"toy.r"' in tie.outputs[1]
    assert findings(TIE.format(1)) == ()


ORDER = """
Pattern Fuse => replace op<toy.outer>(op<toy.inner>(x: Value)) with op<toy.both>(x);
Pattern Lower => replace op<toy.inner>(x: Value) with op<toy.low>(x);
"""


def test_a_result_that_depends_on_the_order_of_visits():
    (order,) = findings(ORDER)
    assert summary([order]) == [("order", "error", "Fuse", "Lower")]
    assert len(ops(order.input)) == 2
    assert findings(ORDER, skip=["order"]) == ()


@pytest.mark.parametrize(
    "text",
    [
        # Either order ends in toy.both, with other leftovers.
        ORDER
        + "Pattern Late => replace op<toy.outer>(op<toy.low>(x: Value)) with op<toy.both>(x);",
        "Pattern Twice => replace op<toy.neg>(op<toy.neg>(x: Value)) with x;",
        # A tie, with the operands of a commutative op swapped.
        """Pattern A => replace op<toy.a>(x: Value<type<"i8">>, y: Value<type<"i8">>) {a}
             -> (type<"i8">) with op<arith.addi>(x, y);
           Pattern B => replace op<toy.a>(x: Value<type<"i8">>, y: Value<type<"i8">>) {b}
             -> (type<"i8">) with op<arith.addi>(y, x);""",
        # The larger match is meant to win.
        """Pattern General => replace op<toy.a>(x: Value) with op<toy.b>(x);
           Pattern Special => replace op<toy.a>(op<toy.c>(x: Value)) with op<toy.d>(x);""",
        # A dead user keeps HasOneUse from holding, until it is cleaned up.
        STD
        + """Pattern Fuse => replace op<toy.a>(x: HasOneUse) with op<toy.b>(x);
             Pattern Skip => replace op<toy.c>(op<toy.d>(x: Value)) with op<toy.e>();""",
    ],
)
def test_harmless_differences_are_not_findings(text):
    assert findings(text, examples=80) == ()


def test_rules_that_never_fire_are_warnings_with_a_reason():
    text = """
        Pattern First with benefit(1) => replace op<toy.a>(x: Value) with op<toy.b>(x);
        Pattern Hidden => replace op<toy.a>(x: Value) with op<toy.c>(x);
        Pattern Never { let r = op<toy.n> {n = n: Attr}; IsLess(n, n); replace r with op<toy.c>; }
        Pattern Nested => erase op<scf.if> -> ();
    """
    report = pdl.fuzz(pdl.parse_rules(STD + text), examples=8)
    assert report.ok and report.fired["First"] and not report.fired["Hidden"]
    assert [one.message for one in report.findings] == [
        "Hidden never fired: it matched, but First won",
        "Never never fired: none of 8 examples gave it anything to change",
        "Nested never fired: no valid example with its 'scf.if' was generated",
    ]


def test_a_seed_decides_the_report():
    rules = pdl.parse_rules(ORDER)
    first, again, other = (pdl.fuzz(rules, seed=seed, examples=20) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(("name", "share"), [("arith", 0.9), ("stablehlo", 0.8), ("fastmath", 0.9)])
def test_the_libraries_fire_and_neither_loop_nor_leave_invalid_ir(name, share):
    report = pdl.fuzz(name, examples=40 if name == "fastmath" else 230, skip=["order", "unfired"])
    assert report.findings == ()
    assert sum(map(bool, report.fired.values())) >= share * len(report.fired)


def test_bad_arguments():
    with pytest.raises(ValueError, match="skip must be among loop, invalid"):
        pdl.fuzz("arith", skip=["loops"])
    with pytest.raises(ValueError, match="examples must be at least 1"):
        pdl.fuzz(examples=0)
