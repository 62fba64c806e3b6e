"""One valid op, with as many as possible of the types and attributes that are requested.

Each method proposes and then checks, and gives None on a miss; its caller tries again. All values
get one type, unless `varied` is set.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from interp.ir.attributes import UNIT, Attribute, DenseArrayAttr, DictAttr
from interp.ir.groups import declared_sizes
from interp.ir.opinfo import OPTIONAL, SINGLE, AttributeInfo, GroupInfo, OpInfo, Test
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
from pdl.tools.cells import (
    OPERAND,
    RESULT,
    Side,
)
from pdl.tools.fuzz.generate.defined import Defined
from pdl.tools.fuzz.generate.dice import Dice
from pdl.tools.fuzz.generate.function import FunctionDraft, OpDraft
from pdl.tools.fuzz.generate.literals import SCALARS, Literals
from pdl.tools.fuzz.generate.vocabulary import Vocabulary


class ListRequest(NamedTuple):
    """The operands or results of an op. Unless it `is_whole`, more may follow.

    `sizes` splits them into the entries of the rule's list, if that has several ranges.
    """

    types: Sequence[Type | None] = ()
    is_whole: bool = False
    sizes: Sequence[int] = ()


class OpRequest(NamedTuple):
    """An attribute that maps to a type must have it, and one that maps to None must be there."""

    name: str
    operands: ListRequest = ListRequest()
    results: ListRequest = ListRequest()
    attributes: Mapping[str, Attribute | Type | None] = {}


class _TypeList(NamedTuple):
    """The types of a known op's operands or results, and the size of each group."""

    types: list[Type]
    sizes: list[int]


