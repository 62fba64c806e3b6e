"""A user's own table gets its custom forms from its assembly formats."""

import json

import pytest

from interp.support.diagnostics import Source
from interp.tables.registry import Dialects
from interp.tables.table import Table
from interp.tables.tblgen.run import run_tblgen
from interp.text.forms.declarative import declarative_form
from interp.text.parser import UnknownSyntaxError
from interp.text.printer import print_module
from interp.text.reader import read_module
from tests.pages import code_blocks
from tests.support import mlir_opt

ENUMS = {
    "Mode": {"cases": {"up": 0, "two words": 1}, "type": "i32"},
    "Flags": {"cases": {"none": 0, "a": 1, "b": 2}, "type": "i32", "separator": "|"},
    "Side": {"cases": {"left": 0, "right": 1}, "mnemonic": "toy.side"},
}
VALUES = '%a, %b = "x.values"() : () -> (i32, f32)\n'
XS = {"name": "xs", "arity": "variadic"}
YS = {"name": "ys", "arity": "variadic"}


def toy(format, **record):
    ops = {"toy.op": {"format": format, **record}}
    data = {"format": "pdl-op-table", "version": 1, "ops": ops, "enums": ENUMS}
    return Table.from_data(data, "toy.json")


def attribute(name, kind, **fields):
    return {"name": name, "kind": kind, **fields}


def read(text, *tables):
    return read_module(Source("in.mlir", text), Dialects(tables))


FLAG = attribute("flag", "unit", optional=True)
COUNT = attribute("count", "typed", type="i8", default="1 : i8")
CLAUSES = toy("oilist(`fast` $flag | `count` `(` $count `)`) attr-dict", attributes=[FLAG, COUNT])
EITHER = toy("(`on` $flag^):(`off`)? attr-dict", attributes=[FLAG])
ENUMERATED = toy(
    "$mode $flags `(` $side `)` attr-dict",
    attributes=[attribute(name.lower(), "enum", enum=name) for name in ENUMS],
)


@pytest.mark.parametrize(
    ("table", "custom", "generic"),
    [
        (CLAUSES, "toy.op", '"toy.op"() <{count = 1 : i8}> : () -> ()'),
        (CLAUSES, "toy.op fast count(3)", '"toy.op"() <{count = 3 : i8, flag}> : () -> ()'),
        (EITHER, "toy.op on", '"toy.op"() <{flag}> : () -> ()'),
        (EITHER, "toy.op off {x}", '"toy.op"() {x} : () -> ()'),
        (
            toy("(`quiet`):(`loud` $flag^)? attr-dict", attributes=[FLAG]),
            "toy.op loud",
            '"toy.op"() <{flag}> : () -> ()',
        ),
        (
            ENUMERATED,
            'toy.op "two words" "a|b"( right)',
            '"toy.op"() <{flags = 3 : i32, mode = 1 : i32, side = #toy<side right>}> : () -> ()',
        ),
        (
            toy("prop-dict attr-dict-with-keyword", attributes=[FLAG, COUNT]),
            "toy.op <{count = 2 : i8}> attributes {x}",
            '"toy.op"() <{count = 2 : i8}> {x} : () -> ()',
        ),
        (
            toy("$at attr-dict", attributes=[attribute("at", "dialect", mnemonic="toy.point")]),
            "toy.op <1, 2>",
            '"toy.op"() <{at = #toy.point<1, 2>}> : () -> ()',
        ),
        (
            toy(
                "`[` $xs `]` `[` $ys `]` attr-dict `:` type(operands)",
                operands=[XS, YS],
                traits=["AttrSizedOperandSegments"],
            ),
            "toy.op[] [%a, %b] : i32, f32",
            '"toy.op"(%a, %b) <{operandSegmentSizes = array<i32: 0, 2>}> : (i32, f32) -> ()',
        ),
        (
            toy(
                "$xs attr-dict `:` type($xs)",
                operands=[XS | {"segments": "sizes"}],
                attributes=[attribute("sizes", "dense_array", type="i32")],
            ),
            "toy.op (%a), (), (%a, %b) : (i32), (), (i32, f32)",
            '"toy.op"(%a, %a, %b) <{sizes = array<i32: 1, 0, 2>}> : (i32, i32, f32) -> ()',
        ),
        (
            toy(
                "attr-dict `:` `(` type($xs) `)` (`,` type($y)^)?",
                results=[XS, {"name": "y", "arity": "optional"}],
                traits=["AttrSizedResultSegments"],
            ),
            "%r:2 = toy.op : (i1, i8)",
            '%r:2 = "toy.op"() <{resultSegmentSizes = array<i32: 2, 0>}> : () -> (i1, i8)',
        ),
        (
            toy(
                "operands attr-dict `:` type($r)",
                operands=[XS],
                results=[{"name": "r"}],
                traits=["SameOperandsAndResultType"],
            ),
            "%r = toy.op %a, %a, %a : i32",
            '%r = "toy.op"(%a, %a, %a) : (i32, i32, i32) -> i32',
        ),
        (
            toy("attr-dict (`then` $body^)?", regions=[{"name": "body"}]),
            "toy.op",
            '"toy.op"() ({\n}) : () -> ()',
        ),
    ],
)
def test_a_format_reads_and_prints(table, custom, generic):
    assert print_module(read(VALUES + custom, table), "generic") == f"{VALUES}{generic}\n"
    assert print_module(read(VALUES + generic, table), "custom") == f"{VALUES}{custom}\n"


