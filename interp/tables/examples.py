"""What a dialect can tell the fuzzer about its ops, beyond its table.

A dialect does so with `EXAMPLES` in its `examples.py`. It need not: the fuzzer then goes by the
table alone, and words its findings as doubts.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol, TypeVar

from interp.ir.attributes import Attribute
from interp.ir.opinfo import OpInfo
from interp.ir.types import (
    F32,
    F64,
    I1,
    I32,
    I64,
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    ShapedType,
    Type,
)
from interp.tables.packages import import_part

T = TypeVar("T")

# Element types to choose from. The likeliest are listed twice.
COMMON_ELEMENTS = (
    I32, F32, I32, F32, I64, I1, IntegerType(8), F64, FloatType("f16"), FloatType("bf16"),
)  # fmt: skip
REAL_ELEMENTS = (*COMMON_ELEMENTS, IntegerType(32, "u"))
TENSOR_ELEMENTS = (*REAL_ELEMENTS, ComplexType(F32))


class Chance(Protocol):
    """A source of random choices."""

    @property
    def below(self) -> Callable[[int], int]: ...
    def chance(self, percent: int) -> bool: ...
    def pick(self, items: Sequence[T]) -> T: ...
    def shuffled(self, items: Iterable[T]) -> list[T]: ...
    def some(self, items: Iterable[T], percent: int = 50) -> list[T]: ...


class OpParts(NamedTuple):
    """All of an op but its name and its results. `regions` is their text."""

    operands: Sequence[Type]
    attributes: Mapping[str, Attribute] = {}
    regions: str = ""


class ConstantOp(NamedTuple):
    """The op that gives a constant, and the attribute that holds it."""

    name: str
    attribute: str


Recipe = Callable[[Type, Mapping[str, Attribute], Chance], OpParts | None]
"""Builds an op for a result type and the attributes that a rule spells, or gives None."""


def shapes_agree(info: OpInfo, types: Sequence[Type]) -> bool:
    """Whether an elementwise op has only scalars, or only containers of one kind and shape."""
    shapes = {(type(t), t.shape) if isinstance(t, ShapedType) else None for t in types}
    return "Elementwise" not in info.traits or len(shapes) == 1


class Examples(NamedTuple):
    on_tensors: bool = False
    """Whether the ops take tensors rather than scalars."""

    constant: ConstantOp | None = None
    """How to give these ops a constant operand, if not as for `arith`."""

    recipes: Mapping[str, Recipe] = {}
    """By op name, for ops that chance alone would seldom make valid."""

    accepts: Callable[[OpInfo, Sequence[Type]], bool] = shapes_agree
    """Whether an op that its table allows is valid, given its operand and then result types."""

    is_reliable: Callable[[str], bool] = lambda _: False
    """Whether every generated op of this name is valid in MLIR."""


@lru_cache(maxsize=4096)
def examples_for(op_name: str) -> Examples:
    """Those of the op's dialect."""
    module = import_part(op_name.partition(".")[0], "examples")
    examples: Examples = module.EXAMPLES if module else Examples()
    return examples


def width_of(element: Type) -> int:
    """In bits; 0 unless it is an integer or a float."""
    return element.width if isinstance(element, IntegerType | FloatType) else 0


def class_of(element: Type) -> str:
    """A letter: b(oolean), s(igned or signless), u(nsigned), f(loat), c(omplex), x for index."""
    if isinstance(element, IntegerType):
        return "b" if element is I1 else element.signedness or "s"
    return {FloatType: "f", ComplexType: "c", IndexType: "x"}.get(type(element), "?")
