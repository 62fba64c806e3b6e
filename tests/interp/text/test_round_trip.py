"""Reading and printing are inverse, and the fast reader equals the full parser."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from interp.support.diagnostics import PdlError, Source
from interp.text.printer import print_module
from interp.text.reader import read_module
from tests.support import MODELS, mlir_opt

TYPES = ["i32", "f32", "tensor<2x?xf32>", "!toy.t<a, [b]>", "!alias"]
LEAVES = st.one_of(
    st.integers(-128, 255).map("{} : i8".format),
    st.integers(0, 3).map("{} : i32".format),
    st.sampled_from(
        ['"%0"', '"} : "', '" loc(#l)"', "1.5", "unit", "@f", "#five", "array<i8: 1, 2>"]
    ),
)
ATTRIBUTES = st.recursive(
    LEAVES, lambda inner: inner.map("[{}]".format) | inner.map("{{k = {}}}".format), max_leaves=2
)
DICTIONARIES = st.dictionaries(st.sampled_from("ab"), ATTRIBUTES).map(
    lambda entries: "{" + ", ".join(f"{key} = {value}" for key, value in entries.items()) + "}"
)
ENDINGS = ["\n"] * 6 + [" loc(#l)\n", "\r\n", " // %0\n", "\n loc(#l)\n", " ", ' loc("f":1:2)\n']


@st.composite
def files(draw):
    """Valid IR in which lines repeat but for their values, as the fast reader hopes."""
    names = iter(range(1000))
    dictionaries = st.sampled_from(["", *draw(st.lists(DICTIONARIES, max_size=2))])
    types = st.sampled_from(draw(st.lists(st.sampled_from(TYPES), min_size=1, max_size=2)))

    def op(visible, depth):
        kind, name = draw(st.sampled_from("gggggccmr")), f"%{next(names)}"
        integers = [value for value, type_ in visible if type_ == "i32"]
        if kind == "c":
            left, right = (draw(st.sampled_from(integers)) for _ in range(2))
            visible.append((name, "i32"))
            return f"{name} = arith.subi {left}, {right} {draw(dictionaries)} : i32"
        operands = draw(st.lists(st.sampled_from(visible), max_size=3))
        values, inputs = (", ".join(pair[side] for pair in operands) for side in (0, 1))
        region = f"({{\n{block(list(visible), depth + 1)}}}) " if kind == "r" and depth < 2 else ""
        text = f'"toy.op"({values}) {region}{draw(dictionaries)} : ({inputs}) -> '
        type_ = draw(types)
        if kind == "m":
            visible += [(f"{name}#0", type_), (f"{name}#1", type_)]
            return f"{name}:2 = {text}({type_}, {type_})"
        if draw(st.integers(0, 5)) == 0:
            return text + draw(st.sampled_from(["()", type_]))
        visible.append((name, type_))
        return f"{name} = {text}{type_}"

    def block(visible, depth):
        count = draw(st.integers(0, 4 if depth else 25))
        return "".join(
            f"  {op(visible, depth)}{draw(st.sampled_from(ENDINGS))}" for _ in range(count)
        )

    body = block([("%a", "i32"), ("%b", "i32")], 0)
    head = "#five = 5\n!alias = vector<4xi1>\nfunc.func @f(%a: i32, %b: i32) {\n"
    return f'{head}{body}  return\n}}\n#l = loc("g":3:4)\n'


def outline(text, fast, spans=True):
    """All that a reader gives, or else its error."""
    try:
        ops = read_module(Source("in", text), fast=fast).ops()
    except PdlError as problem:
        return str(problem)
    number = {op: index for index, op in enumerate(ops)}
    return [
        (
            op.signature,
            op.location,
            number.get(op.parent),
            [(number.get(value.op), value.index, value.type) for value in op.operands],
            [(v.type, v.index, [number[user] for user in v.uses]) for v in op.results],
            spans and (op.start, op.end, op.rank, op.origin, [v.name for v in op.results]),
        )
        for op in ops
    ]


@given(files())
def test_printing_and_reading_are_inverse(text):
    module = read_module(Source("in", text))
    assert print_module(module) == text
    for style in ("generic", "custom"):
        printed = print_module(module, style)
        assert outline(printed, True, spans=False) == outline(text, True, spans=False)
        assert print_module(read_module(Source("in", printed)), style) == printed


@given(files(), st.data())
def test_the_fast_reader_equals_the_full_parser_also_on_broken_text(text, data):
    assert outline(text, True) == outline(text, False)
    at = data.draw(st.integers(0, len(text)))
    patch = data.draw(st.sampled_from(["", "%0", "%a", ", ", "\n", "}", "9", "//", '"', "#1"]))
    broken = text[:at] + patch + text[at + data.draw(st.integers(0, 3)) :]
    assert outline(broken, True) == outline(broken, False)


@pytest.mark.parametrize("name", ["gpt2.mlir", "gpt2.generic.mlir", "control.loc.mlir"])
def test_the_readers_agree_on_real_models(name):
    text = (MODELS / name).read_text()
    assert isinstance(outline(text, True), list)
    assert outline(text, True) == outline(text, False)


@pytest.mark.mlir
@given(files())
def test_mlir_reads_our_printing_as_the_same_ir(text):
    assert mlir_opt(print_module(read_module(Source("in", text)), "custom")) == mlir_opt(text)


@pytest.mark.parametrize(
    "start",
    [
        '%1 = "toy.b"(%a)',
        '"toy.b"(%a)',
        '%1 = "arith.negf"(%a)',
        '%1 = "toy.\\62"(%a)',
        '%1 = ""(%a)',
        '%1 = "toy.b"(%a, %a)',
        "%1 = toy.b(%a)",
        '%1 = "toy.b"[%a)',
    ],
)
@pytest.mark.parametrize("ending", [" : (i1) -> i1", " <{}> {k} : (i1) -> i1 loc(#l)"])
def test_the_readers_agree_on_a_line_that_ends_like_another_ops(start, ending):
    lines = ['%a = "toy.x"() : () -> i1', f'%0 = "toy.a"(%a){ending}', start + ending]
    text = "\n".join([*lines, '"toy.end"() : () -> ()', "#l = loc(unknown)"])
    assert outline(text, True) == outline(text, False)
