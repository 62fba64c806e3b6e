"""Whether a StableHLO op's result types agree with its operands and attributes.

This refuses only what MLIR refuses. It is there above all for the ops that rules build and retype.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from interp.dialects.stablehlo.attributes import fields_of
from interp.dialects.stablehlo.result_types import (
    IllFormedError,
    Operands,
    Types,
    are_axes,
    common_shape,
    plain_tensors,
    require,
    result_types,
)
from interp.ir.attributes import DialectAttr
from interp.ir.core import Op
from interp.ir.types import DYNAMIC, TensorType, Type, spell_types
from interp.support.diagnostics import shorten
from interp.tables.verify import types_of


def check_types(op: Op) -> str | None:
    signature = op.signature
    info, results = signature.info, signature.result_types
    if info is None:
        return None
    operands = types_of(op.operands)
    try:
        if check := _CHECKS.get(signature.name):
            tensors = plain_tensors(operands + results)
            if tensors:
                check(Operands(tensors[:-1], signature.attributes), tensors[-1])
        else:
            wanted = result_types(info, operands, signature.attributes)
            if wanted is not None and wanted != results:
                _require_results(wanted, results)
    except IllFormedError as problem:
        return f"'{op.name}' {problem}"
    return None


def _require_results(wanted: Types, results: Types) -> None:
    if len(wanted) != len(results) or not all(map(may_be_same, wanted, results)):
        gives, has = (shorten(spell_types(types), 200) for types in (wanted, results))
        raise IllFormedError(f"gives ({gives}) for these operands, not ({has})")


def may_be_same(*types: Type) -> bool:
    if types[0] is types[1]:
        return True
    tensors = plain_tensors(types)
    if tensors is None:
        return True
    first, second = tensors
    shape = common_shape([first.shape or (), second.shape or ()])
    return first.element is second.element and shape is not None


def _keeps_element(given: Operands, result: TensorType) -> None:
    if given.element is not result.element:
        raise IllFormedError(f"cannot turn {given.element} into {result.element}")


def _reshape(given: Operands, result: TensorType) -> None:
    _keeps_element(given, result)
    counts = given.tensors[0].count, result.count
    if None not in counts and counts[0] != counts[1]:
        raise IllFormedError(f"cannot turn {counts[0]} elements into {counts[1]}")


def _broadcast_in_dim(given: Operands, result: TensorType) -> None:
    _keeps_element(given, result)
    axes, shape = given.numbers("broadcast_dimensions", len(given.shape)), result.shape or ()
    require(are_axes(axes, len(shape)), "needs different dimensions of its result in 'dims'")
    for size, axis in zip(given.shape, axes, strict=True):
        if size not in (1, DYNAMIC, shape[axis]) and shape[axis] != DYNAMIC:
            raise IllFormedError(f"cannot broadcast a size of {size} to {shape[axis]}")


class _DotAxes(NamedTuple):
    """Those of one operand."""

    batching: list[int]
    contracting: list[int]
    free: list[int]


@lru_cache(maxsize=256)
def _dot_axes(numbers: DialectAttr, side: str, rank: int) -> _DotAxes | None:
    fields = fields_of(numbers, "stablehlo.dot")
    if fields is None:
        return None
    batching = fields[f"{side}_batching_dimensions"]
    contracting = fields[f"{side}_contracting_dimensions"]
    fits = are_axes(batching + contracting, rank)
    require(fits, f"needs different dimensions of its {side} for batching and contracting")
    used = {*batching, *contracting}
    return _DotAxes(batching, contracting, [axis for axis in range(rank) if axis not in used])


def _dot_general(given: Operands, result: TensorType) -> None:
    numbers = given.attributes.get("dot_dimension_numbers")
    if not isinstance(numbers, DialectAttr):
        return
    batches, contracted = [], []
    free: list[int] = []
    for side, shape in zip(("lhs", "rhs"), given.shapes[:2], strict=True):
        axes, size_of = _dot_axes(numbers, side, len(shape)), shape.__getitem__
        if axes is None:
            return
        batches.append(tuple(map(size_of, axes.batching)))
        contracted.append(tuple(map(size_of, axes.contracting)))
        free += map(size_of, axes.free)
    # A sparse operand is stored compressed along a contracting dimension.
    compared = [batches] if "sparsity_config" in given.attributes else [batches, contracted]
    agree = None not in map(common_shape, compared)
    require(agree, "needs the same sizes on both sides for batching and contracting")
    if (wanted := (*batches[0], *free)) != result.shape:
        _require_results((TensorType(wanted, result.element),), (result,))


# Ops whose one result type does not follow from the rest, but is bound by it.
_CHECKS: dict[str, Callable[[Operands, TensorType], None]] = {
    "stablehlo.reshape": _reshape,
    "stablehlo.broadcast_in_dim": _broadcast_in_dim,
    "stablehlo.dot_general": _dot_general,
}
