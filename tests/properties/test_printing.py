"""However the input is written, MLIR reads the same IR from each style of output."""

import pytest
from hypothesis import given

import pdl
from interp.support.diagnostics import Source
from interp.text.reader import read_module
from tests.properties.drawing import dice, fewer
from tests.properties.untidy import RULES, untidy_module
from tests.support import mlir_opt

_RULES = pdl.parse_rules(RULES)


@pytest.mark.mlir
@fewer(5)
@given(dice)
def test_every_style_gives_the_same_ir(dice):
    outputs = {"keep": [], "generic": [], "custom": []}
    for _ in range(5):
        text = untidy_module(dice)
        options = {"cse": dice.chance(70), "dce": dice.chance(40), "opt_tool": "none"}
        for style, texts in outputs.items():
            texts.append(pdl.rewrite(text, _RULES, style=style, **options).text)
    kept, generic, custom = (
        mlir_opt("\n// -----\n".join(texts), "--split-input-file") for texts in outputs.values()
    )
    assert kept == generic == custom


@fewer(2)
@given(dice)
def test_operands_stand_where_the_printer_takes_them_to(dice):
    """An op that the fast reader took has no recorded places."""
    text = untidy_module(dice)
    fast, full = (read_module(Source("in", text), fast=fast) for fast in (True, False))
    for op in fast.ops():
        if op.operands and not op.origin:
            signs = tuple(at for at in range(op.start + 1, op.end) if text[at] == "%")
            assert fast.operand_places.get(op.start, signs) == full.operand_places[op.start]
