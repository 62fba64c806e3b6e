"""Listing the shapes and attributes that a rule's matched ops can have, within some bounds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple, TypeVar

from interp.ir.attributes import Attribute, DictAttr
from interp.ir.opinfo import OpInfo
from interp.ir.types import I1, TensorType, Type
from interp.natives.std.numbers import with_element
from interp.symbolic.ops import Bounds, Choice, Partial, Shape, shape_of
from interp.symbolic.values import FlagSet
from interp.tables.infer import infer_result_types
from pdl.rules.model import AttributeNode, Node
from pdl.tools.prove.meanings import Attributes, Meanings, scalar_like
from pdl.tools.prove.plan import Plan, Site

_T = TypeVar("_T")
Chosen = tuple[tuple[str, Attribute | FlagSet], ...]
_Fits = Callable[[Sequence[Shape], Shape], bool]


class Configuration(NamedTuple):
    """The shape of each slot, as a type of `i1`, and the attributes of each matched op."""

    shapes: tuple[Type, ...]
    attributes: tuple[Chosen, ...]


class Picker:
    """Says which of the options at a choice are followed: here all."""

    def __call__(self, options: Sequence[_T]) -> Sequence[_T]:
        return options


@cache
def tensors(bounds: Bounds) -> tuple[Type, ...]:
    return tuple([TensorType(shape, I1) for shape in bounds.shapes()])


@cache
def no_flags(kind: FlagSet) -> Attribute:
    return kind.spell(())


def stand_ins(chosen: Chosen) -> Attributes:
    """Plain attributes, with which to verify an op whose flags are not known."""
    return tuple([(name, no_flags(it) if isinstance(it, FlagSet) else it) for name, it in chosen])


@lru_cache(4096)
def _fitting(fits: _Fits, earlier: tuple[Shape, ...], shapes: tuple[Type, ...]) -> Sequence[Type]:
    return [shape for shape in shapes if fits(earlier, shape_of(shape))]


@lru_cache(1 << 16)
def _inferred_shape(info: OpInfo, operands: tuple[Type, ...], chosen: Chosen) -> Type | None:
    types = infer_result_types(info, operands, DictAttr(dict(stand_ins(chosen))))
    return with_element(types[0], I1) if types else None


class Configurations:
    """A depth-first search, op by op. `shapes` are those that a free value may have."""

    def __init__(
        self,
        plan: Plan,
        meanings: Meanings,
        elements: Mapping[int, Type],
        bounds: Bounds,
        shapes: tuple[Type, ...],
        pick: Picker,
    ) -> None:
        self._plan = plan
        self._meanings = meanings
        self._elements = [elements[number] for number in plan.element_classes]
        self._bounds = bounds
        self._options = shapes
        self._pick = pick
        self._shapes = dict(plan.shapes)  # by class
        self._variables: dict[Node, Choice] = {}

    def __iter__(self) -> Iterator[Configuration]:
        return self._from_site(())

    def _from_site(self, earlier: tuple[Chosen, ...]) -> Iterator[Configuration]:
        if len(earlier) == len(self._plan.sites):
            yield Configuration(
                tuple([self._shapes[it] for it in self._plan.shape_classes]), earlier
            )
            return
        site = self._plan.sites[len(earlier)]
        for _ in self._choose_shapes(site, self._free_slots(site)):
            for chosen in self._choose_attributes(site, list(site.meaning.attributes), ()):
                for _ in self._infer_result(site, chosen):
                    yield from self._from_site((*earlier, chosen))

    def _free_slots(self, site: Site) -> list[int]:
        """Those whose shapes are chosen, in order, and not inferred."""
        meaning = site.meaning
        if meaning.is_elementwise:
            return [site.results[0], *[site.operands[place] for place in meaning.may_be_scalar]]
        return [*site.operands, *(site.results if meaning.may_give else ())]

    def _shape(self, slot: int) -> Type:
        return self._shapes[self._plan.shape_classes[slot]]

    def _operand_shapes(self, slots: Sequence[int]) -> tuple[Shape, ...]:
        return tuple([shape_of(self._shape(slot)) for slot in slots])

    def _type(self, slot: int) -> Type:
        return with_element(self._shape(slot), self._elements[slot])

    def _choose_shapes(self, site: Site, slots: Sequence[int]) -> Iterator[None]:
        if not slots:
            yield
            return
        number = self._plan.shape_classes[slots[0]]
        if number in self._shapes:
            yield from self._choose_shapes(site, slots[1:])
            return
        for shape in self._pick(self._shapes_for(site, slots[0])):
            self._shapes[number] = shape
            yield from self._choose_shapes(site, slots[1:])
            del self._shapes[number]

    def _shapes_for(self, site: Site, slot: int) -> Sequence[Type]:
        meaning = site.meaning
        if slot in site.results:
            fits, earlier = meaning.may_give, site.operands
        elif meaning.is_elementwise:
            return list(dict.fromkeys([self._shape(site.results[0]), scalar_like(meaning)]))
        else:
            fits, earlier = meaning.may_follow, site.operands[: site.operands.index(slot)]
        if fits is None:
            return self._options
        return _fitting(fits, self._operand_shapes(earlier), self._options)

    def _choose_attributes(
        self, site: Site, names: Sequence[str], chosen: Chosen
    ) -> Iterator[Chosen]:
        if not names or site.meaning.is_constant:
            yield chosen
            return
        name, node = names[0], dict(site.node.attributes).get(names[0])
        is_bound = node in self._variables
        for choice in self._pick(self._choices(site, name, node, chosen)):
            if node is not None:
                self._variables[node] = choice
            more = () if choice is None else ((name, choice),)
            yield from self._choose_attributes(site, names[1:], chosen + more)
            if node is not None and not is_bound:
                del self._variables[node]

    def _choices(
        self, site: Site, name: str, node: Node | None, chosen: Chosen
    ) -> Sequence[Choice]:
        if node is not None and node in self._variables:
            return [self._variables[node]]
        if isinstance(node, AttributeNode) and node.constant is not None:
            return [node.constant]
        choices = site.meaning.attributes[name]
        if callable(choices):
            has_result = site.meaning.may_give or site.meaning.is_elementwise
            result = shape_of(self._shape(site.results[0])) if has_result else None
            operands = self._operand_shapes(site.operands)
            choices = list(
                choices(Partial(operands, result, dict(stand_ins(chosen)), self._bounds))
            )
        return [choice for choice in choices if choice is not None or node is None]

    def _infer_result(self, site: Site, chosen: Chosen) -> Iterator[None]:
        """Goes on only if the op is valid."""
        meaning, number = site.meaning, self._plan.shape_classes[site.results[0]]
        if number in self._shapes:
            if meaning.is_constant or self._is_valid(site, chosen):
                yield
            return
        info = self._meanings.dialects.op(meaning.name)
        operands = tuple(map(self._type, site.operands))
        shape = _inferred_shape(info, operands, chosen) if info else None
        if shape is not None:
            self._shapes[number] = shape
            if self._is_valid(site, chosen):
                yield
            del self._shapes[number]

    def _is_valid(self, site: Site, chosen: Chosen) -> bool:
        operands = tuple(map(self._type, site.operands))
        results = tuple(map(self._type, site.results))
        found = self._meanings.signature(site.meaning, operands, stand_ins(chosen), results)
        return not isinstance(found, str)
