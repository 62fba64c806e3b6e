"""Known ops are checked against their tables, and never more strictly than MLIR does."""

import itertools
import re

import pytest

from interp.support.diagnostics import PdlError, Source
from interp.tables.registry import bundled
from interp.text.reader import read_module
from tests.support import run

HEAD = "func.func @f(%n: i32, %x: f32, %c: i1, %i: index, %m: memref<f32>) {\n"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('"arith.addi"(%n) : (i32) -> i32', "'arith.addi' takes 2 operands, but has 1"),
        ('"arith.addi"(%n, %n) : (i32, i32) -> ()', "takes 1 result, but has 0"),
        ('"memref.load"() : () -> f32', "takes at least 1 operand, but has 0"),
        ('"scf.if"(%c) : (i1) -> ()', "takes 2 regions, but has 0"),
        ('"cf.br"() : () -> ()', "takes 1 successor, but has 0"),
        ('"arith.constant"() : () -> i32', "needs the attribute 'value'"),
        ('"memref.alloc"(%i) : (index) -> memref<?xf32>', "needs 'operandSegmentSizes'"),
        (
            '"memref.alloc"(%i) <{operandSegmentSizes = array<i32: 1, 1>}> : (index) -> memref<i8>',
            "does not split 1 operand into dynamicSizes, symbolOperands",
        ),
        ("arith.addi %x, %x : f32", "cannot have f32 as the type of its operand 'lhs'"),
        ('"arith.addi"(%n, %n) : (i32, i32) -> i8', "needs one type for its operands and results"),
        ('"arith.cmpi"(%n, %n) <{predicate = 10}> : (i32, i32) -> i1', "attribute 'predicate'"),
        ('"arith.constant"() <{value = 1}> : () -> i8', "needs one type for value, result"),
        ('"memref.load"(%m) : (memref<f32>) -> i8', "needs (f32) for result, but has (i8)"),
        ("return %n : i32 } func.func @g() {", "gives (i32), but its function returns ()"),
        ("return\n", "must be the last op of its block"),
        ("scf.yield\n^next:", "must be directly inside 'scf.execute_region' or"),
        ("cf.br ^next\n^next(%a: i32):", "passes () to a block of (i32)"),
        ('"scf.execute_region"() ({ ub.poison : i8 }) : () -> ()', "not end with a terminator"),
        ('"scf.if"(%c) ({ "a.b"() : () -> () }, {}) : (i1) -> ()', "must end with 'scf.yield'"),
        ("%r = scf.if %c -> i32 {\nscf.yield %x : f32 }", "gives (f32), but its 'scf.if' has"),
    ],
)
def test_a_wrong_op_is_refused_where_it_stands(body, message):
    with pytest.raises(PdlError) as caught:
        read_module(Source("in.mlir", f"{HEAD}{body}\nreturn\n}}"))
    (found,) = caught.value.diagnostics
    assert message in found.message
    assert found.place.line == 2 + ("-> i32 {" in body)


def _accepts(text):
    try:
        read_module(Source("in.mlir", text))
    except PdlError:
        return False
    return True


@pytest.mark.mlir
def test_types_are_refused_only_where_mlir_refuses_them():
    kinds = ["i1", "ui8", "index", "f32", "vector<2xi1>", "tensor<2xf32>", "tensor<?xf32>"]
    kinds += ["tensor<*xi8>", "tensor<2xi8>", "memref<2xf32>"]
    chunks, seen = [], set()
    for table in map(bundled, ("arith", "math", "index", "tensor", "memref", "tosa")):
        for info in map(table.op, table.names()):
            groups = info.operands + info.results
            facts = repr(([g[1:] for g in groups], sorted(info.traits), info.relations))
            is_plain = len(info.results) == 1 and all(group.arity == "single" for group in groups)
            is_plain = is_plain and not any(entry.required for entry in info.attributes)
            if not is_plain or not info.operands or info.regions or facts in seen:
                continue
            seen.add(facts)
            for operand, result in itertools.product(kinds, kinds):
                if "*" in operand and info.name.startswith("arith."):
                    continue  # MLIR 22 crashes on a cast between unranked tensors
                uses, inputs = (", ".join([x] * len(info.operands)) for x in ("%0", operand))
                op = f'"{info.name}"({uses}) : ({inputs}) -> {result}'
                chunks.append(f'%0 = "a.b"() : () -> {operand}\n%1 = {op}\n')
    flags = ("--allow-unregistered-dialect", "--split-input-file")
    errors = run("mlir-opt-22", *flags, stdin="// -----\n".join(chunks)).stderr
    refused = {int(line) // 3 for line in re.findall(r"<stdin>:(\d+):\d+: error:", errors)}
    ours = {index for index, chunk in enumerate(chunks) if not _accepts(chunk)}
    assert [chunks[index] for index in sorted(ours - refused)] == []
    assert len(ours) > 0.75 * len(refused) and len(refused) < len(chunks)
