"""Result types are inferred as jaxlib infers them, and only what it refuses is refused."""

import os
import random
import re

import pytest

from interp.ir.attributes import DenseArrayAttr, DictAttr, IntegerAttr
from interp.ir.floats import FORMATS
from interp.ir.types import DYNAMIC, F64, TensorType, spell_types
from interp.support.diagnostics import PdlError
from interp.tables.constraints import ods_constraint
from interp.tables.infer import infer_result_types
from interp.tables.literals import parse_type
from tests.interp.dialects.stablehlo.samples import (
    function,
    jax_module,
    jax_ops,
    jaxlib_is_older,
    read,
    sample,
)
from tests.support import run_pdl

# Their results depend on the value of an operand, on bounds, or on a dialect's type.
NOT_INFERRED = {"async_done", "dynamic_gather", "rng", "set_dimension_size", "uniform_dequantize"}
F, S = "tensor<2x4xf32>", "tensor<f32>"
ROUNDS = 400 if os.environ.get("PDL_TEST_PROFILE") == "long" else 20


def leaves(dialect):
    ops = read(sample(dialect)).ops()
    ops = [op for op in ops if op.name.startswith(dialect) and op.results and not op.regions]
    return list({op.signature: op for op in ops}.values())


def inferred(op):
    return infer_result_types(op.signature.info, [v.type for v in op.operands], op.attributes)


@pytest.mark.parametrize("dialect", ["stablehlo", "chlo"])
def test_every_op_that_infers_gives_the_types_of_its_samples(dialect):
    ops = [op for op in leaves(dialect) if op.signature.info.infers_results]
    right = {op.name for op in ops if inferred(op) == op.signature.result_types}
    assert {op.name.partition(".")[2] for op in ops if op.name not in right} <= NOT_INFERRED
    assert all(op.signature.info.infers_results for op in leaves(dialect) if inferred(op))


def variants(op, chance):
    """The op's operand types, attributes and result types, with one or two things changed."""

    def nudged(numbers):
        numbers = list(numbers)
        at = chance.randrange(len(numbers) + 1)
        numbers[at : at + chance.choice((0, 1, 1, 1))] = chance.choice(
            [[], [DYNAMIC], [DYNAMIC], [0], [1], [2], [3], [5]]
        )
        return numbers

    def changed(item):
        if isinstance(item, TensorType) and item.encoding is None:
            is_retyped = chance.random() < 0.1
            return (
                item.with_element(F64)
                if is_retyped
                else TensorType(nudged(item.shape), item.element)
            )
        if isinstance(item, DenseArrayAttr):
            return DenseArrayAttr(nudged(item.values), item.element)
        return (
            IntegerAttr(chance.randint(-1, 3), item.type) if isinstance(item, IntegerAttr) else item
        )

    while True:
        parts = [
            [v.type for v in op.operands],
            [*op.attributes.values],
            [*op.signature.result_types],
        ]
        for _ in range(chance.randint(1, 2)):
            part = chance.choice([part for part in parts if part])
            old = chance.choice(part)
            new, at = changed(old), part.index(old)
            if chance.random() < 0.5:
                part[at] = new
            else:
                parts = [[new if item is old else item for item in part] for part in parts]
        yield parts[0], DictAttr.with_layout(op.attributes.layout, tuple(parts[1])), parts[2]


def alone(name, operands, attributes, results):
    arguments = {f"a{index}": type_ for index, type_ in enumerate(operands)}
    uses = ", ".join(f"%{name}" for name in arguments)
    types = f"({spell_types(operands)}) -> ({spell_types(results)})"
    return function(f'"{name}"({uses}) {attributes} : {types}', **arguments)


def jax_accepts(text):
    from jaxlib.mlir import ir

    try:
        return jax_module(text)
    except ir.MLIRError:
        return None


def jax_inferred(module):
    from jaxlib.mlir import ir

    op = jax_ops(module)[1]
    with op.context, op.location:
        attributes = {name: op.attributes[name] for name in op.attributes}
        built = ir.Operation.create(op.name, None, list(op.operands), attributes, infer_type=True)
    types = ", ".join(str(result.type) for result in built.results)
    built.erase()
    return types


