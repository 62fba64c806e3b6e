"""Declaring what an op means: which types and attributes it takes, and what it computes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from interp.ir.attributes import Attribute, DenseArrayAttr, IntegerAttr
from interp.ir.types import FloatType, IndexType, IntegerType, ShapedType, Type, element_type
from interp.symbolic import terms
from interp.symbolic.terms import FALSE, Term
from interp.symbolic.values import AnyAttribute, Constant, Element, FlagSet, InvalidOpError, sort_of

Shape = tuple[int, ...]
Admits = Callable[[Type], bool]


def is_integer(element: Type) -> bool:
    """Of any signedness, or `index`."""
    return isinstance(element, IntegerType | IndexType)


def is_float(element: Type) -> bool:
    return isinstance(element, FloatType)


def is_any(element: Type) -> bool:
    return True


def shape_of(type_: Type) -> Shape:
    return (type_.shape or ()) if isinstance(type_, ShapedType) else ()


class Bounds(NamedTuple):
    """The shapes of up to this rank and number of elements, with sizes from `sizes`."""

    rank: int
    sizes: tuple[int, ...]
    elements: int = 256

    @cache  # noqa: B019 - there are few bounds
    def shapes(self) -> list[Shape]:
        ranks = range(self.rank + 1)
        every = [shape for rank in ranks for shape in itertools.product(self.sizes, repeat=rank)]
        return [shape for shape in every if math.prod(shape) <= self.elements]


class Partial(NamedTuple):
    """An op whose attributes are being chosen. `result` is None if it follows from the rest."""

    operands: tuple[Shape, ...]
    result: Shape | None
    attributes: Mapping[str, Attribute]
    bounds: Bounds


Choice = Attribute | FlagSet | None
Choices = Sequence[Choice] | Callable[[Partial], Iterable[Choice]]
"""All the values of an attribute. None is its absence."""


class Evaluation:
    """One op as its meaning sees it, and what the meaning says beside the results."""

    def __init__(
        self,
        operand_types: Sequence[Type],
        result_types: Sequence[Type],
        attributes: Mapping[str, AnyAttribute],
    ) -> None:
        self.operand_types = operand_types
        self.result_types = result_types
        self.attributes = attributes
        self.undefined: list[Term] = []
        self.inexact: list[Term] = []
        self.freedoms: Mapping[str, Term] = {}  # flags that let it give other results than ours
        self.ignores_zero_sign = FALSE
        # These two are those of the element that an elementwise op is at.
        self.operand_poisons: Sequence[Term] = ()
        self.poison = FALSE

    @property
    def element(self) -> Type:
        """The element type of the first operand."""
        return element_type(self.operand_types[0])

    @property
    def result_element(self) -> Type:
        return element_type(self.result_types[0])

    def number(self, name: str) -> int:
        """An integer attribute."""
        found = self.attributes.get(name)
        if not isinstance(found, IntegerAttr):
            raise InvalidOpError(f"needs an integer for '{name}'")
        return found.value

    def numbers(self, name: str) -> Shape:
        """An attribute such as `array<i64: 1, 0>`."""
        found = self.attributes.get(name)
        if not isinstance(found, DenseArrayAttr):
            raise InvalidOpError(f"needs an array<i64> for '{name}'")
        return found.values

    def require(self, holds: bool, complaint: str) -> None:
        """MLIR refuses the op unless this holds. The complaint follows the op's name."""
        if not holds:
            raise InvalidOpError(complaint)

    def poison_if(self, condition: Term) -> None:
        self.poison |= condition

    def undefined_if(self, condition: Term) -> None:
        self.undefined.append(FALSE.like(condition))

    def inexact_if(self, condition: Term) -> None:
        """Where the op may give another result than the meaning does. That refutes no rule."""
        self.inexact.append(FALSE.like(condition))

    def bits(self, number: Term) -> Term:
        """The bits of an operand. Those of a NaN from arithmetic are not specified."""
        bits = number.bits()
        if number.is_float and any(
            term.op in ("bits", "is_nan") for term in terms.subterms([bits])
        ):
            self.inexact_if(number.is_nan())
        return bits


Elements = Sequence[Element]
Compute = Callable[[Evaluation, Sequence[Elements]], Sequence[Elements]]


