import zlib

import pytest

from pdl import PdlError, parse_rules
from pdl.tools.reduce import reduce
from tests.support import MODELS, jax_generic, mlir_opt, run


def containing(*words):
    return lambda text: all(word in text for word in words)


def candidates_of(text, *tests, **options):
    seen = {}
    for test in tests:
        reduce(text, lambda one, test=test: seen.setdefault(one, True) and test(one), **options)
    return list(seen)


def erratic(original, seed):
    """Accepts a third of all candidates that are not much smaller, so that every step is tried."""
    return lambda text: (
        text == original
        or (len(text) > len(original) * 0.6 and zlib.crc32(text.encode(), seed) % 3 == 0)
    )


def test_gpt2_goes_to_a_few_ops_in_few_runs():
    runs = []
    text = (MODELS / "gpt2.generic.mlir").read_text()
    result = reduce(text, lambda one: runs.append(one) or "stablehlo.tanh" in one)
    assert (result.original_size, result.size) == (613, 4)
    assert result.runs == len(runs) == len(set(runs)) <= 100
    assert '"stablehlo.tanh"(' in result.text


def test_a_lost_value_becomes_an_argument_that_callers_supply():
    text = """\
// Keep me.
func.func @main(%unused: f32) -> i32 {
  %0 = call @helper() : () -> i32  // Not me.
  return %0 : i32
}
func.func private @helper() -> i32 attributes {toy.note = "x"} {
  %a = arith.constant 6 : i32
  %product = arith.muli %a, %a : i32
  return %product : i32
}
"""
    result = reduce(text, containing("call @helper", "arith.muli", "Keep me"))
    assert result.text == (
        "// Keep me.\n"
        "func.func @main(%v1: i32) {\n"
        "  call @helper(%v1) : (i32) -> ()\n"
        "  return\n"
        "}\n"
        "func.func private @helper(%v0: i32) {\n"
        "  %product = arith.muli %v0, %v0 : i32\n"
        "  return\n"
        "}\n"
    )


def test_ops_of_a_made_up_dialect_lose_operands_results_and_attributes():
    text = """\
%0 = "toy.source"() : () -> i32
%1:2 = "toy.bug"(%0, %0) {cause = 1, noise = 2} : (i32, i32) -> (i32, f32)
"toy.sink"(%1#1) : (f32) -> ()
"""
    assert reduce(text, containing("cause")).text == '"toy.bug"() {cause = 1 : i64} : () -> ()\n'


def test_locations_aliases_and_large_constants_go():
    text = f"""\
#used = #toy.inner<1>
#unused = #toy.other<2>
%0 = arith.constant {{toy.a = #toy.outer<#used>}} dense<{list(range(50))}> : tensor<50xi32> loc(#l)
#l = loc("model.py":1:2)
"""
    assert reduce(text, containing("toy.outer")).text == (
        "#used = #toy.inner<1>\n"
        "%0 = arith.constant {toy.a = #toy.outer<#used>} dense<0> : tensor<50xi32>\n"
    )


STRUCTURED = """\
#map = affine_map<(i) -> (i)>
memref.global "private" @table : memref<4xf32> = dense<1.0>
func.func @main(%n: index, %c: i1, %t: tensor<4xf32> {toy.a}) -> (f32 {toy.r}, tensor<4xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %m = memref.get_global @table : memref<4xf32>
  %start = memref.load %m[%zero] : memref<4xf32>
  %sum = scf.for %i = %zero to %n step %one iter_args(%acc = %start) -> f32 {
    %0 = scf.if %c -> f32 {
      %1 = math.tanh %acc : f32
      scf.yield %1 : f32
    } else {
      %1:2 = func.call @pair(%acc, %c) : (f32, i1) -> (f32, i32)
      scf.yield %1#0 : f32
    }
    scf.yield %0 : f32
  }
  scf.parallel (%i) = (%zero) to (%n) step (%one) {
    memref.store %sum, %m[%i] : memref<4xf32>
  }
  %u = "linalg.generic"(%t) <{indexing_maps = [#map], operandSegmentSizes = array<i32: 0, 1>,
      iterator_types = [#linalg.iterator_type<parallel>]}> ({
  ^bb0(%x: f32):
    %i = "linalg.index"() <{dim = 0}> : () -> index
    %y = tensor.extract %t[%i] : tensor<4xf32>
    "linalg.yield"(%y) : (f32) -> ()
  }) : (tensor<4xf32>) -> tensor<4xf32>
  %f = func.constant @taken : (f32) -> f32
  %r = func.call_indirect %f(%sum) : (f32) -> f32
  return %r, %u : f32, tensor<4xf32>
}
func.func private @taken(%x: f32) -> f32 {
  %0 = arith.fptosi %x : f32 to i8
  %1 = arith.sitofp %0 : i8 to f32
  return %1 : f32
}
func.func private @pair(%x: f32, %c: i1) -> (f32, i32) {
  %k = arith.constant 3 : i32
  cf.cond_br %c, ^again(%k : i32), ^end(%x : f32)
^again(%j: i32):
  %0:2 = call @pair(%x, %c) : (f32, i1) -> (f32, i32)
  %1 = math.cos %0#0 : f32
  cf.switch %j : i32, [default: ^end(%1 : f32), 1: ^again(%0#1 : i32)]
^end(%y: f32):
  return %y, %k : f32, i32
}
"""


