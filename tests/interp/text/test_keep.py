"""The default printing changes only what must change."""

import pytest

import pdl
from interp.ir.attributes import UNIT
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import Source
from interp.text.printer import print_module
from interp.text.reader import read_module
from tests.support import mlir_opt, run_pdl

UNWRAP = "Pattern Unwrap => replace op<toy.wrap>(x: Value) with x;"
RENAME = "Pattern Rename => replace op<toy.old>(xs: ValueRange) with op<toy.new>(xs);"
EXPAND = """Pattern Expand => replace op<toy.twice>(x: Value) -> (t: Type)
  with op<arith.addi>(op<arith.muli>(x, x) -> (t), x);"""
FUSE = "Pattern Fuse => replace op<toy.old>(op<toy.wrap>(x: Value)) with op<toy.new>(x);"

# Each example is a rule, and a file in which lines marked - give way to those marked +.
EXAMPLES = {
    "a replacement takes the name, the line and the comments": (RENAME, """\
 func.func @f(%a: i32) {
   // above
-  %kept   = "toy.old"(%a) : (i32) -> i32 // beside
+  %kept = "toy.new"(%a) : (i32) -> i32 // beside
   "toy.use"( %kept ) : (i32)->()
   return
 }
"""),
    "results that share a name keep it": (RENAME, """\
-%p:2, %q = "toy.old"() : () -> (i1, i2, i3)
+%p:2, %q = "toy.new"() : () -> (i1, i2, i3)
 "toy.use"(%p, %p#1, %q) : (i1, i2, i3) -> ()
"""),
    "users get only a name, and strings and comments stay": (UNWRAP, """\
 func.func @f(%a: i32) {
-  %w = "toy.wrap"(%a) : (i32) -> i32
-  %w2 = arith.addi   %w,%w {note = "%w"} : i32 // %w
+  %w2 = arith.addi   %a,%a {note = "%w"} : i32 // %w
-  %gone = "toy.wrap"(%a) : (i32) -> i32 // why
+  // why
   return
 }
"""),
    "new ops follow the style and indentation around them": (EXPAND, """\
 func.func @f(%v0: i32) {
-\t%r = "toy.twice"(%v0) : (i32) -> i32
+\t%v1 = arith.muli %v0, %v0 : i32
+\t%r = arith.addi %v1, %v0 : i32
 \treturn
 }
"""),
    "a user whose operand has another type is respelled around its regions": (UNWRAP, """\
 %a = "toy.a"() : () -> i1
-%w = "toy.wrap"(%a) : (i1) -> i8
-"toy.loop"(%w) ({
+"toy.loop"(%a) ({
   // inside
-  "toy.use"(%w) : (i8) -> ()
+  "toy.use"(%a) : (i1) -> ()
-}) : (i8) -> ()
+}) : (i1) -> ()
"""),
    "an emptied block gets the label without which it would be no block": (UNWRAP, """\
 %a = "toy.a"() : () -> i1
 "toy.scope"() ({
-  %w = "toy.wrap"(%a) : (i1) -> i1
+^bb0:
 }) : () -> ()
"""),
    "an implied terminator stays implied": (UNWRAP, """\
 func.func @f(%c: i1) {
-  %w = "toy.wrap"(%c) : (i1) -> i1
-  scf.if %w {
+  scf.if %c {
-    %unused = "toy.wrap"(%c) : (i1) -> i1
   }
   return
 }
"""),
    "the matched ops' locations are fused": (FUSE, """\
 %a = "toy.a"() : () -> i1
 %w = "toy.wrap"(%a) : (i1) -> i1 loc("w")
-"toy.old"(%w) : (i1) -> () loc("f.py":1:2)
+"toy.new"(%a) : (i1) -> () loc(fused["f.py":1:2, "w"])
"""),
    "aliases that are defined later are fused in a new one": (FUSE, """\
 %a = "toy.a"() : () -> i1
 %w = "toy.wrap"(%a) : (i1) -> i1 loc(#w)
-"toy.old"(%w) : (i1) -> () loc(#o)
+"toy.new"(%a) : (i1) -> () loc(#fused0)
 #w = loc("w")
 #o = loc("o")
+#fused0 = loc(fused[#o, #w])
"""),
    "a value is renamed where an inner one would hide it": (UNWRAP, """\
 "toy.graph"() ({
   "toy.inner"() ({
     %a = "toy.rival"() : () -> i1
-    "toy.use"(%w) : (i1) -> ()
+    "toy.use"(%v0) : (i1) -> ()
   }) : () -> ()
-  %a = "toy.a"() : () -> i1
+  %v0 = "toy.a"() : () -> i1
-  %w = "toy.wrap"(%a) : (i1) -> i1
 }) : () -> ()
"""),
}  # fmt: skip


