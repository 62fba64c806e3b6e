"""Lowerings that change types: convert.pdll, `illegal`, and the recipe for fixed-point numbers."""

import itertools
import re

import pytest

import pdl
from pdl.natives import rewrite
from tests.support import ROOT, mlir_opt, run, run_pdl

RECIPE = ROOT / "patterns" / "examples" / "lower_fixed_point.pdll"

CARRIERS = """\
func.func private @declared(T, tensor<4xT>) -> (tuple<T>, i1)
func.func @f(%a: T, %c: i1, %n: index, %t: tensor<4xT>) -> T {
  %r:2 = call @declared(%a, %t) : (T, tensor<4xT>) -> (tuple<T>, i1)
  cf.cond_br %r#1, ^loops(%a : T), ^indirect(%a, %r#0 : T, tuple<T>)
^loops(%x: T):
  %l = scf.for %i = %n to %n step %n iter_args(%acc = %x) -> (T) {
    %s = scf.if %c -> (T) {
      scf.yield %a : T
    } else {
      scf.yield %acc : T
    }
    scf.yield %s : T
  }
  %w = scf.while (%u = %l) : (T) -> T {
    scf.condition(%c) %u : T
  } do {
  ^bb0(%v: T):
    scf.yield %v : T
  }
  %af = affine.for %j = 0 to %n iter_args(%p = %w) -> (T) {
    affine.yield %p : T
  }
  return %af : T
^indirect(%y: T, %unused: tuple<T>):
  %g = constant @f : (T, i1, index, tensor<4xT>) -> T
  %e = call_indirect %g(%y, %c, %n, %t) : (T, i1, index, tensor<4xT>) -> T
  %chosen = arith.select %c, %e, %y : T
  return %chosen : T
}
"""

SWITCHES = """\
func.func @f(%a: T, %n: index, %k: i32) -> T {
  %0 = affine.if affine_set<(d0) : (d0 >= 0)>(%n) -> T {
    affine.yield %a : T
  } else {
    affine.yield %a : T
  }
  %1 = scf.index_switch %n -> T
  case 1 {
    scf.yield %0 : T
  }
  default {
    scf.yield %a : T
  }
  %2 = scf.execute_region -> T {
    cf.br ^inner(%1 : T)
  ^inner(%z: T):
    scf.yield %z : T
  }
  cf.switch %k : i32, [default: ^one(%2 : T), 3: ^two(%k, %a : i32, T)]
^one(%p: T):
  return %p : T
^two(%r: i32, %s: T):
  return %s : T
}
"""

STABLEHLO = """\
func.func @f(%a: tensor<T>, %c: tensor<i1>, %i: tensor<i32>) -> tensor<T> {
  %0:2 = stablehlo.while(%x = %a, %y = %c) : tensor<T>, tensor<i1>
  cond {
    stablehlo.return %y : tensor<i1>
  } do {
    stablehlo.return %x, %y : tensor<T>, tensor<i1>
  }
  %1 = "stablehlo.if"(%c) ({
    stablehlo.return %0#0 : tensor<T>
  }, {
    stablehlo.return %a : tensor<T>
  }) : (tensor<i1>) -> tensor<T>
  %2 = "stablehlo.case"(%i) ({
    stablehlo.return %1 : tensor<T>
  }) : (tensor<i32>) -> tensor<T>
  %3 = stablehlo.optimization_barrier %2 : tensor<T>
  return %3 : tensor<T>
}
"""


def converting(old, new):
    return pdl.parse_rules(f"""#include "convert.pdll"
    Pattern Types {{
      let root: Op;
      let old = CarriedType(root, attr<[{{"{old}"}}]>);
      rewrite root with {{ ConvertType(root, old, type<"{new}">); }};
    }}""")


def faults(*arguments, **options):
    with pytest.raises(pdl.PdlError) as caught:
        pdl.rewrite(*arguments, **options)
    return [(found.place.line, found.message) for found in caught.value.diagnostics]


