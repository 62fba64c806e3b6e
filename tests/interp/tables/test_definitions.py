"""Types and attributes that a table defines are values, with parameters."""

from pathlib import Path

import pytest

import pdl
from interp.support.diagnostics import PdlError
from interp.tables.literals import parse_attribute
from interp.tables.registry import Dialects
from interp.tables.table import Table
from interp.tables.tblgen.run import run_tblgen
from pdl.natives import DialectType, Type, constraint, parameters_of, parse_type, with_parameters
from pdl.tools.fuzz.generate.defined import Defined
from pdl.tools.fuzz.generate.dice import Dice
from tests.support import mlir_opt

HERE = Path(__file__).parent
VERSION_2 = HERE / "defined-version-2.json"  # never regenerate it: saved tables are read for ever
DIALECTS = Dialects([Table.load(VERSION_2)])


def rewritten(rules, text, natives=(), **options):
    rules = f'#include "{VERSION_2.name}"\n#include "fields.pdll"\n{rules}'
    loaded = pdl.parse_rules(rules, include_dirs=[HERE], natives=natives)
    return pdl.rewrite(text, loaded, **options).text


def refusal(action, *arguments):
    with pytest.raises(PdlError) as caught:
        action(*arguments)
    (found,) = caught.value.diagnostics
    return found.message, found.place.line, found.place.column


@pytest.mark.mlir
def test_the_definitions_come_from_the_td_file():
    table = run_tblgen(str(HERE / "defined.td")).table
    assert table.data["version"] == 2
    as_text = {"!toy.sized": {"constraint": "Sized"}}  # only C++ knows its default
    assert table.definitions == DIALECTS.tables[0].definitions | as_text


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("!toy.grid< [2,0x10]of f32 >", "!toy.grid<[2, 16] of f32>"),
        ("!toy<grid<[1] of tuple<i1,!toy.token>>>", "!toy.grid<[1] of tuple<i1, !toy.token>>"),
        (
            "!toy.grid<[1] of i1, #toy.tile<packed=1, rows=2>>",
            "!toy.grid<[1] of i1, <rows = 2, packed = true>>",
        ),
        (
            '#toy.tile<note="a", side=left, step=-1, rows=1, packed=false>',
            '#toy.tile<rows = 1, note = "a", packed = false>',
        ),
        ('#toy<scale [1.5,"m"]>', '#toy<scale[1.500000e+00, "m"]>'),
        ('#toy<side "8k">', "#toy<side 8k>"),
        ("!toy.own< any  thing >", "!toy.own< any  thing >"),
    ],
)
def test_each_has_one_spelling(written, canonical):
    assert parse_attribute(written, DIALECTS).text == canonical
    assert parse_attribute(canonical, DIALECTS).text == canonical


@pytest.mark.parametrize(
    ("text", "fault", "message"),
    [
        ("!toy.grid<[banana] of f32>", "banana", "expected an integer for the parameter 'sizes'"),
        ("!toy.grid<[1] of f32 f32>", "f32>", "expected '>', found 'f32'"),
        ("!toy.grid<[1] of !toy.grid<[1] off f32>>", "off", "expected 'of'"),
        ("!toy.token<1>", "<1", "expected the end of !toy.token"),
        ("#toy<side lft>", "lft", "expected one of left, 8k, found 'lft'"),
        ("#toy.tile<rows = -1>", "-1", "-1 is out of range for the parameter 'rows'"),
        ("#toy.tile<row = 1>", "row", "no parameter 'row'; did you mean 'rows'?"),
        ("#toy.tile<rows = 1, rows = 2>", "rows = 2", "has a second parameter 'rows'"),
        ("#toy.tile<rows = 1> : i32", ">", "expected the parameter 'packed' of #toy.tile"),
        ("#toy.tile<note = 5>", "5", "the parameter 'note' of #toy.tile cannot be 5 : i64"),
    ],
)
def test_nonsense_is_refused_where_it_stands(text, fault, message):
    line = f'"x.y"() {{a = {text}}} : () -> ()'
    found, *place = refusal(lambda: pdl.rewrite("\n" + line, pdl.load_rules(tables=[VERSION_2])))
    assert message in found
    assert place == [2, line.index(fault) + 1]


def test_nonsense_in_a_rule_is_refused():
    rule = 'Pattern => erase op<x.y> {a = attr<"#toy<side lft>">};'
    message, line, _ = refusal(rewritten, rule, "")
    assert "found 'lft'" in message
    assert line == 3


