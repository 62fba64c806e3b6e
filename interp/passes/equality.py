"""Structural equality, as hashable keys: two ops are equal exactly when their outlines are.

Names of values and blocks, and locations, are left out. Op names, attributes, types, wiring and
successors are in. Values from outside the op stand for themselves.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable

from interp.ir.attributes import Attribute, DictAttr
from interp.ir.core import Block, Op, Signature
from interp.ir.dense import DenseAttr
from interp.ir.types import FloatType, IndexType, IntegerType, element_type
from interp.tables.hooks import hooks_of


def is_constant(op: Op) -> bool:
    return not op.operands and not op.regions and op.has_trait("ConstantLike")


def operand_key(op: Op, operands: tuple[Hashable, ...]) -> Hashable:
    """`operands` stand for the op's own. The key leaves out their order if that does not matter."""
    return frozenset(operands) if _commutes(op) else operands


def _commutes(op: Op) -> bool:
    """Whether swapping its two operands leaves the result the same, but for which NaN it is.

    A minimum or maximum may give the first of two zeros, and a complex product may be fused.
    """
    info = op.signature.info
    if info is None or len(op.operands) != 2 or "Commutative" not in info.traits:
        return False
    left, right = op.operands
    if left.type is not right.type:
        return False
    if isinstance(element := element_type(left.type), FloatType):
        return info.name in hooks_of(info.name).commutative_on_floats
    return isinstance(element, IntegerType | IndexType)


def outline(
    op: Op, label: Callable[[Op], Hashable], commuting: bool = False
) -> tuple[Hashable, ...]:
    """An entry for the op and for each inside it. `label` stands for all but an op's wiring.

    With `commuting`, the order of a commutative op's operands is left out.
    """
    ops = op.walk()
    numbers: dict[object, int] = {}
    for inner in ops:
        for result in inner.results:
            numbers[result] = len(numbers)
        for region in inner.regions:
            for block in region.blocks:
                for defined in (block, *block.arguments):
                    numbers[defined] = len(numbers)
    entries = []
    for inner in ops:
        used = tuple([numbers.get(one, one) for one in (*inner.operands, *inner.successors)])
        wiring = operand_key(inner, used) if commuting and not inner.successors else used
        shapes = [tuple(map(_block_shape, region.blocks)) for region in inner.regions]
        entries.append((label(inner), wiring, *shapes))
    return tuple(entries)


def _block_shape(block: Block) -> Hashable:
    return sum(1 for _ in block), *[argument.type for argument in block.arguments]


class Keys:
    """Keys for signatures and attributes that are cheap to hash and to compare.

    A large constant is decoded only if another has its type and first element but not its text.
    """

    def __init__(self) -> None:
        self._signatures: dict[Signature, Hashable] = {}
        self._first_alike: dict[Hashable, DenseAttr] = {}
        self._by_data: dict[Hashable, DenseAttr] = {}

    def signature(self, signature: Signature) -> Hashable:
        if not (signature.properties.deferred or signature.discardable.deferred):
            return signature.key()
        if signature not in self._signatures:
            held = self.attribute(signature.properties), self.attribute(signature.discardable)
            self._signatures[signature] = signature.name, held, signature.result_types
        return self._signatures[signature]

    def outline(self, op: Op) -> Hashable:
        """Equal for ops that --cse may merge."""
        return outline(op, lambda inner: self.signature(inner.signature), commuting=True)

    def attribute(self, attribute: Attribute) -> Hashable:
        if not attribute.deferred:
            return attribute
        if isinstance(attribute, DenseAttr):
            first = self._first_alike.setdefault((attribute.type, hash(attribute)), attribute)
            if first is not attribute and first != attribute:
                first = self._by_data.setdefault((attribute.type, attribute.data), attribute)
            return id(first)
        layout = attribute.layout if isinstance(attribute, DictAttr) else None
        return layout, *map(self.attribute, attribute.children())
