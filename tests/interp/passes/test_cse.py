import sys

import pytest

from interp.passes.cse import eliminate_common_subexpressions as cse
from interp.passes.dce import eliminate_dead_code
from interp.passes.dedup import deduplicate
from tests.interp.passes.cleaning import check, clean, read
from tests.support import MODELS, run


def test_equal_ops_merge_and_the_rest_of_the_text_stays():
    check(
        cse,
        """
  func.func @f(%a: i32, %m: memref<i32>) {
    %first = arith.addi %a, %a : i32 loc("here")  // the first
-   %second = arith.addi %a, %a : i32 loc("there")
    %flagged = arith.addi %a, %a overflow<nsw> : i32
    %tagged = arith.addi %a, %a {toy.tag} : i32
    %p = arith.muli %first, %a : i32
-   %q = arith.muli %second, %a : i32
    %load = memref.load %m[] : memref<i32>
    %again = memref.load %m[] : memref<i32>
    %buffer = memref.alloc() : memref<i32>
    %other = memref.alloc() : memref<i32>
    %zero = arith.constant 0.0 : f32
    %negative = arith.constant -0.0 : f32
-   "toy.use"(%second,  %q) : (i32, i32) -> ()  // all of them
+   "toy.use"(%first,  %p) : (i32, i32) -> ()  // all of them
    return
  }
""",
    )


def test_swapped_operands_merge_only_where_that_is_exact():
    check(
        cse,
        """
  func.func @f(%a: i32, %b: i32, %x: f32, %y: f32, %z: tensor<complex<f32>>) {
    %0 = arith.addi %a, %b : i32
-   %1 = arith.addi %b, %a : i32
    %2 = arith.subi %a, %b : i32
    %3 = arith.subi %b, %a : i32
    %4 = arith.mulf %x, %y : f32
-   %5 = arith.mulf %y, %x : f32
    %6 = arith.maxnumf %x, %y : f32
    %7 = arith.maxnumf %y, %x : f32
    %w = stablehlo.negate %z : tensor<complex<f32>>
    %8 = stablehlo.multiply %z, %w : tensor<complex<f32>>
    %9 = stablehlo.multiply %w, %z : tensor<complex<f32>>
    return
  }
""",
    )


def test_only_a_dominating_block_gives_its_ops():
    check(
        cse,
        """
  func.func @f(%a: i32, %c: i1) -> i32 {
    cf.br ^top
  ^left:
-   %0 = arith.addi %a, %a : i32
    %1 = arith.muli %a, %a : i32
    cf.br ^end
  ^top:
    %2 = arith.addi %a, %a : i32
    cf.cond_br %c, ^left, ^end
  ^end:
    %3 = arith.muli %a, %a : i32
    return %3 : i32
  }
""",
    )


def test_calls_merge_if_the_callee_has_no_effect():
    check(
        cse,
        """
  func.func @f() {
    %0 = call @pure() : () -> i32
-   %1 = call @pure() : () -> i32
    %2 = call @fresh() : () -> memref<i32>
    %3 = call @fresh() : () -> memref<i32>
    %4 = call @declared() : () -> i32
    %5 = call @declared() : () -> i32
    return
  }
  func.func @pure() -> i32 {
    %0 = arith.constant 1 : i32
    return %0 : i32
  }
  func.func @fresh() -> memref<i32> {
    %0 = memref.alloc() : memref<i32>
    return %0 : memref<i32>
  }
  func.func private @declared() -> i32
""",
    )


def test_ops_with_regions_merge_by_structure():
    def branch(name, operands):
        return (
            f"%{name} = scf.if %c -> i32 {{ %{name}0 = arith.subi {operands} : i32 "
            f"scf.yield %{name}0 : i32 }} else {{ scf.yield %a : i32 }}"
        )

    check(
        cse,
        f"""
  func.func @f(%a: i32, %b: i32, %c: i1) {{
    {branch("w", "%a, %b")}
    {branch("x", "%b, %a")}
-   {branch("y", "%a, %b")}
-   {branch("z", "%b, %a")}
    return
  }}
""",
    )


def test_nothing_enters_or_leaves_the_region_of_an_unknown_op():
    check(
        cse,
        """
  func.func @f() {
    %0 = arith.constant 1 : i32
    "toy.kernel"() ({
      %1 = arith.constant 1 : i32
-     %2 = arith.constant 1 : i32
    }) : () -> ()
    return
  }
""",
    )


def test_a_graph_may_use_values_before_their_definitions():
    check(
        cse,
        """
  "toy.graph"() ({
  ^bb0(%x: i32):
-   "toy.use"(%p, %q) : (i32, i32) -> ()
+   "toy.use"(%p, %p) : (i32, i32) -> ()
    %p = arith.muli %a, %a : i32
-   %q = arith.muli %b, %b : i32
-   %b = arith.addi %x, %x : i32
    %a = arith.addi %x, %x : i32
    %ring = arith.addi %ring, %x : i32
  }) : () -> ()
""",
    )


