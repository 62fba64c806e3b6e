import pytest

from interp.passes.dce import eliminate_dead_code as dce
from tests.interp.passes.cleaning import check, clean, read
from tests.support import mlir_opt


def test_a_chain_goes_and_comments_and_names_stay():
    counts = check(
        dce,
        """
  // Before.
  func.func @f(%input: i32, %unused: i32) -> i32 {
    // About the sum.
-   %a = arith.addi %input, %input : i32
-   %b = arith.divsi %a, %input : i32
    %kept   = arith.muli %input, %input : i32  // spaced as I like
    return %kept : i32
  }
""",
    )
    assert counts["ops removed"] == 2


def test_effects_are_seen_through_regions_and_calls():
    check(
        dce,
        """
  func.func @f(%c: i1, %m: memref<i32>, %x: i32) {
    scf.if %c {
-     %unused = memref.load %m[] : memref<i32>
      func.call @outer(%m, %x) : (memref<i32>, i32) -> ()
    }
-   scf.if %c {
-     %r = func.call @recursive(%x) : (i32) -> i32
-   }
-   %buffer = memref.alloc() : memref<i32>
    %d = call @declared() : () -> i32
    return
  }
  func.func private @declared() -> i32
  func.func private @outer(%m: memref<i32>, %x: i32) {
    call @inner(%m, %x) : (memref<i32>, i32) -> ()
    return
  }
  func.func private @inner(%m: memref<i32>, %x: i32) {
    call @outer(%m, %x) : (memref<i32>, i32) -> ()
    memref.store %x, %m[] : memref<i32>
    return
  }
- func.func private @recursive(%x: i32) -> i32 {
-   %y = call @recursive(%x) : (i32) -> i32
-   return %y : i32
- }
""",
    )


def test_linalg_stays_on_buffers_and_goes_on_tensors():
    check(
        dce,
        """
  func.func @f(%t: tensor<4xf32>, %m: memref<4xf32>, %x: f32) {
-   %0 = "linalg.fill"(%x, %t) <{operandSegmentSizes = array<i32: 1, 1>}> ({
-   ^bb0(%in: f32, %out: f32):
-     "linalg.yield"(%in) : (f32) -> ()
-   }) : (f32, tensor<4xf32>) -> tensor<4xf32>
    "linalg.fill"(%x, %m) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%in: f32, %out: f32):
      "linalg.yield"(%in) : (f32) -> ()
    }) : (f32, memref<4xf32>) -> ()
    return
  }
""",
    )


def test_an_unknown_op_stays_but_a_dead_cycle_in_it_goes():
    check(
        dce,
        """
  "toy.graph"() ({
-   %a = arith.addi %b, %b : i32
-   %b = arith.addi %a, %a : i32
    %c = "toy.unknown"() : () -> i32
  }) : () -> ()
  "toy.global"() {sym_name = "g", sym_visibility = "private"} : () -> ()
""",
    )


BRANCHING = """
func.func @f(%n: i32, %c: i1) -> i32 {
  cf.br ^loop(%n, %n : i32, i32)
^loop(%dead: i32, %live: i32):
  %next = arith.muli %dead, %dead : i32
  %sum = arith.addi %live, %n : i32
  cf.cond_br %c, ^loop(%next, %sum : i32, i32), ^choose(%next : i32)
^choose(%spare: i32):
  cf.switch %n : i32, [default: ^end(%sum : i32), 1: ^loop(%spare, %sum : i32, i32)]
^end(%result: i32):
  return %result : i32
}
"""


@pytest.mark.mlir
def test_a_dead_cycle_through_block_arguments_goes():
    result, counts = clean(dce, BRANCHING)
    assert (counts["ops removed"], counts["block arguments removed"]) == (1, 2)
    assert "^loop(%live: i32):" in result
    assert "arith.muli" not in mlir_opt(result)


def test_what_an_unknown_branch_may_pass_stays():
    check(
        dce,
        """
  func.func @f(%n: i32) {
    %0 = arith.addi %n, %n : i32
    cf.br ^loop(%0 : i32)
  ^loop(%i: i32):
    %1 = arith.muli %n, %n : i32
    "toy.jump"(%1)[^loop] : (i32) -> ()
  }
""",
    )


