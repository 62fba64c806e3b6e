"""What follows from a table: properties, result types, effects and spellings."""

import itertools

import pytest

from interp.ir.attributes import EMPTY
from interp.ir.core import Op, Value
from interp.ir.types import spell_types
from interp.support.diagnostics import Source
from interp.tables.canonical_attributes import canonical_attribute
from interp.tables.effects import Effect, effects_of
from interp.tables.infer import infer_result_types
from interp.tables.literals import parse_attribute, parse_type
from interp.tables.properties import normalise, with_segment_sizes
from interp.tables.registry import Dialects
from interp.text.reader import read_module
from tests.support import ROOT, mlir_opt

DIALECTS = Dialects()


def types(text):
    return parse_type(f"tuple<{text}>").types


@pytest.mark.parametrize(
    ("name", "given", "wanted"),
    [
        ("arith.addi", ("{}", "{x}"), ("{overflowFlags = #arith.overflow<none>}", "{x}")),
        ("arith.cmpi", ("{}", "{predicate = 1}"), ("{predicate = 1}", "{}")),
        ("arith.cmpi", ("{predicate = 2}", "{predicate = 1}"), ("{predicate = 2}", "{}")),
        ("memref.load", ("{}", "{}"), ("{}", "{}")),
        (
            "memref.alloc",
            ("{}", "{operand_segment_sizes = array<i32: 0, 0>}"),
            ("{operandSegmentSizes = array<i32: 0, 0>}", "{}"),
        ),
    ],
)
def test_own_attributes_become_properties_and_defaults_are_added(name, given, wanted):
    found = normalise(DIALECTS.op(name), *map(parse_attribute, given))
    assert found == tuple(map(parse_attribute, wanted))


@pytest.mark.parametrize(
    ("name", "sizes", "segments"),
    [
        ("cf.cond_br", [1, 0, 2], (1, 0, 2)),
        ("cf.cond_br", [1], (1, 0, 0)),
        ("memref.alloc", [], (0, 0)),
    ],
)
def test_a_built_op_gets_its_segment_sizes(name, sizes, segments):
    found = with_segment_sizes(DIALECTS.op(name), EMPTY, sizes, [])
    assert found["operandSegmentSizes"].values == segments


@pytest.mark.parametrize(
    ("sizes", "message"),
    [([1, 1], "cannot tell how to split 2 operands"), ([], "cannot take 0 operands")],
)
def test_segment_sizes_are_never_guessed(sizes, message):
    with pytest.raises(ValueError, match=message):
        with_segment_sizes(DIALECTS.op("cf.cond_br"), EMPTY, sizes, [])


@pytest.mark.parametrize(
    ("name", "operands", "attributes", "results"),
    [
        ("arith.addi", "i8, i8", "{}", "i8"),
        ("arith.cmpf", "tensor<?xf32>, tensor<?xf32>", "{}", "tensor<?xi1>"),
        ("arith.constant", "", "{value = 1.0 : f16}", "f16"),
        ("arith.addui_extended", "vector<2xi8>, vector<2xi8>", "{}", "vector<2xi8>, vector<2xi1>"),
        ("func.call_indirect", "(i8) -> (i1, f32), i8", "{}", "i1, f32"),
        ("memref.store", "f32, memref<f32>", "{}", ""),
        ("tensor.concat", "tensor<?x2xi8>, tensor<3x?xi8>", "{dim = 1}", "tensor<3x?xi8>"),
        ("tosa.add", "tensor<1x?xi8>, tensor<3x1xi8>", "{}", "tensor<3x?xi8>"),
        ("tosa.greater", "tensor<?xi8>, tensor<3xi8>", "{}", "tensor<3xi1>"),
        ("tosa.add", "tensor<2xi8>, tensor<3xi8>", "{}", None),
        ("tosa.reduce_sum", "tensor<2x?xi8>", "{axis = 1 : i32}", "tensor<2x1xi8>"),
        ("arith.extsi", "i8", "{}", None),
        ("arith.addi", "i8", "{}", None),
        ("arith.constant", "", "{}", None),
        ("arith.cmpi", "!my.vector, !my.vector", "{}", None),
        ("scf.if", "i1", "{}", None),
    ],
)
def test_result_types(name, operands, attributes, results):
    found = infer_result_types(DIALECTS.op(name), types(operands), parse_attribute(attributes))
    assert (None if found is None else spell_types(found)) == results