def test_clauses_come_in_any_order():
    module = read("toy.op count(3) fast", CLAUSES)
    assert print_module(module, "custom") == "toy.op fast count(3)\n"


def test_a_type_that_can_only_be_the_dialects_may_leave_out_its_name():
    table = toy("attr-dict `:` type($r)", results=[{"name": "r", "test": ["dialect", "!toy.box"]}])
    assert str(read("%r = toy.op : <i32>", table).ops()[0].results[0].type) == "!toy.box<i32>"
    with pytest.raises(UnknownSyntaxError, match=r"the type '!toy\.box'"):
        read("%r = toy.op : i32", table)


@pytest.mark.parametrize(
    "table",
    [
        toy("custom<Mine>($xs) attr-dict", operands=[XS | {"type": "i32"}]),
        toy("custom<DynamicIndexList>($xs) attr-dict", operands=[XS | {"type": "index"}]),
        toy("$xs attr-dict", operands=[XS]),
        toy("attr-dict", operands=[XS | {"type": "i32"}]),
        toy("attr-dict", results=[{"name": "r"}]),
        toy("attr-dict", attributes=[attribute("p", "property", optional=True)]),
        toy("attr-dict", attributes=[attribute("d", "any", hidden_default=True)]),
        toy("(`a`)? attr-dict"),
        toy("$unknown attr-dict"),
        toy("type("),
        toy("(" * 5000),
    ],
)
def test_a_format_that_cannot_be_served_exactly_gives_no_form(table):
    assert declarative_form(table.op("toy.op")) is None


@pytest.mark.mlir
@pytest.mark.parametrize(
    ("path", "body"),
    [
        (
            "mlir/Dialect/Complex/IR/ComplexOps.td",
            """%0 = complex.create %x, %x : complex<f32>
            %1 = complex.mul %0, %0 fastmath<nnan> : complex<f32>
            %2 = complex.abs %1 : complex<f32>
            %3 = complex.eq %0, %1 : complex<f32>
            %4 = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>""",
        ),
        (
            "mlir/Dialect/GPU/IR/GPUOps.td",
            """%0 = gpu.thread_id y upper_bound 32
            %1, %2 = gpu.shuffle xor %x, %n, %n : f32
            gpu.printf "%f", %x : f32
            gpu.barrier""",
        ),
        (
            "mlir/Dialect/LLVMIR/LLVMOps.td",
            """%0 = llvm.fadd %x, %x : f32
            %1 = llvm.mlir.zero : !llvm.ptr
            %2 = llvm.load volatile %1 atomic acquire {alignment = 4 : i64} : !llvm.ptr -> f32
            llvm.store %2, %1 : f32, !llvm.ptr""",
        ),
        (
            "mlir/Dialect/Shape/IR/ShapeOps.td",
            """%0 = shape.const_witness true
            %1 = shape.assuming_all %0, %0
            %2 = shape.const_size 3""",
        ),
    ],
)
def test_dialects_that_are_not_bundled_read_as_in_mlir(path, body):
    table, _, _ = run_tblgen(path)
    text = f"func.func @f(%x: f32, %n: i32) {{\n{body}\nreturn\n}}"
    module, expected = read(text, table), mlir_opt(text)
    assert [op.signature for op in module.ops()] == [
        op.signature for op in read(expected, table).ops()
    ]
    custom = print_module(module, "custom")
    assert '"(' not in custom
    assert mlir_opt(custom) == expected


def test_the_table_in_the_manual_works():
    (text,) = code_blocks("dialects.md", "json")
    table = Table.from_data(json.loads(text), "manual")
    assert str(read(f"{VALUES}%r = toy.neg %b : f32", table).ops()[1].results[0].type) == "f32"
