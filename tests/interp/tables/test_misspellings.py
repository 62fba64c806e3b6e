"""Enum cases and names that the tables lack are warned of, in IR and in rules."""

import json
from pathlib import Path

import pytest

import pdl

DEFINED = Path(__file__).parent / "defined-version-2.json"


def placed(warnings):
    return [(one.message, one.place.line, one.place.column) for one in warnings]


def notes_on(attribute):
    line = f'"x.y"() {{a = {attribute}}} : () -> ()\n'
    result = pdl.rewrite(line * 2, pdl.load_rules(tables=[DEFINED]))
    assert result.text == line * 2
    return placed(result.notes)


@pytest.mark.parametrize(
    ("attribute", "message"),
    [
        ("#arith.overflow<nsx>", "'nsx' is not a known case of #arith.overflow; it has none, "),
        ("#arith<fastmath<nnan, reasoc>>", "of #arith.fastmath; did you mean 'reassoc'?"),
        ("#stablehlo<precision HIGHST>", "of #stablehlo.precision; did you mean 'HIGHEST'?"),
        ("!toy.gird<[1] of f32>", "no table defines !toy.gird; did you mean 'grid'?"),
        ("#toy.tiles<rows = 1>", "no table defines #toy.tiles; did you mean 'tile'?"),
    ],
)
def test_a_misspelling_is_warned_of_once(attribute, message):
    ((found, *place),) = notes_on(attribute)
    assert message in found
    assert place == [1, 14]


@pytest.mark.parametrize(
    "attribute",
    [
        "#arith.overflow<nuw, nsw>",
        '#other.note<"#arith.overflow<nsx>">',
        "!toy.own<1>",
        "!toy.defined_elsewhere",
        "#stablehlo.channel_handle<handle = 1, type = 1>",
    ],
)
def test_what_may_be_right_is_not(attribute):
    assert notes_on(attribute) == []


def test_a_rule_is_checked_by_the_version_1_table_that_it_includes(tmp_path):
    enum = {"cases": {"left": 0}, "mnemonic": "toy.side"}
    table = {"format": "pdl-op-table", "version": 1, "ops": {}, "enums": {"Side": enum}}
    (tmp_path / "toy.json").write_text(json.dumps(table))
    rule = (
        '#include "toy.json"\nPattern => replace op<x.y> with op<x.z> {a = attr<"#toy<side lft>">};'
    )
    message = "'lft' is not a known case of #toy.side; did you mean 'left'?"
    assert placed(pdl.parse_rules(rule, include_dirs=[tmp_path]).warnings) == [(message, 2, 46)]


def test_so_is_a_rule_in_the_pdl_dialect(tmp_path):
    path = tmp_path / "rules.mlir"
    path.write_text("""pdl.pattern : benefit(1) {
%a = attribute = #arith.overflow<nsx>
%op = operation "x.y" {"a" = %a}
rewrite %op { erase %op }
}""")
    ((message, *place),) = placed(pdl.load_rules(path).warnings)
    assert "'nsx' is not a known case" in message
    assert place == [2, 18]