def test_inferred_types_are_those_of_the_samples():
    inferred = set()
    for path in (ROOT / "tests" / "interp" / "dialects" / "samples").glob("*.mlir"):
        for op in read_module(Source.read(path)).ops():
            operands = [operand.type for operand in op.operands]
            found = infer_result_types(op.signature.info, operands, op.attributes)
            assert found in (None, op.signature.result_types), op.name
            if found:
                inferred.add(op.name)
    assert {"memref.extract_strided_metadata", "vector.extract", "vector.transpose"} < inferred


@pytest.mark.parametrize(
    ("name", "operands", "wanted"),
    [
        ("arith.addi", "i8, i8", (Effect.NONE, False, True)),
        ("arith.divsi", "i8, i8", (Effect.NONE, False, False)),
        ("memref.load", "memref<f32>", (Effect.READS, False, False)),
        ("memref.alloc", "", (Effect.ALLOCATES, False, False)),
        ("memref.store", "f32, memref<f32>", (Effect.WRITES, False, False)),
        ("memref.dealloc", "memref<f32>", (Effect.WRITES, False, False)),
        ("memref.realloc", "memref<2xf32>", (Effect.WRITES, False, False)),
        ("vector.print", "f32", (Effect.WRITES, False, False)),
        ("scf.if", "i1", (Effect.NONE, True, True)),
        ("scf.while", "", (Effect.NONE, True, False)),
        ("linalg.fill", "f32, memref<f32>", (Effect.WRITES, True, False)),
        ("linalg.fill", "f32, tensor<f32>", (Effect.NONE, True, False)),
        ("vector.transfer_read", "memref<f32>, f32", (Effect.READS, False, False)),
        ("cf.assert", "i1", (Effect.UNKNOWN, False, False)),
        ("func.call", "", (Effect.UNKNOWN, False, False)),
        ("my.op", "", (Effect.UNKNOWN, False, False)),
    ],
)
def test_effects(name, operands, wanted):
    op = Op.build(DIALECTS.signature(name), [Value.build(t, None, 0) for t in types(operands)])
    assert effects_of(op) == wanted


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("#arith.overflow< nuw,nsw >", "#arith.overflow<nsw, nuw>"),
        ("#arith< overflow <none, nsw> >", "#arith.overflow<nsw>"),
        ("#vector.kind< add >", "#vector.kind<add>"),
        ("#ub< poison >", "#ub.poison"),
        ("#arith.overflow<newer>", "#arith.overflow<newer>"),
        ("#vector.kind<add, mul>", "#vector.kind<add, mul>"),
        ("#arith<overflow nsw>", "#arith<overflow nsw>"),
        ("#arith.other< x >", "#arith.other< x >"),
    ],
)
def test_spellings(text, canonical):
    assert canonical_attribute(text, DIALECTS) == canonical


@pytest.mark.mlir
def test_every_set_of_flags_is_spelled_as_in_mlir():
    flags = ["afn", "contract", "arcp", "nsz", "ninf", "nnan", "reassoc"]
    sets = [chosen for size in range(1, 8) for chosen in itertools.combinations(flags, size)]
    texts = [f"#arith.fastmath<{', '.join(chosen)}>" for chosen in sets]
    printed = mlir_opt(f'"a.b"() {{all = [{", ".join(texts)}]}} : () -> ()')
    assert f"[{', '.join(canonical_attribute(text, DIALECTS) for text in texts)}]" in printed