def sides(example):
    lines = example.splitlines(keepends=True)
    return ["".join(line[1:] for line in lines if line[0] != other) for other in "+-"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("name", EXAMPLES)
def test_the_diff_is_small(name, line_end):
    rule, example = EXAMPLES[name]
    before, after = (side.replace("\n", line_end) for side in sides(example))
    assert pdl.rewrite(before, pdl.parse_rules(rule)).text == after


@pytest.mark.mlir
@pytest.mark.parametrize("name", EXAMPLES)
def test_mlir_reads_the_result_as_the_full_print(name):
    rule, example = EXAMPLES[name]
    before, after = sides(example)
    full = pdl.rewrite(before, pdl.parse_rules(rule), style="generic").text
    assert mlir_opt(after) == mlir_opt(full)


def test_a_file_on_one_line():
    text = '%a = "toy.a"() : () -> i1 %w = "toy.wrap"(%a) : (i1) -> i1 "toy.use"(%w) : (i1) -> ()'
    expected = '%a = "toy.a"() : () -> i1 "toy.use"(%a) : (i1) -> ()'
    assert pdl.rewrite(text, pdl.parse_rules(UNWRAP)).text == expected


def test_a_rule_reaches_an_op_that_the_custom_form_only_implies():
    text = """\
func.func @f(%x: tensor<4xf32>, %z: tensor<f32>) {
  %0 = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [0] \
: (tensor<4xf32>, tensor<f32>) -> tensor<f32> // stays
  return
}
"""
    rule = (
        "Pattern => replace op<stablehlo.add>(a: Value, b: Value) with op<stablehlo.maximum>(a, b);"
    )
    assert pdl.rewrite(text, pdl.parse_rules(rule)).text == text.replace(".add", ".maximum")


def test_a_custom_form_that_would_lose_something_is_not_used():
    text = """\
"func.func"() <{function_type = (index) -> (), sym_name = "f"}> ({
^bb0(%n: index):
  "scf.for"(%n, %n, %n) ({
  ^bb0(%i: index loc("the counter")):
    "scf.yield"() : () -> ()
  }) : (index, index, index) -> ()
  "func.return"() : () -> ()
}) : () -> ()
"""
    custom = pdl.rewrite(text, style="custom").text
    assert custom.startswith("func.func @f(%n: index) {")
    assert pdl.rewrite(custom, style="generic").text == text


def test_a_function_whose_label_names_its_arguments_is_respelled_whole():
    module = read_module(Source("f", "func.func @f(i32) {\n^bb0(%a: i32):\n  return\n}\n"))
    Rewriter(module).set_attributes(module.ops()[0], {"toy.mark": UNIT})
    assert print_module(module) == "func.func @f(%a: i32) attributes {toy.mark} {\n  return\n}\n"


def test_a_large_file_is_written_in_pieces_to_the_same_text(tmp_path):
    filler = '"toy.use"(%a) : (i1) -> () // größe\n'
    old = '"toy.old"(%a) : (i1) -> ()\n'
    text = '%a = "toy.a"() : () -> i1\n' + filler * 30_000 + (old + filler) * 200
    (tmp_path / "in.mlir").write_text(text, encoding="utf-8")
    (tmp_path / "rules.pdll").write_text(RENAME)
    printed = run_pdl("rewrite", "-r", "rules.pdll", "in.mlir", cwd=tmp_path).stdout
    assert printed == text.replace("toy.old", "toy.new")


def test_values_without_names_get_them_in_the_order_of_the_changes():
    text = '"toy.a"() : () -> i32\n"toy.b"() : () -> i32\n"toy.use"() : () -> ()\n'
    module = read_module(Source("in", text))
    (a, b, user), rewriter = module.ops(), Rewriter(module)
    rewriter.set_operands(user, a.results)
    rewriter.insert_before(user)
    rewriter.create("toy.new", b.results, types=())
    assert print_module(module).splitlines() == [
        '%v0 = "toy.a"() : () -> i32',
        '%v1 = "toy.b"() : () -> i32',
        '"toy.new"(%v1) : (i32) -> ()',
        '"toy.use"(%v0) : (i32) -> ()',
    ]