@dataclass(frozen=True, eq=False)
class OpMeaning:
    """`operands` and `results` give each element type: a type, or a key of `admits`."""

    name: str
    operands: tuple[str, ...]
    results: tuple[str, ...]
    admits: Mapping[str, Admits]
    compute: Compute
    attributes: Mapping[str, Choices] = field(default_factory=dict)
    repeats: Sequence[int] = (1,)  # how many times the last operand may occur
    has_poison: bool = True
    tensors_only: bool = False
    is_constant: bool = False  # its attribute `value` is its result
    limit: str = ""  # what a proof about this op does not cover
    extra_elements: tuple[Type, ...] = ()  # to try beside the integers and floats
    # Shapes. An elementwise op has one throughout, but for the operands that may be scalars.
    is_elementwise: bool = True
    may_be_scalar: tuple[int, ...] = ()
    checks_shapes: bool = False  # it is valid at other shapes too, and `compute` says at which
    first_scalar: int | None = None  # this operand and all after it are scalars
    # Which shapes the next operand may have after these, and which the result. Without
    # `may_give`, the result's shape is inferred.
    may_follow: Callable[[Sequence[Shape], Shape], bool] | None = None
    may_give: Callable[[Sequence[Shape], Shape], bool] | None = None

    def operand_elements(self, count: int) -> tuple[str, ...] | None:
        """None if it cannot have so many operands."""
        if self.repeats == (1,):
            return self.operands if count == len(self.operands) else None
        repeats = count - len(self.operands) + 1
        is_enough = repeats >= min(self.repeats)
        return self.operands[:-1] + self.operands[-1:] * repeats if is_enough else None


def split_signature(signature: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The two sides of "T, T -> i1"."""
    operands, arrow, results = signature.partition("->")
    if not arrow or not results.strip():
        raise ValueError(f"expected a signature such as 'T, T -> T', not {signature!r}")
    return tuple(operands.replace(",", " ").split()), tuple(results.replace(",", " ").split())


OnElements = Callable[..., Term | tuple[Term, ...]]


def elementwise(
    name: str,
    signature: str,
    *,
    attributes: Mapping[str, Choices] | None = None,
    **admits: Admits,
) -> Callable[[OnElements], OpMeaning]:
    """Makes a function the meaning of an op that works element by element.

    The function takes an `Evaluation` and a term for each operand, and returns the result's term,
    or several. Poison in an operand makes the results poison. `signature` gives the element types,
    as in "T, T -> i1", and a keyword for each letter says which it admits, as in `T=is_integer`.
    """
    operands, results = split_signature(signature)
    for letter in operands + results:
        if letter.isupper() and letter not in admits:
            raise TypeError(f"say which types {letter} admits, as in {letter}=is_integer")

    def declare(function: OnElements) -> OpMeaning:
        def compute(op: Evaluation, values: Sequence[Elements]) -> Sequence[Elements]:
            columns: list[list[Element]] = [[] for _ in results]
            for place in range(math.prod(shape_of(op.result_types[0]))):
                given = [value[place if len(value) > 1 else 0] for value in values]
                op.operand_poisons = [element.poison for element in given]
                op.poison = terms.any_of(op.operand_poisons)
                found = function(op, *[element.number for element in given])
                numbers = found if isinstance(found, tuple) else (found,)
                for column, number, type_ in zip(columns, numbers, op.result_types, strict=True):
                    if not isinstance(number, Term) or number.sort != sort_of(type_):
                        raise TypeError(f"its result must be a term of {element_type(type_)}")
                    column.append(Element(number, op.poison))
            return columns

        return OpMeaning(name, operands, results, admits, compute, attributes or {})

    return declare


def constant_op(name: str, admits: Admits) -> OpMeaning:
    """The meaning of an op that gives its attribute `value`."""

    def compute(op: Evaluation, _: Sequence[Elements]) -> Sequence[Elements]:
        held = Constant.of(op.attributes["value"]) if "value" in op.attributes else None
        if held is None or held.type is not op.result_types[0]:
            raise InvalidOpError("needs a 'value' of its result's type")
        return [list(map(Element, held.numbers))]

    return OpMeaning(name, (), ("T",), {"T": admits}, compute, {"value": ()}, is_constant=True)
