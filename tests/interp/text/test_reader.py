"""Reading files: untidy ones read as the clean one does, and broken ones get one located error."""

import re

import pytest

import pdl
from interp.support.diagnostics import Source
from interp.support.limits import MAX_NESTING
from interp.text.reader import read_module
from tests.support import mlir_opt

FUNCTION = """\
func.func @f(%a: i32, %m: f32) -> i32 {
  %0 = "toy.neg"(%a) : (i32) -> i32
  %1 = "toy.neg"(%0) : (i32) -> i32
  %2 = "toy.neg"(%1) : (i32) -> i32
  %3 = arith.addi %2, %a : i32
  return %3 : i32
}
"""


def generic(text):
    return pdl.rewrite(text, style="generic", opt_tool="none").text


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", " // a note\r"),
        str.rstrip,
        lambda text: text.replace("  ", "\t").replace("\n", " \n\n"),
        lambda text: text.replace("\n", " "),
        lambda text: text.replace(" ", "\n"),
        lambda text: text.replace(" ", ' // %a "{\n'),
    ],
)
def test_spacing_does_not_matter(respell):
    assert generic(respell(FUNCTION)) == generic(FUNCTION)
    assert pdl.rewrite(respell(FUNCTION)).text == respell(FUNCTION)


@pytest.mark.parametrize(
    ("old", "new", "place", "message"),
    [
        ('neg"(%1)', 'neg"(%9)', "4:18", "undefined value '%9'"),
        ("%2 =", "%1 =", "4:3", "'%1' is defined twice"),
        ('neg"(%1)', 'neg"(%m)', "4:18", "'%m' is used as i32, but its type is f32"),
        ('neg"(%1)', 'neg"(%1#1)', "4:18", "undefined value '%1#1'"),
        ('neg"(%1)', 'neg"(%3)', "4:18", "'%3' is used before it is defined"),
        ('neg"(%1)', 'neg"(%1, %1)', "4:18", "2 operands but 1 operand type"),
        ('neg"(%1)', 'neg"(%1)[^gone]', "4:22", "undefined block '^gone'"),
        ('neg"(%1)', 'neg"(%1) {a = #gone}', "4:27", "undefined alias '#gone'"),
        ("%2 =", "%2:2 =", "4:3", "has 1 result; the names do not agree"),
        ("%3 : i32", "%3 : i32 loc(#gone)", "6:23", "the alias '#gone' is not defined"),
        ('"toy.neg"(%1)', '"arith.addi"(%1)', "4:3", "operand"),
        ("arith.addi", "arith.addx", "5:8", "'arith.addx'; did you mean 'arith.add"),
        ("return %3 : i32", "return %m : f32", "6:3", "return"),
        ("i32\n}\n", "i32\n", "6:18", "the text ends here"),
    ],
)
def test_broken_input(old, new, place, message):
    with pytest.raises(pdl.PdlError) as raised:
        generic(FUNCTION.replace(old, new))
    (diagnostic,) = raised.value.diagnostics
    assert str(diagnostic.place) == f"<input>:{place}"
    assert message in diagnostic.message


def test_an_error_shows_its_line_shortened_with_a_caret():
    text = '"toy.a"() {' + "".join(f"k{n}, " for n in range(999)) + "\x1b[2J} : () -> ()"
    with pytest.raises(pdl.PdlError) as raised:
        generic(text)
    _, line, caret = str(raised.value).split("\n")
    assert line.startswith("  ...")
    assert len(line) < 140
    assert line[len(caret) - 1] == "\ufffd"
    assert "\x1b" not in str(raised.value)


def test_bad_utf8_is_located(tmp_path):
    path = tmp_path / "in.mlir"
    path.write_bytes("// größe\n// gr".encode() + b"\xf6\xdfe\n")
    with pytest.raises(pdl.PdlError, match=r"in\.mlir:2:6: error: byte 0xF6 is not valid UTF-8"):
        pdl.rewrite_file(path)


NESTED = {
    "regions": lambda n: '"toy.a"() ({\n' * n + "}) : () -> ()\n" * n,
    "modules": lambda n: "module {\n" * n + "}\n" * n,
    "arrays": lambda n: f'"toy.a"() {{a = {"[" * n}{"]" * n}}} : () -> ()',
    "dictionaries": lambda n: f'"toy.a"() {"{a = " * n}1{"}" * n} : () -> ()',
    "types": lambda n: f'%0 = "toy.a"() : () -> {"tuple<" * n}{">" * n}',
    "locations": lambda n: f'"toy.a"() : () -> () loc({"fused[" * n}unknown{"]" * n})',
    "affine": lambda n: f'"toy.a"() {{a = affine_map<(i) -> ({"(" * n}i{")" * n})>}} : () -> ()',
    "aliases": lambda n: "#a0 = 1\n" + "".join(f"#a{i + 1} = [#a{i}]\n" for i in range(n)),
}


@pytest.mark.parametrize("kind", NESTED)
def test_nesting_works_up_to_the_limit(kind):
    text = NESTED[kind](MAX_NESTING - 10)
    assert generic(pdl.rewrite(text, style="custom").text) == generic(text)
    with pytest.raises(pdl.PdlError, match=rf"\d: error: .*nested more than {MAX_NESTING} levels"):
        generic(NESTED[kind](50 * MAX_NESTING))


