"""Outside the documented departures, MLIR builds our matcher and gives our results."""

import re

import pytest
from hypothesis import assume, given

import pdl
from pdl.tools.emit import emit
from pdl.tools.fuzz.generate.modules import random_module
from tests.properties.drawing import cases, dice, fewer
from tests.support import mlir_opt, run

pytestmark = pytest.mark.mlir


def mlir_patterns(case):
    result = run("mlir-pdll-22", "-x", "mlir", stdin=case.rules.decode())
    assert result.returncode == 0, result.stderr
    return result.stdout


def without_rewriter_names(text):
    for number, name in enumerate(dict.fromkeys(re.findall(r"@rewriters::@(\w+)", text))):
        text = re.sub(rf'(@rewriters::@|sym_name = "){name}\b', rf"\g<1>#{number}", text)
    return text


@fewer(6)
@given(cases(functions=0, departures=False))
def test_the_matcher_is_mlirs(case):
    ours, warnings = emit("pdl-interp", case.rule_file())
    theirs = mlir_opt(mlir_patterns(case), "--convert-pdl-to-pdl-interp")
    assert not warnings
    assert without_rewriter_names(mlir_opt(ours)) == without_rewriter_names(theirs)


@fewer(6)
@given(cases(functions=5, natives=False, departures=False))
def test_the_rewritten_ir_is_mlirs(case):
    functions = []
    for function in re.findall(r"(?ms)^func.func.*?^}\n", case.ir):
        try:
            functions.append((function, pdl.rewrite(function, case.rule_set(), ties="mlir").text))
        except pdl.PdlError:
            continue  # MLIR would crash, or leave invalid IR
    assume(functions)
    before, after = (
        "module @ir {\n" + "".join(side) + "}" for side in zip(*functions, strict=True)
    )
    patterns = mlir_patterns(case).replace("module {", "module @patterns {", 1)
    assert mlir_opt(f"module {{{after}}}") == mlir_opt(
        patterns + before, "--test-pdl-bytecode-pass"
    )


@fewer(10)
@given(dice)
def test_mlir_verifies_what_the_cleanups_leave(dice):
    text = random_module(dice)
    choices = [{}, {"dce": True}, {"cse": True}, {"dedup": True}]
    choices.append({"dce": True, "cse": True, "dedup": True})
    outputs = [pdl.rewrite(text, **options).text for options in choices]
    assert (
        mlir_opt("// -----\n".join(outputs), "--split-input-file").count('sym_name = "main"') == 5
    )