@pytest.mark.jax
@pytest.mark.parametrize("dialect", ["stablehlo", "chlo"])
def test_changed_ops_are_judged_as_jaxlib_judges_them(dialect):
    chance, refused, agreed = random.Random(0), 0, 0
    for op in leaves(dialect):
        if inferred(op) is None and not re.search(r"\.(reshape|broadcast_in|dot_general)", op.name):
            continue
        if dialect == "chlo" and "broadcast_dimensions" in op.attributes:
            continue  # jaxlib crashes if they are out of range
        for _, (operands, attributes, results) in zip(
            range(ROUNDS), variants(op, chance), strict=False
        ):
            text = alone(op.name, operands, attributes, results)
            if jax_accepts(text):
                read(text)
                ours = infer_result_types(op.signature.info, operands, attributes)
                if ours is not None:
                    assert spell_types(ours) == jax_inferred(jax_module(text)), text
                    agreed += 1
            else:
                refused += 1
    assert min(refused, agreed) > 100


@pytest.mark.jax
@pytest.mark.parametrize(
    ("constraint", "name"),
    [
        ("HLO_IntTensor", "popcnt"),
        ("HLO_PredOrIntTensor", "not"),
        ("HLO_FpTensor", "floor"),
        ("HLO_FpOrComplexTensor", "sqrt"),
    ],
)
def test_a_constraint_admits_what_an_op_that_has_it_admits(constraint, name):
    integers = [f"{sign}i{width}" for sign in ("", "s", "u") for width in (1, 2, 3, 4, 32, 64, 128)]
    elements = [*FORMATS, *integers, "index", "complex<f64>", "complex<f80>", "complex<i32>"]
    if jaxlib_is_older():
        elements.remove("f8E5M3FNU")
    else:
        elements += ["complex<f16>", "complex<bf16>"]
    for type_ in ["f32", "tensor<*xf32>", "tensor<*xi32>", *[f"tensor<?x{e}>" for e in elements]]:
        admitted = jax_accepts(function(f"stablehlo.{name} %x : {type_}", x=type_)) is not None
        assert ods_constraint(constraint)(parse_type(type_)) == admitted, type_


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f"stablehlo.add %f, %s : ({F}, {S}) -> {F}", "needs one shape"),
        (f"stablehlo.negate %f : ({F}) -> tensor<2x4xf64>", f"gives ({F}) for these operands"),
        (f"stablehlo.transpose %f, dims = [1, 0] : ({F}) -> {F}", "gives (tensor<4x2xf32>)"),
        (f"stablehlo.transpose %f, dims = [1, 1] : ({F}) -> {F}", "needs each dimension once"),
        (f"stablehlo.slice %f [0:3, 0:4] : ({F}) -> {F}", "cannot take 0:3:1 of its operand"),
        (f"stablehlo.reshape %f : ({F}) -> {S}", "cannot turn 8 elements into 1"),
        (f"stablehlo.broadcast_in_dim %f, dims = [1, 0] : ({F}) -> {F}", "cannot broadcast a size"),
        (
            f"stablehlo.dot_general %f, %f, contracting_dims = [1] x [1] : ({F}, {F}) -> {F}",
            "gives (tensor<2x2xf32>)",
        ),
    ],
)
def test_types_that_cannot_be_are_refused(body, message):
    with pytest.raises(PdlError) as caught:
        read(function(body, f=F, s=S))
    assert str(caught.value).startswith(f"input.mlir:2:1: error: '{body.split()[0]}' {message}")


def test_a_rule_need_not_give_the_types_of_inner_ops(tmp_path):
    rules = tmp_path / "rules.pdll"
    rules.write_text("""
        #include "stablehlo/dialect/StablehloOps.td"
        Pattern => replace op<stablehlo.maximum>(x: Value, y: Value) with op<stablehlo.select>(
          op<stablehlo.compare>(x, y) {
            comparison_direction = attr<"#stablehlo<comparison_direction GT>">
          }, x, y);
    """)
    text = function(f"%0 = stablehlo.maximum %f, %g : {F}", f=F, g=F)
    result = run_pdl("rewrite", "-r", rules, "-", stdin=text)
    assert f"stablehlo.compare GT, %f, %g : ({F}, {F}) -> tensor<2x4xi1>" in result.stdout
    assert f", %f, %g : tensor<2x4xi1>, {F}" in result.stdout