def test_a_rule_matches_any_spelling_and_through_aliases():
    rule = 'Pattern => erase op<x.y> -> (type<"!toy.grid<[1,2]of f32>">);'
    text = '!e = f32\n%0 = "x.y"() : () -> !toy.grid<[1 , 2] of !e>\n'
    assert rewritten(rule, text) == "!e = f32\n"


def test_bytecode_carries_the_definitions(tmp_path):
    rule = f'#include "{VERSION_2.name}"\nPattern => erase op<x.y> {{a = attr<"#toy<side 8k>">}};'
    pdl.parse_rules(rule, include_dirs=[HERE]).save(tmp_path / "rules.pdlc")
    text = '"x.y"() {a = #toy<side  "8k">} : () -> ()'
    assert pdl.rewrite(text, tmp_path / "rules.pdlc").text == ""


def test_custom_forms_leave_out_the_name_where_mlir_does():
    lines = [
        '%0 = toy.fill [2.000000e+00, "m"] : <[4] of f32>',
        "toy.keep %0 : !toy.grid<[4] of f32>",
    ]
    generic = rewritten("", "\n".join(lines), style="generic")
    assert 'scale = #toy<scale[2.000000e+00, "m"]>' in generic
    assert rewritten("", generic, style="custom").splitlines() == lines


@pytest.mark.parametrize(
    ("given", "change", "result"),
    [
        ("#toy.tile<rows = 2, packed = true>", ("rows", "3"), "#toy.tile<rows = 3, packed = true>"),
        ("#toy<side left>", ("value", '"8k"'), "#toy<side 8k>"),
        ("{a = 1 : i64}", ("a", "unit"), "{a}"),
        (
            "#stablehlo.dot<lhs_contracting_dimensions = [1]>",
            ("rhs_contracting_dimensions", "array<i64: 0>"),
            "#stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>",
        ),
        ("#stablehlo.dot<>", ("rhs_contracting_dimensions", "1"), None),
        ("#toy.tile<rows = 2, packed = true>", ("rows", "-3"), None),
        ("#toy.tile<rows = 2, packed = true>", ("rows", '"3"'), None),
        ("#toy<side left>", ("value", '"lft"'), None),
    ],
)
def test_rules_set_a_field(given, change, result):
    rule = f"""Pattern {{
      let root = op<x.old> {{a = a: Attr}};
      let new = WithField(a, attr<[{{"{change[0]}"}}]>, attr<[{{{change[1]}}}]>);
      replace root with op<x.new> {{a = new}};
    }}"""
    text = f'"x.old"() {{a = {given}}} : () -> ()'
    assert rewritten(rule, text) == (f'"x.new"() {{a = {result}}} : () -> ()' if result else text)


def test_rules_get_and_set_the_parameters_of_types():
    rule = """Pattern {
      let root = op<x.old> -> (grid: Type);
      let step = Field(TypeField(grid, attr<[{"tile"}]>), attr<[{"step"}]>);
      let element = AsType(TypeField(grid, attr<[{"element"}]>));
      let wide = AsAttr(IntegerOfWidth(Mul(BitWidth(element), attr<"2">)));
      let flat = WithTypeField(grid, attr<[{"sizes"}]>, attr<"array<i64: 6>">);
      let new = WithTypeField(flat, attr<[{"element"}]>, wide);
      replace root with op<x.new> {step = step} -> (new);
    }"""
    tile = "<rows = 1, packed = true>"
    assert rewritten(rule, f'"x.old"() : () -> !toy.grid<[2, 3] of i8, {tile}>').endswith(
        f'"x.new"() {{step = -1 : i64}} : () -> !toy.grid<[6] of i16, {tile}>'
    )


def retyped(function):
    rule = """Constraint New(old: Type) -> Type;
    Pattern {
      let root = op<x.old> -> (old: Type);
      let new = New(old);
      replace root with op<x.new> -> (new);
    }"""
    text = '"x.old"() : () -> !toy.grid<[2,3] of i8>'
    return rewritten(rule, text, [constraint(name="New")(function)]).partition("-> ")[2]


def test_natives_get_and_set_parameters():
    def reverse(old: Type) -> Type:
        assert parameters_of(old) == {"sizes": (2, 3), "element": parse_type("i8"), "tile": None}
        tile = with_parameters("#toy.tile", rows=4, packed=False)
        return with_parameters(old, sizes=[3, 2], tile=tile)

    assert retyped(reverse) == "!toy.grid<[3, 2] of i8, <rows = 4, packed = false>>"
    message, _, _ = refusal(retyped, lambda old: with_parameters(old, size=[1]))
    assert "!toy.grid has no parameter 'size'; did you mean 'sizes'?" in message


