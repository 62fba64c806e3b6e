"""A rule's list against an op with another number of groups. The answers are MLIR 22's."""

import pdl

VIEW = "memref<?xf32, strided<[1], offset: ?>>"
TEXT = f"""func.func @f(%m: memref<?xf32>, %a: index, %b: index) {{
  %0 = memref.subview %m[%a] [%b] [1] : memref<?xf32> to {VIEW}
  return
}}"""


def rewritten(entries, text=TEXT, name="memref.subview"):
    rule = f"Pattern => replace op<{name}>({entries}) with op<toy.new>(last);"
    return pdl.rewrite(text, pdl.parse_rules(rule))


def test_segment_sizes_bind_a_shorter_list():
    assert '"toy.new"(%a)' in rewritten("_: Value, last: ValueRange").text


def test_a_list_with_more_entries_than_segments_does_not_match():
    text = """%a = "toy.a"() : () -> i32
    "toy.k"(%a, %a, %a) {operandSegmentSizes = array<i32: 2, 1>} : (i32, i32, i32) -> ()"""
    assert not rewritten("_: Value, _: Value, last: ValueRange", text, "toy.k").changed


def test_without_segment_sizes_a_last_range_takes_the_rest():
    text = "func.func @f(%a: i32, %b: i32) {\n call @f(%a, %b) : (i32, i32) -> ()\n return\n}"
    assert '"toy.new"(%b)' in rewritten("_: Value, last: ValueRange", text, "func.call").text