def test_a_constant_is_shared_between_regions_only_if_that_saves_one():
    counts = check(
        cse,
        """
  func.func @f(%c: i1) {
+   %v0 = arith.constant 1 : i32
    scf.if %c {
-     %0 = arith.constant 1 : i32
      %alone = arith.constant 2 : i32
-     "toy.use"(%0) : (i32) -> ()
+     "toy.use"(%v0) : (i32) -> ()
    }
-   %1 = arith.constant 1 : i32
-   "toy.use"(%1) : (i32) -> ()
+   "toy.use"(%v0) : (i32) -> ()
    return
  }
""",
    )
    assert counts["constants shared"] == 1


def test_an_index_belongs_to_its_own_linalg_op():
    def generic(body):
        return f"""%r = "linalg.generic"(%t) <{{indexing_maps = [affine_map<(i) -> (i)>],
          iterator_types = [#linalg.iterator_type<parallel>],
          operandSegmentSizes = array<i32: 0, 1>}}> ({{
        ^bb0(%out: index):
          %i = "linalg.index"() <{{dim = 0}}> : () -> index
          {body}
          "linalg.yield"(%i) : (index) -> ()
        }}) : (tensor<4xindex>) -> tensor<4xindex>"""

    inner = generic("").replace("%r", "%s").replace("%i", "%j").replace("%out", "%own")
    check(cse, f"func.func @f(%t: tensor<4xindex>) {{\n{generic(inner)}\nreturn\n}}")


def large(first, last):
    return f'dense<"0x{first:02X}{"00" * 998}{last:02X}"> : tensor<1000xi8>'


def test_large_constants_are_compared_by_value_and_decoded_only_if_need_be():
    listed = f"dense<[{'0, ' * 999}2]> : tensor<1000xi8>"
    values = [large(1, 0), large(1, 0), large(2, 0), large(0, 1), large(0, 2), listed]
    module = read("".join(f"%{n} = arith.constant {v}\n" for n, v in enumerate(values)))
    assert cse(module)["ops merged"] == 2
    decoded = {op.results[0].name: op.attributes["value"].is_decoded for op in module.ops()}
    assert decoded == {"%0": False, "%2": False, "%3": True, "%4": True}


def test_regions_may_be_deep():
    opening = "".join(f"%k{n} = arith.constant 1 : i32\nscf.if %c {{\n" for n in range(500))
    body = opening + '"toy.use"(%k499) : (i32) -> ()\n' + "}\n" * 500
    text = "".join(f"func.func private @{f}(%c: i1) {{\n{body}return\n}}\n" for f in "fg")
    assert clean(cse, text)[1]["ops merged"] == 998
    assert clean(deduplicate, text)[1]["functions merged"] == 1
    assert clean(eliminate_dead_code, text.replace("private", ""))[1]["ops removed"] == 998


SCALAR_BODIES = """
func.func @main(%x: tensor<4xf32>, %y: tensor<f32>) -> (tensor<4xf32>, tensor<f32>, tensor<f32>) {
  %n = stablehlo.negate %y : tensor<f32>
  %sorted = "stablehlo.sort"(%x) <{dimension = 0 : i64}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %two = stablehlo.constant dense<2.0> : tensor<f32>
    %minus = stablehlo.negate %two : tensor<f32>
    %p = stablehlo.multiply %a, %minus : tensor<f32>
    %q = stablehlo.multiply %b, %minus : tensor<f32>
    %less = stablehlo.compare LT, %p, %q : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<4xf32>) -> tensor<4xf32>
  %c = stablehlo.constant dense<2.0> : tensor<f32>
  %d = stablehlo.negate %c : tensor<f32>
  %loop = stablehlo.while(%i = %y) : tensor<f32>
  cond {
    %two = stablehlo.constant dense<2.0> : tensor<f32>
    %less = stablehlo.compare LT, %i, %two : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  } do {
    %e = stablehlo.negate %c : tensor<f32>
    %sum = "stablehlo.reduce"(%x, %c) <{dimensions = array<i64: 0>}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %two = stablehlo.constant dense<2.0> : tensor<f32>
      %minus = stablehlo.negate %two : tensor<f32>
      %max = stablehlo.maximum %a, %b : tensor<f32>
      %floor = stablehlo.maximum %max, %minus : tensor<f32>
      stablehlo.return %floor : tensor<f32>
    }) : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
    %next = stablehlo.subtract %sum, %e : tensor<f32>
    stablehlo.return %next : tensor<f32>
  }
  return %sorted, %loop, %d : tensor<4xf32>, tensor<f32>, tensor<f32>
}
"""


@pytest.mark.jax
def test_xla_compiles_bodies_that_share_only_constants(tmp_path):
    result, _ = clean(cse, SCALAR_BODIES)
    assert (result.count("stablehlo.constant"), result.count("stablehlo.negate")) == (1, 4)
    paths = tmp_path / "before.mlir", tmp_path / "after.mlir"
    for path, text in zip(paths, (SCALAR_BODIES, result), strict=True):
        path.write_text(text)
    verdict = run(sys.executable, MODELS / "run_stablehlo.py", *paths)
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr
