"""What the fuzzer should know of `arith` ops beyond their table: mostly which casts are valid."""

import operator
from collections.abc import Callable, Sequence

from interp.ir.opinfo import OpInfo
from interp.ir.types import I1, IntegerType, Type, element_type
from interp.tables.examples import ConstantOp, Examples, class_of, shapes_agree, width_of

CONSTANT = ConstantOp("arith.constant", "value")

_Cast = Callable[[Type, Type], bool]  # whether it may go from one element type to another


def _cast(classes: str, compare_widths: Callable[[int, int], bool]) -> _Cast:
    def is_valid(source: Type, result: Type) -> bool:
        in_classes = class_of(source) in classes and class_of(result) in classes
        return in_classes and compare_widths(width_of(source), width_of(result))

    return is_valid


def _is_integer(element: Type) -> bool:
    return class_of(element) in "bs"


def is_index_cast(source: Type, result: Type) -> bool:
    """Whether one is an index and the other an integer."""
    return {class_of(source), class_of(result)} in ({"x", "b"}, {"x", "s"})


_CASTS: dict[str, _Cast] = {
    "arith.extsi": _cast("bs", operator.lt),
    "arith.extui": _cast("bs", operator.lt),
    "arith.extf": _cast("f", operator.lt),
    "arith.trunci": _cast("bs", operator.gt),
    "arith.truncf": _cast("f", operator.gt),
    "arith.bitcast": _cast("bsf", operator.eq),
    "arith.index_cast": is_index_cast,
    "arith.index_castui": is_index_cast,
    "arith.sitofp": lambda source, _: _is_integer(source),
    "arith.uitofp": lambda source, _: _is_integer(source),
    "arith.fptosi": lambda _, result: _is_integer(result),
    "arith.fptoui": lambda _, result: _is_integer(result),
}


def _accepts(info: OpInfo, types: Sequence[Type]) -> bool:
    elements = [element_type(type_) for type_ in types]
    if info.name in _CASTS and not _CASTS[info.name](*elements):
        return False
    if info.name == CONSTANT.name:
        return not (isinstance(elements[0], IntegerType) and elements[0].signedness)
    if info.name == "arith.select" and types[0] is I1:
        return True  # one condition may choose between whole tensors
    return shapes_agree(info, types)


EXAMPLES = Examples(
    accepts=_accepts, is_reliable=lambda name: not name.startswith("arith.scaling_")
)
