"""Which ops may go when unused, and which may be merged."""

import pytest

from interp.dialects.stablehlo.hooks import HOOKS
from interp.tables.effects import Effect, effects_of
from tests.interp.dialects.stablehlo.samples import (
    DIALECTS,
    function,
    jax_module,
    jax_ops,
    read,
    sample,
)
from tests.support import run_pdl

S = "tensor<f32>"
PERMUTE = (
    '"stablehlo.collective_permute"(%s) {{source_target_pairs = dense<0> : tensor<1x2xi64>{}}}'
    f" : ({S}) -> {S}"
)
STAY = """
    all_gather all_reduce all_to_all async_done async_start collective_broadcast collective_permute
    composite cross-replica-sum custom_call infeed outfeed recv reduce_scatter rng send
"""


def only_op(body, **arguments):
    return read(function(body, s=S, **arguments)).ops()[1]


def test_the_ops_with_effects():
    ops = [op for op in read(sample("stablehlo")).ops() if op.name.startswith("stablehlo.")]
    staying = {op.name for op in ops if effects_of(op).kind != Effect.NONE}
    assert staying == {f"stablehlo.{name}" for name in STAY.split()}
    assert all(effects_of(op).recursive or op.name in staying for op in ops if op.regions)


@pytest.mark.jax
@pytest.mark.parametrize("dialect", DIALECTS)
def test_an_op_without_effects_is_one_that_jaxlib_erases(dialect):
    from jaxlib.mlir.passmanager import PassManager

    module = jax_module(sample(dialect))
    PassManager.parse("builtin.module(cse,cse)", module.context).run(module.operation)
    ops = [op for op in jax_ops(module) if op.results and op.parent.name == "func.func"]
    kept = {op.name for op in ops if not any(list(result.uses) for result in op.results)}
    free = {op.name for op in read(sample(dialect)).ops() if effects_of(op).kind == Effect.NONE}
    # jaxlib's passes keep a custom call that declares nothing, though XLA's do not.
    assert kept & free <= {"stablehlo.custom_call"}


@pytest.mark.parametrize(
    ("attributes", "kind"),
    [
        ("", Effect.NONE),
        ("{has_side_effect = false}", Effect.NONE),
        ("{has_side_effect = true}", Effect.WRITES),
    ],
)
def test_a_custom_call_has_the_effect_that_it_declares(attributes, kind):
    call = only_op(f"stablehlo.custom_call @g(%s) {attributes} : ({S}) -> {S}")
    assert effects_of(call).kind == kind


@pytest.mark.parametrize("type_", ["memref<4xf32>", "tuple<memref<4xf32>>"])
def test_a_custom_call_may_write_to_a_buffer(type_):
    call = only_op(f"stablehlo.custom_call @g(%m) : ({type_}) -> ()", m=type_)
    assert effects_of(call).kind == Effect.WRITES


@pytest.mark.parametrize(("handle", "crosses"), [(None, False), (0, False), (-1, False), (7, True)])
def test_a_channel_puts_a_collective_across_partitions(handle, crosses):
    channel = f", channel_handle = #stablehlo.channel_handle<handle = {handle}, type = 0>"
    assert (
        HOOKS.is_cross_partition(only_op(PERMUTE.format(channel * (handle is not None)))) == crosses
    )


def test_sending_is_not_a_collective():
    sends = [op for op in read(sample("stablehlo")).ops() if op.name == "stablehlo.send"]
    assert [HOOKS.is_cross_partition(op) for op in sends] == [False]


@pytest.mark.parametrize(("type_", "is_safe"), [("tensor<4xf32>", True), ("tensor<?xf32>", False)])
def test_only_static_shapes_are_sure_to_agree(type_, is_safe):
    add = only_op(f"stablehlo.add %x, %x : {type_}", x=type_)
    assert effects_of(add).speculatable == is_safe


def test_two_draws_of_random_numbers_stay_two():
    draw = f"stablehlo.rng %s, %s, %n, distribution = NORMAL : ({S}, {S}, tensor<0xi64>) -> {S}"
    text = function(f"%0 = {draw}\n%1 = {draw}", s=S, n="tensor<0xi64>")
    assert run_pdl("rewrite", "--cse", "--dce", "-", stdin=text).stdout == text