def test_aliases_cannot_expand_without_bound():
    text = "#a0 = 1\n" + "".join(f"#a{i + 1} = [#a{i}, #a{i}]\n" for i in range(80))
    with pytest.raises(pdl.PdlError, match=r"<input>:\d+:1: error: its aliases expand to over"):
        generic(text)


def constants(text):
    return [op.attributes["v"] for op in read_module(Source("in", text)).ops()]


def test_large_constants_are_decoded_only_when_asked():
    ops = [
        f'"toy.c"() {{v = dense<{[n, *range(999)]}> : tensor<1000xi32>}} : () -> ()\n'
        for n in (1, 2)
    ]
    first, second = constants("".join(ops))
    assert first != second
    assert str(first) in ops[0]
    assert not first.is_decoded
    assert not second.is_decoded
    assert first.scalars()[:3] == [1, 0, 1]
    assert first.is_decoded


def test_a_fault_in_a_large_constant_is_located_when_it_is_decoded():
    (constant,) = constants(
        f'\n"toy.c"() {{v = dense<{[*range(1000)]}> : tensor<1000xi8>}} : () -> ()'
    )
    with pytest.raises(pdl.PdlError, match="in:2:16: error: 256 is out of range for i8"):
        constant.scalars()


def test_reprinting_keeps_aliases_locations_and_resources():
    text = """\
#map = affine_map<(d0) -> (d0 + 1)>
"toy.a"() {m = #map, o = #toy.o<#map>, r = dense_resource<blob> : tensor<1xi8>} : () -> () loc(#l)
#l = loc("f.py":1:2)
{-# dialect_resources: { builtin: { blob: "0x0100000007" } } #-}
"""
    assert sorted(generic(text).splitlines()) == sorted(text.splitlines())


def test_a_name_that_only_an_isolated_region_may_reuse_is_changed_in_generic_form():
    text = '%a = "toy.a"() : () -> i32\nfunc.func @f(%a: i1) {\n  return\n}\n'
    assert re.findall(r"%\w+", generic(text)) == ["%a", "%v0"]


def test_no_branch_leads_to_an_entry_block():
    with pytest.raises(pdl.PdlError, match=r"1:31: error: cannot branch to '\^a', the entry block"):
        generic('"toy.for"() ({ ^a: "toy.br"()[^a] : () -> () }) : () -> ()')


ALIASED = """\
#notes = {toy.a_long_note = true}
#groups = [[0, 1], [2, 3], [4, 5]]
func.func @f(%t: tensor<1x1x1x1x1x1xf32> {toy.a_long_note = true}) {
  "toy.op"() {toy.a_long_note = true} : () -> ()
  %0 = tensor.collapse_shape %t [[0, 1], [2, 3], [4, 5]] : tensor<1x1x1x1x1x1xf32> into tensor<1x1x1xf32>
  return
}
"""  # noqa: E501


@pytest.mark.mlir
@pytest.mark.parametrize("style", ["generic", "custom"])
def test_an_alias_is_printed_only_where_mlir_takes_one(style):
    assert mlir_opt(pdl.rewrite(ALIASED, style=style).text) == mlir_opt(ALIASED)


def test_an_unknown_op_keeps_its_empty_properties():
    text = '"toy.a"() <{}> {a} : () -> ()\n"toy.a"() {a} : () -> ()\n'
    assert generic(text) == text


PAIR = """\
%x:2 = "toy.pair"() : () -> (i32, i32)
%0 = "toy.neg"(%x#1) : (i32) -> i32
%a = "toy.neg"(%x #0) : (i32) -> i32
%b = "toy.neg"(%0 #0) : (i32) -> i32
"toy.scope"() ({
  %y:2 = "toy.pair"() : () -> (i32, i32)
}) : () -> ()
%c = "toy.neg"(USE) : (i32) -> i32
"toy.end"() : () -> ()
"""


@pytest.mark.parametrize(("use", "index"), [("%x#0", 0), ("%x", 0), ("%x#1", 1), ("%x #1", 1)])
def test_a_known_line_may_use_any_result(use, index):
    pair, *_, user, _ = read_module(Source("in", PAIR.replace("USE", use))).ops()
    assert user.operands == (pair.results[index],)


@pytest.mark.parametrize(
    ("use", "place", "message"),
    [
        ("%x#0 #0", "8:21", "expected ',' or ')', found '#0'"),
        ("%x#1 #0", "8:21", "expected ',' or ')', found '#0'"),
        ("%y#0", "8:16", "undefined value '%y'"),
    ],
)
def test_a_known_line_may_not_use_a_result_that_is_not_there(use, place, message):
    with pytest.raises(pdl.PdlError) as raised:
        read_module(Source("in", PAIR.replace("USE", use)))
    (diagnostic,) = raised.value.diagnostics
    assert (str(diagnostic.place), diagnostic.message) == (f"in:{place}", message)


@pytest.mark.parametrize("use", ["{a = [#l14000]} : () -> ()", ": () -> () loc(#l14000)"])
def test_a_chain_of_location_aliases_may_be_of_any_length(use):
    chain = "".join(f"#l{n + 1} = loc(callsite(#l0 at #l{n}))\n" for n in range(14_000))
    function = "func.func private @f()\n"
    text = f'#l0 = loc(fused<@f>["a":1:1])\n{chain}{function}"toy.work"() {use}\n'
    assert pdl.rewrite(text, dce=True).text == text
