"""The shortcuts for common phrases give what the full parser gives, errors too."""

import pytest

from interp.support.diagnostics import PdlError, Source
from interp.tables.literals import parse_attribute
from interp.text.printer import print_module
from interp.text.reader import read_module

# The first op teaches the reader its types and properties; the edits are made after it.
KNOWN = """\
%0:2 = "toy.pair"() <{k = 1}> ({
^bb0(%a: i1, %b: i8):
  "toy.end"() <{}> : () -> ()
}) : () -> (i1, i8)
"""
EDITED = """\
%1:2 = "toy.pair"(%0#0, %0#1) <{k = 1}> ({
^bb0(%a: i1, %b: i8):
  %2 = "toy.late"(%3#1, %a) <{}> : (i8, i1) -> i1
  %3:2 = "toy.pair"(%2) {k = 1} : (i1) -> (i1, i8)
}) : (i1, i8) -> (i1, i8)
func.func private @f(%a: i1, %b: i8) {
  %4 = arith.addi %b, %b : i8
  return
}
"""


def reading(text, fast):
    try:
        module = read_module(Source("in", text), fast=fast)
    except PdlError as problem:
        return str(problem)
    spans = [(op.start, op.end, [value.name for value in op.results]) for op in module.ops()]
    return print_module(module, "generic"), spans


def test_the_sample_is_valid():
    _, spans = reading(KNOWN + EDITED, True)
    assert [names for _, _, names in spans if len(names) > 1] == [
        [f"%{number}#0", f"%{number}#1"] for number in (0, 1, 3)
    ]


@pytest.mark.parametrize("patch", ["", " ", "\n", ", ", "0", "1", "a", "#1", ":", ")", "%0", "//"])
@pytest.mark.parametrize("removed", [0, 1, 2])
def test_every_small_edit_reads_as_in_the_full_parser(patch, removed):
    for at in range(len(EDITED)):
        text = KNOWN + EDITED[:at] + patch + EDITED[at + removed :]
        assert reading(text, True) == reading(text, False), text


@pytest.mark.parametrize(
    "value", ['"x"', '""', '"x" : i32', r'"\41\""', r'"\\"', '"a, b = 1}"', '"é"', '"[~!#]"']
)
def test_a_string_in_a_dictionary_is_what_it_is_alone(value):
    entries = parse_attribute(f"{{a = {value}, b = {value}}}").items()
    assert dict(entries) == dict.fromkeys("ab", parse_attribute(value))