@pytest.mark.parametrize("style", ["custom", "generic"])
@pytest.mark.parametrize("text", [CARRIERS, SWITCHES, STABLEHLO], ids=["loops", "switches", "hlo"])
def test_all_that_passes_values_on_is_converted(text, style):
    before, after = (pdl.rewrite(text.replace("T", t), style=style).text for t in ("!q.n", "i8"))
    assert pdl.rewrite(before, converting("!q", "i8"), illegal="q").text == after


def test_the_condition_of_a_while_keeps_its_type():
    after = pdl.rewrite(STABLEHLO.replace("T", "f32"), converting("i1", "i8")).text
    assert ": tensor<f32>, tensor<i8>\n" in after
    assert re.search(r"(%\w+) = .*cast %y : .*\n *stablehlo.return \1 : tensor<i1>\n", after)


def test_a_select_must_still_fit_its_condition():
    text = """func.func @f(%c: vector<2xi1>, %a: vector<2xf32>) {
  %0 = arith.select %c, %a, %a : vector<2xi1>, vector<2xf32>
  return
}"""
    assert faults(text, converting("vector<2xf32>", "i64")) == [
        (2, "the rules leave invalid IR: 'arith.select' cannot choose i64 by vector<2xi1>")
    ]


def test_a_function_and_its_value_agree():
    text = """func.func private @f(!q.n)
func.func @g() {
  %0 = constant @f : (!q.n) -> ()
  return
}"""
    rules = converting("!q.n", "i8")
    assert pdl.rewrite(text, rules, functions="f").text == text.replace("!q.n", "i8")
    ((line, message),) = faults(text, rules, functions="g")
    assert line == 3
    assert "'func.constant' has the type (i8) -> (), but @f has (!q.n) -> ()" in message


def test_natives_cast_and_convert():
    @rewrite(name="Lower")
    def lower(rewriter, op, new):
        (old,) = op.results
        made = rewriter.create("low.neg", op.operands, types=[old.type])
        rewriter.convert_type(made, old.type, new)
        rewriter.replace(op, [rewriter.cast(made.results[0], old.type)])

    rules = """#include "convert.pdll"
    Rewrite Lower(op: Op, new: Type);
    Pattern {
      let root = op<q.neg> -> (old: Type);
      let new = ReplaceType(old, type<"!q.n">, type<"i8">);
      rewrite root with { Lower(root, new); };
    }"""
    text = """%x = "low.in"() : () -> tuple<i8>
%0 = builtin.unrealized_conversion_cast %x : tuple<i8> to tuple<!q.n>
%1 = "q.neg"(%0) : (tuple<!q.n>) -> tuple<!q.n>
%2 = builtin.unrealized_conversion_cast %1 : tuple<!q.n> to tuple<i8>
"low.out"(%2) : (tuple<i8>) -> ()
"""
    after = pdl.rewrite(text, pdl.parse_rules(rules, natives=[lower]), illegal="q").text
    assert re.sub(r"%(?!x)\w+", "%y", after).splitlines()[1:] == [
        '%y = "low.neg"(%x) : (tuple<i8>) -> tuple<i8>',
        '"low.out"(%y) : (tuple<i8>) -> ()',
    ]


def test_conditions_and_counters_keep_their_type():
    text = """func.func @f(%n: index) -> index {
  // A comment stays.
  %0 = scf.for %i = %n to %n step %n iter_args(%sum = %n) -> (index) {
    scf.yield %i : index
  }
  return %0 : index
}"""
    expected = """func.func @f(%n: i32) -> i32 {
  // A comment stays.
  %v0 = builtin.unrealized_conversion_cast %n : i32 to index
  %0 = scf.for %i = %v0 to %v0 step %v0 iter_args(%sum = %n) -> (i32) {
    %v1 = builtin.unrealized_conversion_cast %i : index to i32
    scf.yield %v1 : i32
  }
  return %0 : i32
}"""
    assert pdl.rewrite(text, converting("index", "i32")).text == expected


