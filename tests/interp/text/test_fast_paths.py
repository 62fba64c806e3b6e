"""The fast paths for large files give what the full parser gives, errors too."""

import re

import pytest

import pdl
from interp.ir.variants import UnreadSignature
from interp.support.diagnostics import PdlError, Source
from interp.tables.literals import parse_attribute
from interp.text import reader, varied_attributes
from interp.text.parser import Parser
from tests.support import MODELS

# Each sample is a text for the number N. Three teach the reader, and the fourth is edited.
SAMPLES = {
    "attributes": """\
%aN = "toy.make"() {id = N : i32} : () -> i32
%bN = "toy.op"(%aN) <{p}> {id = N : i8, name = "nN", z = [N]} : (i32) -> i32 loc(#l)
%cN = arith.addi %aN, %bN {name = "mN"} : i32
""",
    "sizes": """\
%x_N:2 = "toy.two"() : () -> (tensor<Nx2xf32>, tensor<f32>)
%rN = stablehlo.reduce(%x_N#0 init: %x_N#1) applies stablehlo.add across dimensions = [1] \
: (tensor<Nx2xf32>, tensor<f32>) -> tensor<Nxf32> loc(#l)
%sN = stablehlo.reshape %rN : (tensor<Nxf32>) -> tensor<1xNxf32>
""",
    "callees": """\
%xN = "toy.make"() : () -> tensor<Nx2xf32>
%yN:2 = func.call @fN(%xN) : (tensor<Nx2xf32>) -> (tensor<Nxf32>, i1)
""",
    "scattered values": """\
%m_N:3 = "toy.make"() : () -> (memref<4xi8>, index, i8)
memref.store %m_N#2, %m_N#0[%m_N#1] : memref<4xi8>
%vN = memref.load %m_N[%m_N#1] : memref<4xi8> loc(#l)
""",
    "functions with implied bodies": """\
func.func @fN(%a: tensor<2xf32>, %b: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.reduce(%a init: %b) applies stablehlo.add across dimensions = [0] \
: (tensor<2xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func @gN(%a: i1) -> i8 {
  %0:2 = "toy.two"(%a) : (i1) -> (i1, i8)
  return %0#1 : i8
}
""",
    "regions": """\
%xN:2 = "toy.two"() : () -> (tensor<2xf32>, tensor<f32>)
%N = "stablehlo.reduce"(%xN#0, %xN#1) <{dimensions = array<i64: 0>}> ({
^bb0(%aN: tensor<f32>, %bN: tensor<f32>):
  %cN = "toy.op"(%bN, %aN) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  "stablehlo.return"(%cN) : (tensor<f32>) -> ()
}) : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
""",
    "generic functions": """\
"func.func"() <{function_type = (i1) -> i1, sym_name = "fN"}> ({
^bb0(%a: i1):
  %0 = "toy.and"(%a, %a) : (i1, i1) -> i1
  "func.return"(%0) : (i1) -> ()
}) : () -> ()
""",
    "custom functions": """\
func.func private @fN(%a: i1) -> i1 {
  cf.br ^end
^end:
  return %a : i1
} loc(#l)
func.func @gN(%a: i1, %b: i8) -> i1 {
  return %a : i1
}
""",
}
END = '"toy.end"() : () -> ()\n#l = loc(unknown)\n'
PATCHES = ["", " ", "\n", "0", "999", "a", "#1", "}", ", id", '"', "%b", "//", "?", "^bb0:"]


@pytest.fixture(autouse=True)
def learn_at_once(monkeypatch):
    monkeypatch.setattr(reader, "LARGE", 0)
    monkeypatch.setattr(varied_attributes, "_VARIED_ABOVE", 1)


def numbered(sample, *numbers):
    return "".join(SAMPLES[sample].replace("N", str(number)) for number in numbers)


