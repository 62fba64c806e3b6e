"""The tables say what jaxlib's ops are."""

import inspect
import re
from importlib import import_module

import pytest

from interp.ir.opinfo import VARIADIC
from interp.tables.registry import bundled
from interp.tables.tblgen import from_toml
from tests.interp.dialects.stablehlo.samples import (
    DIALECTS,
    jax_context,
    jax_module,
    jax_ops,
    read,
    sample,
)

pytestmark = pytest.mark.parametrize("dialect", DIALECTS)


def jax_classes(dialect):
    """The source of the Python class of each op."""
    source = inspect.getsource(import_module(f"jaxlib.mlir.dialects._{dialect}_ops_gen"))
    found = re.findall(r'(?s)OPERATION_NAME = "(.*?)"(.*?)\n[^\s]', source)
    return {name: body for name, body in found if "_ODS_REGIONS" in body}


def accessors(view, kind):
    """The name of each group of that kind, and whether it is a list."""
    found = re.findall(rf"def (\w+)\(self\) -> _ods_ir\.({kind})\b", view)
    return [(name.rstrip("_"), type_.endswith(("List", "Sequence"))) for name, type_ in found]


def groups(infos):
    return [(group.name, group.arity == VARIADIC) for group in infos]


def test_the_table_is_up_to_date_with_its_source(dialect):
    source = from_toml.FOLDER / dialect / "table.toml"
    assert from_toml.expand(source).dumps() == source.with_suffix(".json").read_text()


def test_the_samples_hold_every_op(dialect):
    assert {op.name for op in read(sample(dialect)).ops()} >= set(bundled(dialect).names())


@pytest.mark.jax
def test_every_op_of_jaxlib_is_in_the_table(dialect):
    assert sorted(jax_classes(dialect)) == bundled(dialect).names()


@pytest.mark.jax
def test_groups_and_attributes_have_the_names_of_jaxlib(dialect):
    for name, view in jax_classes(dialect).items():
        info = bundled(dialect).op(name)
        assert groups(info.operands) == accessors(view, "Value|OpOperandList"), name
        assert groups(info.regions) == accessors(view, "Region|RegionSequence"), name
        # Results without a name in jaxlib have the specification's.
        assert accessors(view, "OpResult|OpResultList") in ([], groups(info.results)), name
        built = re.findall(r'(if .*: )?attributes\["(\w+)"\] =', view.partition("super()")[0])
        wanted = [(key, not condition) for condition, key in built]
        assert [(entry.name, entry.required) for entry in info.attributes] == wanted, name


@pytest.mark.jax
def test_the_ops_that_infer_and_terminate_are_those_of_jaxlib(dialect):
    from jaxlib.mlir import ir

    def infers(op):
        try:
            return bool(ir.InferTypeOpInterface(op, jax_context()))
        except ValueError:
            return False

    module = jax_module(sample(dialect))
    theirs = {op.name: op for op in jax_ops(module) if op.name.startswith(dialect)}
    infos = list(map(bundled(dialect).op, theirs))
    inferring = {name for name, op in theirs.items() if infers(op)}
    assert {info.name for info in infos if info.infers_results} == inferring
    ending = {name for name, op in theirs.items() if op.has_trait(ir.IsTerminatorTrait)}
    assert {info.name for info in infos if "Terminator" in info.traits} == ending


@pytest.mark.jax
def test_the_isolated_ops_are_those_of_jaxlib(dialect):
    from jaxlib.mlir import ir

    module = jax_module(sample(dialect))
    for op in jax_ops(module):
        if op.name.startswith(dialect) and op.regions and op.parent.name == "func.func":
            outer = op.block.arguments[0]
            with (
                ir.Location.unknown(op.context),
                ir.InsertionPoint.at_block_begin(op.regions[0].blocks[0]),
            ):
                user = ir.Operation.create("stablehlo.optimization_barrier", [outer.type], [outer])
            try:
                is_isolated = not op.verify()
            except ir.MLIRError as problem:
                is_isolated = "outside the region" in str(problem)
            user.erase()
            assert ("IsolatedFromAbove" in bundled(dialect).op(op.name).traits) == is_isolated, (
                op.name
            )