class OpMaker:
    def __init__(
        self, dice: Dice, literals: Literals, dialects: Dialects, vocabulary: Vocabulary
    ) -> None:
        self.dice = dice
        self.literals = literals
        self.dialects = dialects
        self.vocabulary = vocabulary
        self.defined = Defined(dice, dialects, vocabulary.literals)

    def make(self, function: FunctionDraft, request: OpRequest, varied: bool) -> OpDraft | None:
        """An op whose operands and results are new values of `function`. It is not added."""
        info = self.dialects.op(request.name)
        requested = [*request.results.types, *request.operands.types]
        base = next(filter(None, requested), None) or self._base_type(request.name, info)
        given = {key: a for key, a in request.attributes.items() if isinstance(a, Attribute)}
        if recipe := examples_for(request.name).recipes.get(request.name):
            result = next(iter(request.results.types), None) or base
            results = [result]
            parts = recipe(result, given, self.dice)
            if parts is None or any(given.get(k, a) != a for k, a in parts.attributes.items()):
                return None
        elif info is None:
            operands = self._unknown_types(request.name, OPERAND, request.operands, base, varied)
            results = self._unknown_types(request.name, RESULT, request.results, base, varied)
            parts = OpParts(operands, _segments(request))
        elif found := self._known_parts(info, request, base, varied):
            parts, results = found
        else:
            return None
        attributes = {**parts.attributes, **given}
        for key in [*request.attributes, *self._usual_keys(info)]:
            if key not in attributes:
                type_ = request.attributes.get(key)
                result = results[0] if results else base
                value = self.attribute(request.name, key, type_, result, varied)
                if value is None:
                    return None
                attributes[key] = value
        draft = OpDraft(
            request.name,
            operands=tuple(map(function.value, parts.operands)),
            attributes=attributes,
            results=tuple(map(function.value, results)),
            regions=parts.regions,
            priority=self.dice.below(100),
        )
        return draft if self.is_valid(function, draft) else None

    def _base_type(self, name: str, info: OpInfo | None) -> Type:
        """A type that most values of the op might have."""
        base = self.literals.type(name)
        if info is None or not info.table.definitions or not (info.results or info.operands):
            return base
        test = info.table.test_of((info.results + info.operands)[0])
        own = self._defined_types(test)
        is_possible = test is not None and any(passes(test, t) for t in _related_types(base))
        return self.dice.pick(own) if own and (not is_possible or self.dice.chance(50)) else base

    def _defined_types(self, test: Test | None) -> list[Type]:
        """Types of the user's dialect that pass the test, or else tensors of them."""
        own = self.defined.types
        tensors: list[Type] = [TensorType([4], type_) for type_ in own]
        fitting = [[t for t in types if not test or passes(test, t)] for types in (own, tensors)]
        return fitting[0] or fitting[1]

    def is_valid(self, function: FunctionDraft, draft: OpDraft) -> bool:
        info = self.dialects.op(draft.name)
        if info is None or draft.regions or draft.bodies:
            return True
        op = function.standalone_op(draft, self.dialects)
        if "Terminator" in info.traits or verify.check_form(op) or verify.check_types(op):
            return False
        operands, results = function.types_of(draft.operands), function.types_of(draft.results)
        inferred = infer_result_types(info, operands, op.attributes)
        if inferred not in (None, results):
            return False
        return examples_for(info.name).accepts(info, [*operands, *results])

    def count(self, name: str, side: Side) -> int:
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

    def _unknown_types(
        self, name: str, side: Side, requested: ListRequest, base: Type, varied: bool
    ) -> list[Type]:
        types = list(requested.types)
        if not requested.is_whole:
            types += [None] * (self.count(name, side) - len(types))
        return [
            t or (self.literals.like(base) if varied and self.dice.chance(50) else base)
            for t in types
        ]

    def _known_parts(
        self, info: OpInfo, request: OpRequest, base: Type, varied: bool
    ) -> tuple[OpParts, list[Type]] | None:
        shared = next(filter(None, request.operands.types), None)
        shared = shared or (self.literals.like(base) if varied else base)
        operands = self._list_types(info, info.operands, request.operands, shared, varied)
        gives = self.literals.like(base) if varied and self.dice.chance(50) else shared
        results = self._list_types(info, info.results, request.results, gives, varied)
        if operands is None or results is None:
            return None
        try:
            segments = with_segment_sizes(info, DictAttr({}), operands.sizes, results.sizes)
        except ValueError:
            return None
        return OpParts(operands.types, dict(segments.items())), results.types

    def _list_types(
        self,
        info: OpInfo,
        groups: Sequence[GroupInfo],
        requested: ListRequest,
        base: Type,
        varied: bool,
    ) -> _TypeList | None:
        sizes: list[int] | None = self._sizes(groups)
        if requested.is_whole:
            sizes = declared_sizes(
                groups, len(requested.types), DenseArrayAttr(requested.sizes, I32)
            )
        if sizes is None:
            return None
        types: list[Type] = []
        for group, size in zip(groups, sizes, strict=True):
            test = info.table.test_of(group)
            related = [
                type_ for type_ in _related_types(base) if test is None or passes(test, type_)
            ]
            related = related or self._defined_types(test)
            if not related:
                return None
            chosen = (
                self.dice.pick(related) if varied and test and self.dice.chance(25) else related[0]
            )
            fixed = [*requested.types[len(types) :], *[None] * size][:size]
            types += [type_ or chosen for type_ in fixed]
        return _TypeList(types, sizes)

    def _usual_keys(self, info: OpInfo | None) -> list[str]:
        """The required attributes, and now and then flags such as `fastmath`."""
        return [
            entry.name
            for entry in (info.attributes if info else ())
            if entry.required or (entry.enum and entry.default and self.dice.chance(25))
        ]

    def attribute(
        self, name: str, key: str, type_: Attribute | Type | None, result: Type, varied: bool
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
        return dice.pick(choices) if varied else choices[0]

    def _own_attribute(self, info: OpInfo, entry: AttributeInfo, result: Type) -> Attribute | None:
        if entry.enum in info.table.enums:
            enum = info.table.enums[entry.enum]
            return enums.to_attribute(enum, self.dice.pick(list(enum.cases.values())))
        if entry.kind == "unit":
            return UNIT
        if isinstance(defined := self.defined.make(f"#{entry.mnemonic}"), Attribute):
            return defined
        if "ConstantLike" in info.traits:
            return self.literals.constant(result)
        test = info.table.test_of(entry)
        choices = [a for a in self.literals.attributes(result) if test and passes(test, a)]
        return choices[0] if choices else None


def is_reliable(info: OpInfo | None) -> bool:
    """Whether what is generated for such an op is sure to be valid in MLIR."""
    return info is not None and examples_for(info.name).is_reliable(info.name)


def _related_types(type_: Type) -> list[Type]:
    """Types that an op might have beside this one, the likeliest first."""
    element = element_type(type_)
    if isinstance(type_, ShapedType):
        return [type_, type_.with_element(I1), element, *map(type_.with_element, SCALARS), INDEX]
    containers = [TensorType([4], element), MemRefType([4], element), VectorType([4], element)]
    return [type_, *(containers if element in SCALARS else ()), I1, INDEX, *SCALARS]


def _segments(request: OpRequest) -> dict[str, Attribute]:
    """The sizes without which an unknown op's values could not be split among several ranges."""
    return {
        f"{side}SegmentSizes": DenseArrayAttr(requested.sizes, I32)
        for side, requested in ((OPERAND, request.operands), (RESULT, request.results))
        if requested.sizes and set(requested.sizes) != {1}
    }