def test_a_function_takes_its_calls_along():
    text = """func.func private @f(!q.n)
func.func @g(%x: !q.n) {
  call @f(%x) : (!q.n) -> ()
  return
}"""
    after = pdl.rewrite(text, converting("!q.n", "i8"), functions="f").text
    assert "@g(%x: !q.n)" in after
    assert "call @f(%v0) : (i8) -> ()" in after


def test_a_new_op_takes_a_body_and_converts_it():
    rules = pdl.parse_rules("""#include "build.pdll"
    #include "convert.pdll"
    Pattern {
      let root = op<q.scope>(x: Value) -> (old: Type);
      rewrite root with {
        let new = op<low.scope>(x) -> (old);
        TakeBody(root, new);
        ConvertType(new, old, type<"i8">);
        replace root with CastTo(new.0, old);
      };
    }""")
    text = """%x = "low.in"() : () -> i8
%0 = builtin.unrealized_conversion_cast %x : i8 to !q.n
%1 = "q.scope"(%0) ({
^bb0(%y: !q.n):
  "low.yield"(%y) : (!q.n) -> ()
}) : (!q.n) -> !q.n
"""
    after = pdl.rewrite(text, rules, illegal="q").text
    assert '%1 = "low.scope"(%x) ({\n^bb0(%y: i8):\n  "low.yield"(%y) : (i8) -> ()' in after


def test_what_is_left_is_listed():
    text = """func.func @f(%x: !q.n) -> !q.n {
  %0 = "q.neg"(%x) : (!q.n) -> !q.n
  %1 = "other.op"(%0) : (!q.n) -> !q.n
  "other.note"() {text = "!q.n"} : () -> ()
  "other.note"() {list = [#q.mode]} : () -> ()
  return %1 : !q.n
}"""
    assert faults(text, converting("!q.n", "i8"), illegal=["q"]) == [
        (2, "the illegal op 'q.neg' is left"),
        (3, "'other.op' still has the type !q.n"),
        (5, "'other.note' still has the attribute [#q.mode]"),
        (6, "a cast from (!q.n) to (i8) is left"),
    ]
    assert [line for line, _ in faults(text, illegal="other.note")] == [4, 5]


@pytest.mark.parametrize("style", ["keep", "generic"])
def test_the_aliases_of_an_illegal_dialect_go(style):
    text = "!n = !q.n\n!pair = tuple<!n, !n>\n!kept = i1\nfunc.func private @f(!pair)\n"
    after = pdl.rewrite(text, converting("!q.n", "i8"), illegal="q", style=style).text
    assert re.findall(r"!\w+", after) == ["!kept"]


JUMP = """func.func @f(%x: !q.n) -> !q.n {
  "other.jump"(%x)[^next] : (!q.n) -> ()
^next(%y: !q.n):
  %0 = call @f(%y) : (!q.n) -> !q.n
  return %0 : !q.n
}"""


def test_a_branch_that_is_in_no_table_is_not_guessed_at():
    after = pdl.rewrite(JUMP, converting("!q.n", "i8")).text
    assert "@f(%x: i8) -> i8" in after
    assert ": (!q.n) -> ()\n^next(%y: !q.n):" in after
    assert "return %0 : i8" in after


@pytest.mark.parametrize(
    ("new", "message"),
    [("tuple<f64>", "f64 cannot become tuple<f64>"), ("tensor<f32>", "cannot hold tensor<f32>")],
)
def test_an_impossible_type_is_refused(new, message):
    ((line, found),) = faults("\nfunc.func private @f(tensor<2xf64>)", converting("f64", new))
    assert line == 2
    assert message in found