@pytest.mark.parametrize(
    "user",
    [
        '"toy.op"() {a = [{b = @"f g"}]} : () -> ()',
        '"toy.op"() <{a = @"f g"::@inner}> : () -> ()',
        '"toy.op"() {a = #toy.ref<to = @"f\\20g">} : () -> ()',
        '"toy.op"() {a = distinct[0]<@"f g">} : () -> ()',
        '#a = [@"f g"]\n#b = #toy.x<#a>\n"toy.op"() {a = #toy.y<#b>} : () -> ()',
        '!t = !toy.closure<@"f g">\n"toy.op"() {a = tuple<!toy.box<!t>>} : () -> ()',
        '%0 = "toy.op"() : () -> tensor<1xf32, @"f g">',
        '"toy.op"() ({\n^bb0(%x: !toy.closure<@"f g">):\n}) : () -> ()',
        '#l = loc(fused<@"f g">["a"])\n"toy.op"() : () -> () loc(#l)',
        'module { "toy.op"() {a = @"f g"} : () -> () }',
        'module attributes {toy.entry = @"f g"} { }',
    ],
)
def test_a_reference_counts_wherever_it_is(user):
    check(dce, f'func.func private @"f g"()\n- func.func private @f()\n{user}\n')


def test_each_table_has_its_own_names():
    check(
        dce,
        """
  "toy.op"() {to = @a::@f} : () -> ()
- memref.global "private" @unused : memref<i32> = dense<0>
- func.func private @g()
  module @a attributes {sym_visibility = "private"} {
    func.func private @f() attributes {toy.next = @g}
    func.func private @g()
-   func.func private @h()
    func.func nested @seen_from_outside()
  }
- module @b attributes {sym_visibility = "private"} {
-   func.func @f() { return }
- }
  "toy.module"() ({
    func.func private @may_be_used_by_its_holder()
  }) : () -> ()
""",
    )


def test_an_export_keeps_the_function_in_its_executable():
    check(
        dce,
        """
  "flow.executable"() <{sym_name = "e"}> ({
    "flow.executable.export"() <{function_ref = @f, sym_name = "x"}> : () -> ()
    "hal.executable.export"() <{sym_name = "by_name"}> : () -> ()
    builtin.module {
      func.func private @f() { return }
      func.func private @by_name() { return }
-     func.func private @g() { return }
    }
  }) : () -> ()
""",
    )


COLLECTIVES = """
  func.func @main(%x: tensor<4xf32>, %t: !stablehlo.token) {
    %0 = "stablehlo.outfeed"(%x, %t) : (tensor<4xf32>, !stablehlo.token) -> !stablehlo.token
    %1:2 = "stablehlo.infeed"(%t) : (!stablehlo.token) -> (tensor<4xf32>, !stablehlo.token)
    %2 = "stablehlo.collective_permute"(%x) <{source_target_pairs = dense<0> : tensor<1x2xi64>}>
      : (tensor<4xf32>) -> tensor<4xf32>
?   %3 = "stablehlo.collective_permute"(%x) <{source_target_pairs = dense<0> : tensor<1x2xi64>,
?     channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>}>
?     : (tensor<4xf32>) -> tensor<4xf32>
    stablehlo.custom_call @run() {called_computations = [@noisy]} : () -> ()
-   %4 = stablehlo.composite "toy.id" %x {decomposition = @id} : (tensor<4xf32>) -> tensor<4xf32>
    return
  }
  func.func private @noisy() {
    "toy.print"() : () -> ()
    return
  }
- func.func private @id(%x: tensor<4xf32>) -> tensor<4xf32> { return %x : tensor<4xf32> }
"""


def test_only_collectives_across_partitions_go_and_only_when_asked():
    check(dce, COLLECTIVES.replace("?", " "))
    check(dce, COLLECTIVES.replace("?", "-"), collectives=True)


def test_an_effect_is_found_at_the_end_of_a_long_chain_of_calls():
    calls = "".join(
        f"func.func private @f{n}() {{\n call @f{n + 1}() : () -> ()\n return\n}}\n"
        for n in range(3000)
    )
    main = "func.func @main() {\n call @f0() : () -> ()\n return\n}\n"
    assert dce(read(main + calls + "func.func private @f3000()"))["changes"] == 0
    pure = "func.func private @f3000() { return }"
    assert dce(read(main + calls + pure))["symbols removed"] == 3001


def test_a_module_in_generic_form_keeps_its_block():
    result, _ = clean(dce, '"builtin.module"() ({\n  func.func private @f()\n}) : () -> ()\n')
    assert result == '"builtin.module"() ({\n^bb0:\n}) : () -> ()\n'
