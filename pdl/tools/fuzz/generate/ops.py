"""One valid op, with as many as possible of the types and attributes that are wished for.

Each method proposes and then checks, and gives None on a miss; its caller tries again. A `bold`
maker strays from the obvious, which is to give all values one type.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from interp.ir.attributes import UNIT, Attribute, DenseArrayAttr, DictAttr
from interp.ir.groups import declared_sizes
from interp.ir.types import (
    I1,
    I32,
    INDEX,
    MemRefType,
    ShapedType,
    TensorType,
    Type,
    VectorType,
    element_type,
)
from interp.tables import enums, verify
from interp.tables.constraints import passes
from interp.tables.examples import OpParts, examples_for
from interp.tables.infer import infer_result_types
from interp.tables.properties import with_segment_sizes
from interp.tables.registry import Dialects
from interp.tables.table import OPTIONAL, SINGLE, AttributeInfo, GroupInfo, OpInfo
from pdl.tools.fuzz.generate.demands import OPERAND, RESULT
from pdl.tools.fuzz.generate.dice import Dice
from pdl.tools.fuzz.generate.function import Draft, Sketch
from pdl.tools.fuzz.generate.literals import SCALARS, Literals
from pdl.tools.fuzz.generate.vocabulary import Vocabulary


class Wished(NamedTuple):
    """The operands or results of an op. Unless it `is_whole`, more may follow.

    `sizes` splits them into the entries of the rule's list, if that has several ranges.
    """

    types: Sequence[Type | None] = ()
    is_whole: bool = False
    sizes: Sequence[int] = ()


class Wish(NamedTuple):
    """An attribute that maps to a type must have it, and one that maps to None must be there."""

    name: str
    operands: Wished = Wished()
    results: Wished = Wished()
    attributes: Mapping[str, Attribute | Type | None] = {}


class OpMaker:
    def __init__(
        self, dice: Dice, literals: Literals, dialects: Dialects, vocabulary: Vocabulary
    ) -> None:
        self.dice = dice
        self.literals = literals
        self.dialects = dialects
        self.vocabulary = vocabulary

    def make(self, sketch: Sketch, wish: Wish, bold: bool) -> Draft | None:
        """An op whose operands and results are new values of `sketch`. It is not added."""
        info = self.dialects.op(wish.name)
        wished = [*wish.results.types, *wish.operands.types]
        base = next(filter(None, wished), None) or self.literals.type(wish.name)
        given = {key: a for key, a in wish.attributes.items() if isinstance(a, Attribute)}
        if recipe := examples_for(wish.name).recipes.get(wish.name):
            result = next(iter(wish.results.types), None) or base
            results = [result]
            made = recipe(result, given, self.dice)
            if made is None or any(given.get(k, a) != a for k, a in made.attributes.items()):
                return None
        elif info is None:
            operands = self._unknown(wish.name, OPERAND, wish.operands, base, bold)
            results = self._unknown(wish.name, RESULT, wish.results, base, bold)
            made = OpParts(operands, _segments(wish))
        elif found := self._known(info, wish, base, bold):
            made, results = found
        else:
            return None
        attributes = {**made.attributes, **given}
        for key in [*wish.attributes, *self._usual_keys(info)]:
            if key not in attributes:
                type_ = wish.attributes.get(key)
                value = self.attribute(wish.name, key, type_, [*results, base][0], bold)
                if value is None:
                    return None
                attributes[key] = value
        values = [tuple(map(sketch.value, types)) for types in (made.operands, results)]
        turn = self.dice.below(100)
        draft = Draft(wish.name, values[0], attributes, values[1], made.regions, turn)
        return draft if self.is_valid(sketch, draft) else None

    def is_valid(self, sketch: Sketch, draft: Draft) -> bool:
        info = self.dialects.op(draft.name)
        if info is None or draft.regions:
            return True
        op = sketch.alone(draft, self.dialects)
        if "Terminator" in info.traits or verify.check_form(op) or verify.check_types(op):
            return False
        operands, results = sketch.types_of(draft.operands), sketch.types_of(draft.results)
        inferred = infer_result_types(info, operands, op.attributes)
        if inferred not in (None, results):
            return False
        return examples_for(info.name).accepts(info, [*operands, *results])

    def count(self, name: str, side: str) -> int:
        """How many operands or results an op of this name might have."""
        if info := self.dialects.op(name):
            return sum(self._sizes(info.operands if side == OPERAND else info.results))
        if seen := self.vocabulary.counts.get((name, side)):
            return self.dice.pick(seen)
        if side == OPERAND:
            return self.dice.pick([1, 2, 0])
        return int(not self.vocabulary.may_lack_results(name) or self.dice.chance(30))

    def _sizes(self, groups: Sequence[GroupInfo]) -> list[int]:
        choices = {SINGLE: [1], OPTIONAL: [0, 1]}
        return [self.dice.pick(choices.get(group.arity, [1, 1, 2, 0])) for group in groups]

    def _unknown(self, name: str, side: str, wished: Wished, base: Type, bold: bool) -> list[Type]:
        types = list(wished.types)
        if not wished.is_whole:
            types += [None] * (self.count(name, side) - len(types))
        return [
            t or (self.literals.like(base) if bold and self.dice.chance(50) else base)
            for t in types
        ]

    def _known(
        self, info: OpInfo, wish: Wish, base: Type, bold: bool
    ) -> tuple[OpParts, list[Type]] | None:
        shared = next(filter(None, wish.operands.types), None)
        shared = shared or (self.literals.like(base) if bold else base)
        operands = self._fill(info, info.operands, wish.operands, shared, bold)
        gives = self.literals.like(base) if bold and self.dice.chance(50) else shared
        results = self._fill(info, info.results, wish.results, gives, bold)
        if operands is None or results is None:
            return None
        try:
            segments = with_segment_sizes(info, DictAttr({}), operands[1], results[1])
        except ValueError:
            return None
        return OpParts(operands[0], dict(segments.items())), results[0]

    def _fill(
        self, info: OpInfo, groups: Sequence[GroupInfo], wished: Wished, base: Type, bold: bool
    ) -> tuple[list[Type], list[int]] | None:
        """The types of a known op's operands or results, and the size of each group."""
        sizes: list[int] | None = self._sizes(groups)
        if wished.is_whole:
            sizes = declared_sizes(groups, len(wished.types), DenseArrayAttr(wished.sizes, I32))
        if sizes is None:
            return None
        types: list[Type] = []
        for group, size in zip(groups, sizes, strict=True):
            test = info.table.test_of(group)
            kin = [type_ for type_ in _kin(base) if test is None or passes(test, type_)]
            if not kin:
                return None
            chosen = self.dice.pick(kin) if bold and test and self.dice.chance(25) else kin[0]
            fixed = [*wished.types[len(types) :], *[None] * size][:size]
            types += [type_ or chosen for type_ in fixed]
        return types, sizes

    def _usual_keys(self, info: OpInfo | None) -> list[str]:
        """The required attributes, and now and then flags such as `fastmath`."""
        return [
            entry.name
            for entry in (info.attributes if info else ())
            if entry.required or (entry.enum and entry.default and self.dice.chance(25))
        ]

    def attribute(
        self, name: str, key: str, type_: Attribute | Type | None, result: Type, bold: bool
    ) -> Attribute | None:
        """A value for the attribute `key` of an op that gives `result`."""
        dice, info = self.dice, self.dialects.op(name)
        if isinstance(type_, Type):
            return self.literals.constant(type_)
        if info and (entry := info.attribute(key)):
            return self._own_attribute(info, entry, result)
        if seen := self.vocabulary.values.get((name, key)):
            return self.literals.near(dice.pick(seen)) if dice.chance(50) else dice.pick(seen)
        choices = self.literals.attributes(result)
        return dice.pick(choices) if bold else choices[0]

    def _own_attribute(self, info: OpInfo, entry: AttributeInfo, result: Type) -> Attribute | None:
        if entry.enum in info.table.enums:
            enum = info.table.enums[entry.enum]
            return enums.to_attribute(enum, self.dice.pick(list(enum.cases.values())))
        if entry.kind == "unit":
            return UNIT
        if "ConstantLike" in info.traits:
            return self.literals.constant(result)
        test = info.table.test_of(entry)
        choices = [a for a in self.literals.attributes(result) if test and passes(test, a)]
        return choices[0] if choices else None


def is_reliable(info: OpInfo | None) -> bool:
    """Whether what is generated for such an op is sure to be valid in MLIR."""
    return info is not None and examples_for(info.name).is_reliable(info.name)


def _kin(type_: Type) -> list[Type]:
    """Types that an op might have beside this one, the likeliest first."""
    element = element_type(type_)
    if isinstance(type_, ShapedType):
        return [type_, type_.with_element(I1), element, *map(type_.with_element, SCALARS), INDEX]
    containers = [TensorType([4], element), MemRefType([4], element), VectorType([4], element)]
    return [type_, *(containers if element in SCALARS else ()), I1, INDEX, *SCALARS]


def _segments(wish: Wish) -> dict[str, Attribute]:
    """The sizes without which an unknown op's values could not be split among several ranges."""
    return {
        f"{side}SegmentSizes": DenseArrayAttr(wished.sizes, I32)
        for side, wished in ((OPERAND, wish.operands), (RESULT, wish.results))
        if wished.sizes and set(wished.sizes) != {1}
    }
