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
    NEWER,
    jax_context,
    jax_module,
    jax_ops,
    jaxlib_is_older,
    read,
    sample,
)

pytestmark = pytest.mark.parametrize("dialect", DIALECTS)

NEWER_OPS = {f"stablehlo.{name}" for name in ("collective_reduce", "exp2", "fma", "log2")}
NEWER_PARTS = {
    "stablehlo.collective_broadcast": {"more_operands", "more_results", "has_dynamic_root"},
    "stablehlo.custom_call": {"result_tilings"},
    "stablehlo.dot_general": {"ext_operands", "block_scaling_config", "sparsity_config"},
    "chlo.top_k": {"is_stable"},
    "sdy.all_reduce": {"reduction_op"},
    "sdy.reduce_scatter": {"reduction_op"},
}


def jax_classes(dialect):
    """The source of the Python class of each op."""
    source = inspect.getsource(import_module(f"jaxlib.mlir.dialects._{dialect}_ops_gen"))
    found = re.findall(r'(?s)OPERATION_NAME = "(.*?)"(.*?)\n[^\s]', source)
    return {name: body for name, body in found if "_ODS_REGIONS" in body}


def accessors(view, kind):
    """The name of each group of that kind, and whether it is a list."""
    found = re.findall(rf"def (\w+)\(self\) -> _ods_ir\.({kind})\b", view)
    return [(name.rstrip("_"), type_.endswith(("List", "Sequence"))) for name, type_ in found]


def in_jaxlib(name, parts):
    """Those of an op's groups or attributes that the installed jaxlib should have."""
    lacking = NEWER_PARTS.get(name, ()) if jaxlib_is_older() else ()
    return [part for part in parts if part.name not in lacking]


def groups(name, infos):
    found = [(group.name, group.arity == VARIADIC) for group in in_jaxlib(name, infos)]
    # The table splits this one list of jaxlib's, to keep the first operand's name.
    return [("operands", True)] if ("more_operands", True) in found else found


def jax_samples(dialect):
    return jax_module(sample(dialect)), jax_module("" if jaxlib_is_older() else sample(NEWER))


def test_the_table_is_up_to_date_with_its_source(dialect):
    source = from_toml.FOLDER / dialect / "table.toml"
    assert from_toml.expand(source).dumps() == source.with_suffix(".json").read_text()


def test_the_samples_hold_every_op(dialect):
    held = {op.name for name in (dialect, NEWER) for op in read(sample(name)).ops()}
    assert held >= set(bundled(dialect).names())


@pytest.mark.jax
def test_every_op_of_jaxlib_is_in_the_table(dialect):
    lacking = NEWER_OPS if jaxlib_is_older() else set()
    assert set(jax_classes(dialect)) == set(bundled(dialect).names()) - lacking


@pytest.mark.jax
def test_the_enums_have_the_cases_of_jaxlib(dialect):
    from jaxlib.mlir import ir

    lacking = {"WEAKORDER"} if jaxlib_is_older() else set()
    for name, enum in bundled(dialect).enums.items():
        if enum.mnemonic:
            with pytest.raises(ir.MLIRError) as caught:
                ir.Attribute.parse(f"#{dialect}<{name} unknown>", jax_context())
            cases = re.search("one of: (.*)", str(caught.value))[1].split(", ")
            assert set(cases) == set(enum.cases) - lacking, name


@pytest.mark.jax
def test_groups_and_attributes_have_the_names_of_jaxlib(dialect):
    for name, view in jax_classes(dialect).items():
        info = bundled(dialect).op(name)
        assert groups(name, info.operands) == accessors(view, "Value|OpOperandList"), name
        assert groups(name, info.regions) == accessors(view, "Region|RegionSequence"), name
        # Results without a name in jaxlib have the specification's.
        assert accessors(view, "OpResult|OpResultList") in ([], groups(name, info.results)), name
        built = re.findall(r'(if .*: )?attributes\["(\w+)"\] =', view.partition("super()")[0])
        wanted = [(key, not condition) for condition, key in built]
        ours = in_jaxlib(name, info.attributes)
        assert [(entry.name, entry.required) for entry in ours] == wanted, name


@pytest.mark.jax
def test_the_ops_that_infer_and_terminate_are_those_of_jaxlib(dialect):
    from jaxlib.mlir import ir

    def infers(op):
        try:
            return bool(ir.InferTypeOpInterface(op, jax_context()))
        except ValueError:
            return False

    modules = jax_samples(dialect)
    theirs = {
        op.name: op for each in modules for op in jax_ops(each) if op.name.startswith(dialect)
    }
    infos = list(map(bundled(dialect).op, theirs))
    inferring = {name for name, op in theirs.items() if infers(op)}
    assert {info.name for info in infos if info.infers_results} == inferring
    ending = {name for name, op in theirs.items() if op.has_trait(ir.IsTerminatorTrait)}
    assert {info.name for info in infos if "Terminator" in info.traits} == ending


@pytest.mark.jax
def test_the_isolated_ops_are_those_of_jaxlib(dialect):
    from jaxlib.mlir import ir

    modules = jax_samples(dialect)
    for op in [op for module in modules for op in jax_ops(module)]:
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
