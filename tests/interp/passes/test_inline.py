"""`--inline`."""

import pytest

import pdl
from interp.passes import inline
from interp.passes.components import strongly_connected
from tests.interp.passes.cleaning import check, clean
from tests.support import mlir_opt


def inliner(module):
    return inline.Inliner()(module)


def test_calls_in_calls_and_in_regions():
    counts = check(inliner, """\
 func.func @main(%x: i32, %c: i1) -> i32 {
   %0 = scf.if %c -> i32 {
-    %1:2 = func.call @outer(%x) : (i32) -> (i32, i32)
-    scf.yield %1#1 : i32
+    %v0 = arith.addi %x, %x : i32
+    scf.yield %v0 : i32
   } else {
     scf.yield %x : i32
   }
   return %0 : i32
 }
-func.func private @outer(%x: i32) -> (i32, i32) {
-  %0 = call @inner(%x) : (i32) -> i32
-  return %x, %0 : i32, i32
-}
-func.func private @inner(%x: i32) -> i32 {
-  %0 = arith.addi %x, %x : i32
-  return %0 : i32
-}
""")  # fmt: skip
    assert (counts["calls inlined"], counts["functions removed"]) == (2, 2)


def test_a_function_that_the_location_of_a_call_names_is_not_its_callee():
    check(inliner, """\
 func.func @main(%x: i32) -> i32 {
-  %0 = call @f(%x) : (i32) -> i32 loc(fused<@g>["a":1:1])
+  %0 = arith.addi %x, %x : i32 loc(fused<@g>["a":1:1])
   return %0 : i32
 }
-func.func private @f(%x: i32) -> i32 { %0 = arith.addi %x, %x : i32 return %0 : i32 }
 func.func private @g(%x: i32) -> i32 { %0 = arith.muli %x, %x : i32 return %0 : i32 }
""")  # fmt: skip


CALL = "func.func @main() { call @f() : () -> () return }\n"
PRIVATE = "func.func private @f() { return }\n"
LEFT_ALONE = {
    "public": CALL + "func.func @f() { return }",
    "declared": CALL + "func.func private @f()",
    "recursive": CALL + "func.func private @f() { call @f() : () -> () return }",
    "mutually recursive": CALL
    + "func.func private @f() { call @g() : () -> () return }"
    + "func.func private @g() { call @f() : () -> () return }",
    "recursive by a list": CALL + 'func.func private @f() { "t.a"() {a = [@f]} : () -> () return }',
    "several blocks": CALL + "func.func private @f() { cf.br ^end ^end: return }",
    "no_inline": CALL + "func.func private @f() attributes {no_inline} { return }",
    "outlined": CALL + "func.func private @f() attributes {pdl.outlined} { return }",
    "attribute of the call": CALL.replace("@f()", '@f() {mhlo.sharding = ""}') + PRIVATE,
    "sharded argument": "func.func @main(%x: i1) { call @f(%x) : (i1) -> () return }"
    + 'func.func private @f(%x: i1 {mhlo.sharding = ""}) { return }',
    "other types": "func.func @main(%x: i1) { call @f(%x) : (i1) -> () return }" + PRIVATE,
    "unknown region": 'func.func @main() { "t.r"() ({ func.call @f() : () -> () }) : () -> () '
    + f"return }} {PRIVATE}",
    "no function": "func.call @f() : () -> ()\n" + PRIVATE,
    "decomposition": 'func.func @main() { stablehlo.composite "a.b" {decomposition = @g} : () -> ()'
    + f" return }} func.func private @g() {{ call @f() : () -> () return }} {PRIVATE}",
    "stack memory": "func.func @main(%c: i1) { scf.if %c { func.call @f() : () -> () } return }"
    + "func.func private @f() { %0 = memref.alloca() : memref<i1> return }",
}


@pytest.mark.parametrize("name", LEFT_ALONE)
def test_calls_that_stay(name):
    assert clean(inliner, LEFT_ALONE[name])[1]["changes"] == 0


def test_a_function_with_other_uses_stays():
    text, _ = clean(inliner, CALL + PRIVATE + '"t.take"() {f = @f} : () -> ()')
    assert "call" not in text and PRIVATE in text


def test_a_function_that_a_rule_calls_stays():
    rules = pdl.parse_rules('Pattern => replace op<t.a> with op<func.call> {callee = attr<"@f">};')
    text = CALL.replace("return", '"t.a"() : () -> () return') + PRIVATE
    result = pdl.rewrite(text, rules, inline=True)
    assert "call" not in result.text and not result.notes


@pytest.mark.mlir
@pytest.mark.parametrize("style", ["keep", "generic", "custom"])
def test_branches_and_locations_are_copied(style):
    text = """func.func @main(%x: i32) -> i32 {
  %0 = call @f(%x) : (i32) -> i32 loc(#call)
  %1 = call @f(%0) : (i32) -> i32
  return %1 : i32
}
func.func private @f(%x: i32 {mhlo.layout_mode = "default"}) -> i32 {
  %0 = scf.execute_region -> i32 {
    cf.br ^first
  ^second:
    scf.yield %1 : i32
  ^first:
    %1 = arith.addi %x, %x : i32 loc(#add)
    cf.br ^second
  }
  return %0 : i32
}
#call = loc("a.py":1:1)
#add = loc("b.py":2:2)
"""
    printed = mlir_opt(pdl.rewrite(text, inline=True, style=style).text, "--mlir-print-debuginfo")
    assert printed.count("arith.addi") == 2 and "func.call" not in printed
    assert 'loc(fused["b.py":2:2, "a.py":1:1])' in printed


def chain(length, calls, around="{}"):
    """Each function has one op, and calls the next so many times."""
    functions = ["func.func @main(%c: i1) { call @f0(%c) : (i1) -> () return }"]
    for number in range(length):
        call = f"func.call @f{number + 1}(%c) : (i1) -> () " * calls * (number + 1 < length)
        body = around.format(f'"t.op"() : () -> () {call}')
        functions.append(f"func.func private @f{number}(%c: i1) {{ {body} return }}")
    return "\n".join(functions)


def test_a_long_chain_copies_each_op_once():
    result = pdl.rewrite(chain(500, 1), inline=True)
    assert result.stats.cleanups["inline"]["calls inlined"] == result.text.count("t.op") == 500


def test_growth_is_bounded_over_all_rounds(monkeypatch):
    monkeypatch.setattr(inline, "BASE_GROWTH", 100)
    result = pdl.rewrite(chain(40, 2), inline=True, dce=True, cse=True, dedup=True)
    assert 40 < result.text.count("t.op") < 100 + 11 * 200
    assert result.stats.cleanups["inline"]["functions too large"] > 0


def test_nesting_is_bounded(monkeypatch):
    monkeypatch.setattr(inline, "MAX_NESTING", 10)
    text = pdl.rewrite(chain(30, 1, "scf.if %c {{ {} }}"), inline=True).text
    assert 2 < text.count("func.func") < 10


def test_components_come_after_those_that_they_lead_to():
    edges = {"a": "be", "b": "c", "c": "bd", "d": "", "e": "fd", "f": "ga", "g": "g"}
    found = ["".join(sorted(group)) for group in strongly_connected(edges, edges.get)]
    assert found == ["d", "bc", "g", "aef"]