def reading(text, fast):
    try:
        module = reader.read_module(Source("in", text), fast=fast)
    except PdlError as problem:
        return str(problem)
    ops = module.ops()
    number = {op: index for index, op in enumerate(ops)}

    def value(one):
        return one.name, one.type, number.get(one.op), one.index, [number[u] for u in one.uses]

    def places(op):
        signs = [at for at in range(op.start + 1, op.end) if text[at] == "%"]
        return [*module.operand_places.get(op.start, signs)][: len(op.operands)]

    def block(one):
        return one.label, [(value(argument), argument.location) for argument in one.arguments]

    return [
        (
            (op.signature.key(), op.attributes, op.signature.outline, op.location),
            (op.origin, op.start, op.end, op.rank, number.get(op.parent)),
            [*map(value, op.operands + op.results), *map(block, op.successors)],
            [(region.start, region.end, *map(block, region.blocks)) for region in op.regions],
            op.origin or places(op),
        )
        for op in ops
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_what_comes_again_does_without_the_full_parser(sample, line_end, monkeypatch):
    text = (numbered(sample, *range(1, 9)) + END).replace("\n", line_end)
    expected = reading(text, False)
    parsed, operation = [], Parser.operation

    def noting(parser):
        parsed.extend([parser.pos] if parser.text is text else [])
        return operation(parser)

    monkeypatch.setattr(Parser, "operation", noting)
    assert not isinstance(expected, str)
    assert reading(text, True) == expected
    late = [text[at:].split()[0] for at in parsed if at > len(text) * 0.7]
    assert {*late} <= {'"toy.end"()', "cf.br"}


@pytest.mark.parametrize("sample", SAMPLES)
def test_small_edits_read_as_in_the_full_parser(sample):
    known, edited = numbered(sample, 1, 2, 3), numbered(sample, 4)
    for at in range(len(edited)):
        for removed in (0, 1):
            patch = PATCHES[(at + 5 * removed) % len(PATCHES)]
            text = known + edited[:at] + patch + edited[at + removed :] + END
            assert reading(text, True) == reading(text, False), text


@pytest.mark.parametrize(
    "new", ["%a4", "%b4", "%c4", "%x4", "%x1", "%zz", "%4", "%1", "%4a", "%long"]
)
@pytest.mark.parametrize("old", ["%a4", "%b4", "%c4", "%x4#1", "%4"])
def test_other_names_in_a_known_region_read_as_in_the_full_parser(old, new):
    known, edited = numbered("regions", 1, 2, 3), numbered("regions", 4)
    for changed in (edited.replace(old, new), new.join(edited.rsplit(old, 1))):
        text = known + changed + END
        assert reading(text, True) == reading(text, False), text


@pytest.mark.parametrize("subscripts", ["%i, %i", "%i#0, %i"])
@pytest.mark.parametrize("access", ["%vN = affine.load %m[S]", "affine.store %x, %m[S]"])
def test_a_subscript_that_comes_twice_in_a_known_line_is_one_operand(access, subscripts):
    make = '%m, %x = "toy.make"() : () -> (memref<4x4xi8>, i8)\n'
    make += '%i:2 = "toy.make"() : () -> (index, index)\n'
    lines = [
        access.replace("N", str(number)).replace("S", spelled) + " : memref<4x4xi8>\n"
        for number, spelled in enumerate([*["%i#0, %i#1"] * 3, subscripts])
    ]
    text = make + "".join(lines) + END
    last = reader.read_module(Source("in", text)).ops()[-2]
    assert last.attributes["map"] == parse_attribute("affine_map<(d0) -> (d0, d0)>")
    assert reading(text, True) == reading(text, False)


@pytest.mark.parametrize(
    ("sample", "old", "new", "message"),
    [
        ("attributes", "4 : i8", "256 : i8", "11:33: error: 256 is out of range for i8"),
        ("attributes", "4 : i32}", "4294967296 : i32}", "10:26: error: 4294967296 is out of range"),
        ("attributes", '"m4"', r'"\q"', "12:35: error: this string is not closed"),
        ("sizes", "<1x4xf32>", "<2x4xf32>", "12:1: error: 'stablehlo.reshape' cannot turn 4"),
        ("custom functions", "%a : i1\n}\n", "%b : i8\n}\n", "31:3: error: 'func.return' gives"),
        ("generic functions", "}) : () -> ()", "}) : () -> i1", "16:1: error: 'func.func' takes"),
    ],
)
def test_no_check_is_dropped(sample, old, new, message):
    text = numbered(sample, 1, 2, 3) + numbered(sample, 4).replace(old, new) + END
    assert f"in:{message}" in reading(text, True)


@pytest.mark.parametrize(
    "line",
    [
        '"toy.a"(%v) {a = {id = N}, id = 0} : (i1) -> ()',
        '"toy.a"(%v) {a = "id = N,", "id" = N} : (i1) -> ()',
        '"toy.a"(%v) {id = N} : (i1) -> () // id = N,',
        '"toy.a"(%v) <{id = N}> {id = N} : (i1) -> ()',
        '"toy.a"(%v) {a = "tensor<Nxi1>"} : (i1) -> ()',
        "%cN = arith.constant dense<true> : tensor<Nxi1>",
        '%tN = "toy.a"() : () -> tensor<Nxi8>\n%cN = arith.cmpi eq, %tN, %tN : tensor<Nxi8>',
        '%tN = "toy.a"() : () -> !toy.t<tensor<Nxi8>>',
        'func.func @fN() attributes {a = "fN"} {\n  return\n}',
        '"func.func"() <{function_type = () -> (), sym_name = "fN"}> ({\n'
        "  return\n}) {a} : () -> ()",
    ],
)
def test_what_only_looks_like_a_gap(line):
    lines = [line.replace("N", str(number)) for number in range(1, 7)]
    text = "\n".join(['%v = "toy.v"() {id = 7} : () -> i1', *lines, END])
    assert reading(text, True) == reading(text, False)
    assert not isinstance(reading(text, True), str)


@pytest.mark.parametrize(
    "line",
    [
        ':2 = "toy.two"() : () -> (i1, i1)',
        '%v = "toy.two"() : () -> (i1, i1)',
        '%v:3 = "toy.two"() : () -> (i1, i1)',
        '%v1:2 = "toy.two"() : () -> (i1, i1)',
        '"toy.use"(%v#1) : (i1) -> ()\n%v:2 = "toy.two"() : () -> (i1, i1)',
        '"toy.use"(%v#1) : (i8) -> ()\n%v:2 = "toy.two"() : () -> (i1, i1)',
        "%v = memref.load %m#0, %m#1[%] : memref<4xi8>",
        "%v = memref.load %m#0, %m#1[] : memref<4xi8>",
        "%v = memref.load %m#0[%m #1] : memref<4xi8>",
    ],
)
def test_what_only_looks_like_a_known_line(line):
    known = '%vN:2 = "toy.two"() : () -> (i1, i1)\n%wN = memref.load %m#0[%m#1] : memref<4xi8>'
    lines = [known.replace("N", str(number)) for number in range(4)]
    text = "\n".join(['%m:2 = "toy.make"() : () -> (memref<4xi8>, index)', *lines, line, END])
    assert reading(text, True) == reading(text, False)


def test_a_model_in_several_sizes():
    body = "\n".join((MODELS / "mlp.mlir").read_text().strip().splitlines()[1:-1])

    def resized(factor):
        renamed = re.sub(r"@(\w+)", rf"@\1_{factor}", body)
        return re.sub(r"(?<=[<x])(\d\d+|[2-9])(?=x)", lambda n: str(int(n[0]) * factor), renamed)

    text = "\n".join(map(resized, range(1, 5)))
    assert reading(text, True) == reading(text, False)
    assert not isinstance(reading(text, True), str)


def test_rules_and_cleanups_see_attributes_that_are_not_interned():
    lines = [f"  %{n} = arith.muli %a, %a {{id = {min(n, 8)} : i64}} : i32\n" for n in range(10)]
    uses = [f'  "toy.use"(%{n}) {{id = {n + 20} : i64}} : (i32) -> ()\n' for n in range(10)]
    text = "".join(["func.func @f(%a: i32) {\n", *lines, *uses, "  return\n}\n"])
    rules = pdl.parse_rules('Pattern => erase op<toy.use> {id = attr<"27 : i64">};')
    expected = text.replace(lines[9], "").replace("(%9)", "(%8)").replace(uses[7], "")
    assert pdl.rewrite(text, rules, cse=True).text == expected


@pytest.mark.parametrize("value", ["N", "N : i64", "N : i32", "N : index", '"N"', "N : i8", "N.5"])
def test_an_unread_attribute_is_read_on_demand(value):
    lines = [f'"toy.a"() {{id = {value}}} : () -> ()\n'.replace("N", str(n)) for n in range(6)]
    *_, op, _ = reader.read_module(Source("in", "".join([*lines, END]))).ops()
    is_unread = isinstance(op.signature, UnreadSignature) and op.signature.twin is None
    assert is_unread == (value not in ("N : i8", "N.5"))
    assert op.attributes["id"] is parse_attribute(value.replace("N", "5"))


@pytest.mark.parametrize(
    ("condition", "erased"),
    [
        ('{kind = attr<"1">}', range(1, 40, 2)),
        ('{id = attr<"37">}', [37]),
        ("", range(40)),
    ],
)
def test_a_matcher_may_or_may_not_ask_for_an_unread_attribute(condition, erased, monkeypatch):
    monkeypatch.setattr(varied_attributes, "_VARIED_ABOVE", 2)
    lines = [f'"toy.a"() {{id = {n}, kind = {n % 2}}} : () -> ()\n' for n in range(40)]
    rules = pdl.parse_rules(f"Pattern => erase op<toy.a> {condition};")
    left = [line for n, line in enumerate(lines) if n not in erased]
    assert pdl.rewrite("".join([*lines, END]), rules).text == "".join([*left, END])


def test_a_known_line_is_spelled_anew_if_other_names_would_break_it():
    load = "affine.load %m[%i ceildiv symbol(%k)] : memref<4xi8>"
    lines = [
        "func.func @f(%m: memref<4xi8>, %i: index) {",
        '%k = "toy.same"(%i) : (index) -> index',
        *[f"%v{number} = {load}" for number in range(4)],
        "return",
        "}",
    ]
    rules = pdl.parse_rules("Pattern => replace op<toy.same>(x: Value) with x;")
    text = pdl.rewrite("\n".join(lines), rules).text
    loads = reader.read_module(Source("out", text), fast=False).ops()[1:-1]
    maps = [op.attributes["map"] for op in loads]
    assert maps == [parse_attribute("affine_map<(d0)[s0] -> (d0 ceildiv s0)>")] * 4