def test_natives_may_still_work_on_the_text():
    def widen(old: DialectType) -> Type:
        return DialectType(old.spelling.replace(" of i8", "of   i16"))

    assert retyped(widen) == "!toy.grid<[2, 3] of i16>"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 2', '"version": 1', "these need version 2"),
        ("`[` params `]`", "`[` $factor `]`", "the format must spell each parameter once"),
        ('"default":-1', '"default":"x"', "expected a default of the kind integer"),
        ('"type":"f64"', '"type":"i1"', "expected the type of the float"),
    ],
)
def test_a_damaged_definition_is_refused(tmp_path, old, new, message):
    path = tmp_path / "toy.json"
    path.write_text(VERSION_2.read_text().replace(old, new))
    assert message in refusal(Table.load, path)[0]


@pytest.mark.mlir
def test_generated_values_are_spelled_as_mlir_spells_them(tmp_path):
    path = tmp_path / "some.td"
    files = ("LLVMIR/LLVMAttrDefs", "LLVMIR/LLVMTypes", "LLVMIR/LLVMEnums", "SMT/IR/SMTTypes")
    path.write_text("".join(f'include "mlir/Dialect/{file}.td"\n' for file in files))
    dialects = Dialects([run_tblgen(str(path)).table])
    names = "!llvm.ptr !smt.bv #llvm.di_file #llvm.loop_licm #llvm.fastmath #llvm.vscale_range"
    texts = ["!smt.func<(!smt.bv<4>,!smt.bool)!smt.int>", "!smt.array<[ !smt.int ->!smt.bool]>"]
    for name in names.split():
        texts += [Defined(Dice.seeded(seed), dialects, []).make(name).text for seed in range(5)]
    written = f"[{', '.join(texts)}]"
    printed = mlir_opt(f'"x.y"() {{a = {written}}} : () -> ()')
    assert parse_attribute(written, dialects).text in printed


IS_GRID = """Constraint IsGrid(type: Type);
Pattern { let root = op<x.old> -> (type: Type); IsGrid(type); erase root; }"""
UNTIDY = '\n"x.old"() : () -> !toy.grid<[2,3] of i8>\n'


def with_natives_file(tmp_path, test, text=UNTIDY, rules=IS_GRID, **options):
    path = tmp_path / "natives.py"
    path.write_text(
        "from pdl.natives import *\n"
        "GRID = parse_type('!toy.grid<[2,3] of i8>')\n"
        f"@constraint(name='IsGrid')\ndef is_grid(t):\n    return {test}\n"
    )
    tables = [] if options else [VERSION_2]
    return pdl.rewrite(text, pdl.parse_rules(rules, natives=[path], tables=tables), **options)


@pytest.mark.parametrize(
    "test",
    [
        "t == GRID",
        "t in {DialectType('!toy.grid<[2,3] of i8>')}",
        "TupleType([t]) == TupleType([DialectType('!toy.grid<[2,3] of i8>')])",
        "t != DialectType('!toy.grid<banana>')",
        "DialectAttr('#toy<side  left>') == parse_attribute('#toy<side left>')",
    ],
)
def test_natives_compare_with_any_spelling(tmp_path, test):
    result = with_natives_file(tmp_path, test)
    assert (result.text.strip(), result.notes) == ("", ())


def test_natives_spell_by_the_tables_of_a_later_phase(tmp_path):
    later = pdl.load_rules(tables=[VERSION_2])
    test = "t == DialectType('!toy.grid<[2,3] of i8>')"
    assert with_natives_file(tmp_path, test, then=later).text.strip() == ""
    (note,) = with_natives_file(tmp_path, "t == GRID", then=later).notes
    assert "natives.py may expect the text as it is written" in note.message


@pytest.mark.parametrize("test", ["str(t) == '!toy.grid<[2,3] of i8>'", "'2,3' in t.spelling"])
def test_a_native_that_reads_a_respelled_text_is_warned_of(tmp_path, test):
    (note,) = with_natives_file(tmp_path, test).notes
    assert note.message.startswith("natives see this as !toy.grid<[2, 3] of i8>, but ")
    assert (note.severity, note.place.line, note.place.column) == ("warning", 2, 19)
    assert with_natives_file(tmp_path, test, UNTIDY.replace("2,3", "2, 3")).notes == ()


def test_a_type_from_before_the_tables_is_warned_of():
    grid = parse_type("!toy.grid<[2,3] of i8>")
    native = constraint(name="IsGrid")(lambda type_: type_ == grid)
    rules = pdl.parse_rules(IS_GRID, natives=[native], tables=[VERSION_2])
    (note,) = pdl.rewrite(UNTIDY, rules).notes
    assert "test_definitions.py may expect the text as it is written" in note.message
