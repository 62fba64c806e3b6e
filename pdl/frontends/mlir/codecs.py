"""The types and attributes of the `pdl` and `pdl_interp` dialects, as plain Python values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from interp.bytecode.program import ATTRIBUTE, ATTRIBUTES, OP, OPS, TYPE, TYPES, VALUE, VALUES
from interp.ir.attributes import (
    FALSE,
    TRUE,
    UNIT,
    ArrayAttr,
    Attribute,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
)
from interp.ir.dense import DenseAttr
from interp.ir.strings import bare_or_quoted
from interp.ir.types import I32, DialectType, IntegerType, Type, VectorType
from interp.text.parser import Parser

MAX_BENEFIT = (1 << 15) - 1
_MOST_CASES = 1 << 20  # a splat may claim any size

FieldValue: TypeAlias = Any
"""A decoded attribute or a group of operands. The op's definition says which."""

RANGE_OF = {OP: OPS, VALUE: VALUES, ATTRIBUTE: ATTRIBUTES, TYPE: TYPES}

_WORDS = {OP: "operation", VALUE: "value", ATTRIBUTE: "attribute", TYPE: "type"}
TYPE_OF: dict[str, Type] = {
    **{kind: DialectType(f"!pdl.{word}") for kind, word in _WORDS.items()},
    **{RANGE_OF[kind]: DialectType(f"!pdl.range<{word}>") for kind, word in _WORDS.items()},
}
_KINDS = {type_.text: kind for kind, type_ in TYPE_OF.items()}


def kind_of(type_: Type) -> str | None:
    """The kind of register that holds values of this type; None if it is not a `pdl` type."""
    return _KINDS.get(type_.text) or _KINDS.get("".join(type_.text.split()))


class Codec(NamedTuple):
    """One sort of attribute. `decode` gives None for an attribute of another sort.

    `read` and `spell` are its custom form, which starts with one of `starts`.
    """

    noun: str
    decode: Callable[[Attribute], FieldValue]
    encode: Callable[[FieldValue], Attribute]
    read: Callable[[Parser], Attribute] = Parser.attribute
    spell: Callable[[FieldValue], str] | None = None
    starts: tuple[str, ...] = ()


def _held_by(
    holder: type[StringAttr | TypeAttr],
) -> tuple[Callable[[Attribute], FieldValue], Callable[[FieldValue], Attribute]]:
    return (lambda found: found.value if isinstance(found, holder) else None), holder


def _array(noun: str, item: Codec) -> Codec:
    def decode(found: Attribute) -> tuple[FieldValue, ...] | None:
        items = tuple(map(item.decode, found.children()))
        is_valid = isinstance(found, ArrayAttr) and all(each is not None for each in items)
        return items if is_valid else None

    return Codec(f"an array of {noun}", decode, lambda items: ArrayAttr(map(item.encode, items)))


def _natural(type_: IntegerType) -> Codec:
    highest = 2 ** (type_.width - 1) - 1

    def decode(found: Attribute) -> int | None:
        if isinstance(found, IntegerAttr) and found.type is type_ and found.value >= 0:
            return found.value
        return None

    def read(parser: Parser) -> Attribute:
        start, number = parser.pos, parser.integer()
        if not 0 <= number <= highest:
            raise parser.error(f"expected a number from 0 to {highest}", start)
        return IntegerAttr(number, type_)

    noun = f"an {type_} from 0 to {highest}"
    return Codec(noun, decode, lambda n: IntegerAttr(n, type_), read, str, tuple("-0123456789"))


def _decode_boolean(found: Attribute) -> bool | None:
    if found not in (TRUE, FALSE, UNIT):
        return None
    return found is not FALSE


def _decode_counts(found: Attribute) -> tuple[int, ...] | None:
    if not (isinstance(found, DenseAttr) and found.type.element is I32):
        return None
    counts, size = found.scalars(), found.type.count or 0
    if min(counts, default=0) < 0 or size > _MOST_CASES:
        return None
    return tuple(counts * size if found.is_splat else counts)


ANY = Codec("an attribute", lambda found: found, lambda found: found)
STRING = Codec("a string", *_held_by(StringAttr), lambda p: StringAttr(p.string()), starts=('"',))
SYMBOL = STRING._replace(
    read=lambda parser: StringAttr(parser.symbol_name()),
    spell=lambda name: f"@{bare_or_quoted(name)}",
    starts=("@",),
)
REFERENCE = Codec(
    "a symbol reference",
    lambda found: found.path if isinstance(found, SymbolRefAttr) else None,
    SymbolRefAttr,
)
A_TYPE = Codec("a type", *_held_by(TypeAttr))
INDEX = _natural(I32)
BENEFIT = _natural(IntegerType(16))
BOOLEAN = Codec(
    "true or false",
    _decode_boolean,
    lambda truth: TRUE if truth else FALSE,
)
FLAG = Codec(
    "unit",
    decode=lambda found: True if found is UNIT else None,
    encode=lambda _: UNIT,
    read=lambda _: UNIT,
    spell=lambda _: "",
)
ANY_ARRAY = _array("attributes", ANY)
STRING_ARRAY = _array("strings", STRING)
TYPE_ARRAY = _array("types", A_TYPE)
TYPE_ARRAYS = _array("arrays of types", TYPE_ARRAY)
COUNTS = Codec(
    "dense counts of type i32",
    _decode_counts,
    lambda counts: DenseAttr.of(VectorType((len(counts),), I32), counts),
)