@pytest.mark.parametrize("word", ["math.tanh", "math.cos"])
def test_regions_and_branches_around_an_op_go(word):
    assert reduce(STRUCTURED, containing(word)).size == 3


@pytest.mark.mlir
def test_every_candidate_is_valid_for_mlir():
    words = [
        "math.tanh math.cos",
        "linalg.index scf.parallel",
        "@taken( func.call sitofp",
        "^again",
    ]
    tests = [containing(*some.split()) for some in words]
    seen = candidates_of(STRUCTURED, *tests, erratic(STRUCTURED, 0), erratic(STRUCTURED, 1))
    assert len(seen) > 200
    mlir_opt("\n// -----\n".join(seen), "--split-input-file")


@pytest.mark.jax
@pytest.mark.parametrize("name", ["control.mlir", "control.generic.mlir", "mlp.loc.mlir"])
def test_every_candidate_is_valid_for_jaxlib(name):
    text = (MODELS / name).read_text()
    words = [
        word for word in ("stablehlo.sort", "stablehlo.while", "call", "maximum") if word in text
    ]
    seen = candidates_of(text, containing(*words))
    assert len(seen) > 10
    for candidate in seen:
        jax_generic(candidate)


AFFINE = """\
func.func @f(%m: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    %0 = affine.load %m[%i] : memref<8xf32>
    %1 = arith.addf %0, %x : f32
    affine.store %1, %m[%i] : memref<8xf32>
  }
  return
}
"""
LLVM = """\
func.func @f(%p: !llvm.ptr, %x: f32) {
  %0 = llvm.load %p : !llvm.ptr -> f32
  %1 = arith.addf %0, %x : f32
  llvm.store %1, %p : f32, !llvm.ptr
  return
}
"""


@pytest.mark.mlir
@pytest.mark.parametrize("is_generic", [False, True])
@pytest.mark.parametrize(("dialect", "custom"), [("affine", AFFINE), ("llvm", LLVM)])
def test_a_real_dialect_stays_valid_with_or_without_a_table(dialect, custom, is_generic):
    text = mlir_opt(custom) if is_generic else custom
    seen = candidates_of(text, containing(f"{dialect}.store"), opt_tool=None)
    assert any(f"{dialect}.store" in one and f"{dialect}.load" not in one for one in seen)
    mlir_opt("\n// -----\n".join(seen), "--split-input-file")


@pytest.mark.mlir
def test_a_named_tool_must_accept_each_candidate():
    text = '"test.string_attr_with_type"() {attr = "a" : i32} : () -> ()\n'
    seen = candidates_of(text, containing("test."), opt_tool="mlir-opt-22")
    for candidate in seen:
        assert run("mlir-opt-22", "--allow-unregistered-dialect", stdin=candidate).returncode == 0


def test_the_users_rules_are_tried_one_place_at_a_time():
    rules = parse_rules("Pattern => replace op<toy.long_name> with op<toy.short>;")
    text = '"toy.long_name"() : () -> ()\n' * 2

    def test(one):
        return one.count("toy.") == 2 and "long_name" in one

    assert reduce(text, test).text == text
    assert reduce(text, test, rules).text.count("toy.short") == 1


def test_rules_that_loop_reduce_nothing():
    rules = parse_rules("Pattern with recursion => replace op<toy.a> with op<toy.a>;")
    text = '"toy.a"() : () -> ()\n'
    assert reduce(text, containing("toy.a"), rules).text == text


def test_a_rule_file_loses_rules_and_unused_helpers():
    text = """\
#include "std.pdll"

Constraint Needed(v: Value);
Constraint Spare(v: Value);

// The first.
Pattern First => erase op<toy.a>(x: Spare);

Pattern Second {
  erase op<toy.b>(x: Needed);  // a comment
}

Pattern Third => erase op<toy.c>;
"""
    result = reduce(text, containing("Second"), name="rules.pdll")
    assert (result.original_size, result.size) == (3, 1)
    assert result.text == (
        "Constraint Needed(v: Value);\nPattern Second {\n  erase op<toy.b>(x: Needed);\n}\n\n"
    )


def test_a_file_of_pattern_ops_loses_patterns():
    def pattern(name):
        return f"""pdl.pattern @{name} : benefit(1) {{
  %0 = operation "toy.{name}"
  rewrite %0 {{
    erase %0
  }}
}}
"""

    assert reduce("".join(map(pattern, "abc")), containing("toy.b")).text == pattern("b")


def test_jobs_give_the_same_result():
    test = containing("math.", "scf.yield", "func.call")
    assert reduce(STRUCTURED, test, jobs=3).text == reduce(STRUCTURED, test).text


def test_an_input_that_is_not_interesting_is_refused():
    with pytest.raises(PdlError, match=r"a\.mlir:1:1: error: the input is not interesting"):
        reduce(STRUCTURED, containing("absent"), name="a.mlir")