@pytest.mark.mlir
def test_types_behind_one_that_the_rule_refuses_are_reported():
    rules = pdl.load_rules(RECIPE, natives=[RECIPE.with_suffix(".py")])
    text = "func.func private @f(!fx.fixed<4000000000, 0>, !fx.fixed<8, 0>)"
    ((line, message),) = faults(text, rules, illegal="fx")
    assert line == 1
    assert message.startswith("'func.func' still has")


def wrapped(number, width):
    return (number + (1 << width - 1)) % (1 << width) - (1 << width - 1)


def expected_bits(a, b, width, frac, rounding):
    """Three times: x becomes -(x * b) + a."""
    x = a
    for _ in range(3):
        half = (1 << frac) // 2 if rounding == "nearest" else 0
        x = wrapped(a - ((x * b + half) >> frac), width)
    return x


@pytest.mark.mlir
def test_the_lowered_fixed_point_numbers_are_right(tmp_path):
    """`main` counts the results that differ from those of Python's integers."""
    functions, checks = [], ["%wrong0 = arith.constant 0 : i32"]
    formats = itertools.product([(16, 8), (8, 0), (8, 8), (32, 20)], ["down", "nearest"])
    for number, ((width, frac), rounding) in enumerate(formats):
        short, top = f"<{width}, {frac}>", (1 << width - 1) - 1
        pairs = [(top // 3, -top // 5), (-top - 1, -top - 1), (top, 3), (-3, 1 << max(frac - 2, 0))]
        functions.append(f"""
        func.func @step{number}(%x: !fx.fixed{short}, %a: !fx.fixed{short}, %b: !fx.fixed{short})
            -> !fx.fixed{short} {{
          %0 = fx.mul %x, %b round {rounding} : {short}
          %1 = fx.neg %0 : {short}
          %2 = fx.add %1, %a : {short}
          return %2 : !fx.fixed{short}
        }}""")
        for a, b in pairs:
            n, fixed = len(checks), f"!fx.fixed{short}"
            checks.append(f"""
            %a{n} = fx.const <{a}> : {short}
            %b{n} = fx.const <{b}> : {short}
            %r{n} = fx.repeat 3, %a{n} : {short} {{
            ^bb0(%x: {fixed}):
              %y = func.call @step{number}(%x, %a{n}, %b{n})
                  : ({fixed}, {fixed}, {fixed}) -> {fixed}
              fx.yield %y : {short}
            }}
            %got{n} = builtin.unrealized_conversion_cast %r{n} : {fixed} to i{width}
            %want{n} = arith.constant {expected_bits(a, b, width, frac, rounding)} : i{width}
            %differs{n} = arith.cmpi ne, %got{n}, %want{n} : i{width}
            %one{n} = arith.extui %differs{n} : i1 to i32
            %wrong{n} = arith.addi %wrong{n - 1}, %one{n} : i32""")
    main = "\n".join(["func.func @main() -> i32 {", *checks, f"return %wrong{n} : i32", "}"])
    rules = pdl.load_rules(RECIPE, natives=[RECIPE.with_suffix(".py")])
    lowered = pdl.rewrite("\n".join([*functions, main]), rules, illegal="fx").text
    llvm = mlir_opt(lowered, "--convert-scf-to-cf", "--convert-to-llvm")
    result = run("mlir-runner-22", "--entry-point-result=i32", stdin=llvm)
    assert (result.stdout, result.stderr) == ("0\n", "")


@pytest.mark.mlir
def test_the_fuzzer_makes_the_types_of_a_dialect(tmp_path):
    rules = tmp_path / "rules.pdll"
    rules.write_text("""#include "Fx.td"
    Pattern Zero => replace op<fx.add>(x: Value, op<fx.const> {value = attr<"#fx.raw<0>">}) with x;
    Pattern Twice => replace op<fx.neg>(op<fx.neg>(x: Value)) with x;""")
    result = run_pdl("fuzz", "-I", RECIPE.parent, "-r", rules, "--examples", 6, cwd=tmp_path)
    assert "2 of 2 rules fired" in result.stdout + result.stderr
