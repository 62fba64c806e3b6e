"""What `--emit` shows."""

import re
import shutil
from html import unescape

import pytest

from interp.bytecode import pdlc
from interp.support.diagnostics import PdlError
from pdl.compiler.pipeline import compile_rules
from pdl.tools.emit import VIEWS, emit
from tests.pdl.compiler.helpers import dialect, pdll
from tests.support import ROOT, run

MANUAL = (ROOT / "docs" / "compiler.md").read_text()


def example():
    return pdll(re.search(r"```pdll\n(.*?)```", MANUAL, re.DOTALL)[1])


@pytest.mark.parametrize("view", ["predicates", "tree", "asm"])
def test_the_manual_shows_real_output(view):
    shown = re.search(
        rf"\$ pdl compile rules.pdll --emit={view}\n(.*?)(\.\.\.\n)?```", MANUAL, re.S
    )
    assert shown[1].count("\n") > 5
    assert emit(view, example())[0].startswith(shown[1])


def test_the_outline_words_groups_loops_and_constraints():
    rules = pdll("""
      Constraint Big(v: Value);
      Pattern Twin with benefit(2) {
        let root = op<>(_: ValueRange, last: Value);
        let twin = op<>(last);
        not Big(last);
        rewrite root with { erase twin; };
      }
    """)
    last = "root.operands[group 1 of (many, one)]"
    lines = emit("tree", rules)[0].splitlines()
    assert lines[0] == "root has at least 1 operand"
    assert f"not Big({last})" in lines
    assert f"{last}.users[any1].operands[0] == {last}  // twin in Twin" in lines
    assert lines[-1] == "=> Twin, benefit 2"


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_odd_names_reach_the_picture_unchanged():
    odd = r'"a\"; x -> y [\\N] &lt; \0A"'
    rules = dialect(f"""pdl.pattern @{odd} : benefit(0) {{
      %r = operation {odd}
      rewrite %r {{ erase %r }}
    }}""")
    picture = run("dot", "-Tsvg", stdin=emit("dot", rules)[0])
    assert (picture.returncode, picture.stderr) == (0, "")
    texts = [unescape(text) for text in re.findall(r"<text[^>]*>(.*)</text>", picture.stdout)]
    spelled = odd.replace(r"\"", r"\22")
    assert texts == [f"root is {spelled}", "root has 0 operands", "root has 0 results", spelled]


def test_saved_bytecode_has_the_listing_of_its_source():
    program = pdlc.loads(pdlc.dumps(compile_rules(example())), "rules.pdlc")
    assert emit("asm", program) == emit("asm", example())


def test_compiled_rules_have_no_tree():
    with pytest.raises(PdlError, match="--emit=tree needs rules in PDLL or the pdl dialect"):
        emit("tree", compile_rules(example()))


@pytest.mark.parametrize("view", VIEWS)
def test_a_file_without_rules_has_every_view(view):
    text, warnings = emit(view, pdll(""))
    assert text.endswith("\n") and "record_match" not in text and not warnings


def test_pdl_interp_warns_of_what_mlir_will_take_differently():
    rules = pdll("""Pattern Last => erase op<toy.k>(_: Value, _: ValueRange);
      Pattern First => erase op<toy.k>(_: ValueRange, _: Value);
      Pattern Sum => replace op<toy.s>(x: Value) with op<toy.t>(op<arith.addi>(x, x));""")
    found = {(each.rule, each.place.line, each.message) for each in emit("pdl-interp", rules)[1]}
    shape = "pdl_interp cannot hold a list with a range before its end, so it will be split by"
    inferred = "the result types of 'arith.addi' are inferred, which MLIR accepts only with its"
    assert found == {
        ("First", 2, f"{shape} MLIR's rules"),
        ("Sum", 3, f"{inferred} dialect loaded"),
    }
