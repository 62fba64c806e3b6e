"""Warnings about references to missing symbols."""

import pytest

import pdl
from interp.driver import references
from pdl.natives import SymbolRefAttr, rewrite

INPUT = """func.func private @helper() -> i32
func.func @main() {
  %0 = "t.a"() : () -> i32
  "t.use"(%0) {known = @helper, external = @elsewhere} : (i32) -> ()
  return
}
"""
FUNCTION = 'op<func.func> {sym_name = attr<"\\"helper\\"">}'


@rewrite
def Rename(rewriter, op):
    rewriter.set_attributes(op, {"sym_name": pdl.natives.StringAttr("other")})


@rewrite
def Refer(rewriter, op):
    rewriter.set_attributes(op, {"f": SymbolRefAttr("nowhere")})


def notes(rule, **options):
    text = f"Rewrite Rename(op: Op); Rewrite Refer(op: Op); Pattern Slip {rule}"
    return pdl.rewrite(INPUT, pdl.parse_rules(text, natives=[Rename, Refer]), **options).notes


@pytest.mark.parametrize(
    ("rule", "line", "message"),
    [
        ('=> replace op<t.a> with op<func.call> {callee = attr<"@helpr">};', 3,
         "'func.call' refers to @helpr, but there is no such symbol; did you mean 'helper'?"),
        ('=> replace op<t.a> with op<t.b> {k = attr<"[{f = @main::@inner}]">};', 3,
         "'t.b' refers to @main::@inner, but there is no such symbol"),
        ("{ let root = op<t.use>; rewrite root with { Refer(root); }; }", 4,
         "'t.use' refers to @nowhere, but there is no such symbol"),
        (f"=> erase {FUNCTION};", 4, "'t.use' refers to @helper, which was removed or renamed"),
        (f"{{ let root = {FUNCTION}; rewrite root with {{ Rename(root); }}; }}", 4,
         "'t.use' refers to @helper, which was removed or renamed"),
    ],
)  # fmt: skip
def test_a_warning_names_the_rule(rule, line, message):
    (warning,) = notes(rule)
    assert (warning.severity, warning.rule, warning.place.line) == ("warning", "Slip", line)
    assert warning.message == message


def test_only_the_first_warnings_suggest_a_name():
    names = ", ".join(f"@helper{n}" for n in range(12))
    warnings = notes(f'=> replace op<t.a> with op<t.b> {{k = attr<"[{names}]">}};')
    assert ["did you mean" in one.message for one in warnings] == [True] * 10 + [False] * 2


def test_no_warning_for_what_is_there_or_was_never_there():
    assert notes('=> replace op<t.a> with op<func.call> {callee = attr<"@helper">};') == ()


def test_other_rules_cost_no_search(monkeypatch):
    monkeypatch.delattr("interp.ir.symbols.Symbols")
    monkeypatch.delattr(references.MissingSymbols, "note")
    assert notes("=> replace op<t.a> with op<t.b>;") == ()
