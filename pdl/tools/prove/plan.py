"""The ops that a rule matches, wired up: which values must share an element type or a shape."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from attrs import frozen

from interp.bytecode.program import TYPES, VALUES
from interp.ir.attributes import DenseArrayAttr, IntegerAttr
from interp.ir.types import I1, INDEX, IntegerType, ShapedType, Type, element_type
from interp.natives.std.numbers import with_element
from interp.symbolic.ops import Admits, OpMeaning
from interp.symbolic.values import FLOATS, UnsupportedError
from interp.tables.literals import parse_type
from pdl.rules.model import (
    AnyOfNode,
    AttributeNode,
    CallNode,
    CallResultNode,
    EraseNode,
    Node,
    OperandNode,
    OperationNode,
    OrElseNode,
    RangeNode,
    ReplaceNode,
    ResultNode,
    ResultsNode,
    Rule,
    TypeNode,
    TypesNode,
)
from pdl.rules.roots import traversal
from pdl.rules.spellings import MOST_SPELLINGS, spellings
from pdl.rules.structure import is_choice
from pdl.tools.prove.meanings import Meanings, scalar_like

_WIDTHS = (8, 1, 2, 16, 32, 64)  # a counterexample reads best at 8 bits
_WIDEST_NAMED = 128
ELEMENTS: tuple[Type, ...] = (
    *[IntegerType(width) for width in _WIDTHS],
    INDEX,
    *[IntegerType(width, "u") for width in _WIDTHS if width > 1],
    *FLOATS,
)
_KNOWN_NODES = (
    TypeNode, TypesNode, AttributeNode, OperandNode, OperationNode, ResultNode, ResultsNode,
    RangeNode, CallNode, CallResultNode, EraseNode, ReplaceNode, AnyOfNode, OrElseNode,
)  # fmt: skip
_SIZE_NATIVES = ("Rank", "Shape", "DimSize", "ElementCount")


class Site(NamedTuple):
    """A matched op. Its operands and results are slots: the numbers of values."""

    node: OperationNode
    meaning: OpMeaning
    operands: tuple[int, ...]
    results: tuple[int, ...]
    entries: tuple[tuple[int, ...], ...]  # the slots of each entry in its list of operands


@frozen(eq=False)
class Plan:
    """Producers come before their users, and the root last.

    Slots with one element type, or one shape, are in one class. A shape is held as a type of `i1`.
    """

    rule: Rule
    written: Rule  # `rule` is this one with its choices made
    sites: tuple[Site, ...]
    names: tuple[str, ...]  # by slot, like the next two
    element_classes: tuple[int, ...]
    shape_classes: tuple[int, ...]
    elements: dict[int, list[Type]]  # by class, those to try
    shapes: dict[int, Type]  # by class, those that are fixed
    named_shapes: tuple[Type, ...]
    meanings: tuple[OpMeaning, ...]  # of the new ops too

    def element_choices(self) -> Iterator[dict[int, Type]]:
        for choice in itertools.product(*self.elements.values()):
            yield dict(zip(self.elements, choice, strict=True))


def plans(rule: Rule, meanings: Meanings) -> Iterator[Plan]:
    """One for each way to make the choices, and each number of operands that the ops can have."""
    if not all(isinstance(node, _KNOWN_NODES) for node in (*rule.match, *rule.rewrite)):
        raise UnsupportedError("'Through' and the helpers for regions have no meaning")
    if rule.external is not None:
        raise UnsupportedError(f"the native '{rule.external.name}' has no meaning")
    choices = sum(map(is_choice, rule.match))
    if 2**choices > MOST_SPELLINGS:  # otherwise the spellings are all the ways to match
        raise UnsupportedError(f"its {choices} choices give more than {MOST_SPELLINGS} spellings")
    for spelling in spellings(rule) or [rule]:
        yield from _plans_of_spelling(spelling, rule, meanings)


def _plans_of_spelling(rule: Rule, written: Rule, meanings: Meanings) -> Iterator[Plan]:
    nodes = (*rule.match, *rule.rewrite)
    used = tuple([_meaning_of(node, meanings) for node in nodes if isinstance(node, OperationNode)])
    root, climbs = traversal(rule)
    ops = [node for node in rule.match if isinstance(node, OperationNode)]
    if climbs or root is not ops[-1]:
        raise UnsupportedError("a match with several roots has no meaning")
    counts = [_operand_counts(op, meanings.op(op.name)) for op in ops]
    for choice in itertools.product(*counts):
        wiring = _Wiring(rule)
        if all(map(wiring.add, ops, used, choice)):
            yield wiring.finish(written, used)


def _meaning_of(op: OperationNode, meanings: Meanings) -> OpMeaning:
    meaning = meanings.op(op.name)
    for name, _ in op.attributes:
        if name not in meaning.attributes:
            raise UnsupportedError(f"the attribute '{name}' of '{op.name}' has no meaning")
    return meaning


def _operand_counts(op: OperationNode, meaning: OpMeaning) -> list[int]:
    if not any(entry.kind == VALUES for entry in op.operands):
        return [len(op.operands)]
    counts = [len(meaning.operands) - 1 + repeats for repeats in meaning.repeats]
    if len(counts) == 1:
        return counts
    # However many operands the rule lists, its range is tried empty and with one more.
    listed = len(op.operands) - 1
    return sorted({*counts, listed, listed + 1})


def split(entries: Sequence[Node], count: int) -> list[range] | None:
    """The places that each entry of a list of operands or types takes, of so many."""
    is_range = [entry.kind in (VALUES, TYPES) for entry in entries]
    if sum(is_range) > 1 and count != len(entries):
        raise UnsupportedError("a list with several ranges has no meaning")
    spare = count - len(entries)
    if spare < -1 or (spare and not any(is_range)):
        return None
    ends = list(itertools.accumulate([1 + spare * it for it in is_range], initial=0))
    return list(map(range, ends, ends[1:]))


class _Classes:
    """Union-find."""

    def __init__(self) -> None:
        self._parents: dict[Hashable, Hashable] = {}

    def find(self, key: Hashable) -> Hashable:
        while key in self._parents:
            key = self._parents[key]
        return key

    def join(self, first: Hashable, second: Hashable) -> None:
        if self.find(first) != self.find(second):
            self._parents[self.find(first)] = self.find(second)

    def numbered(self, count: int) -> tuple[int, ...]:
        """For each slot, the first slot of its class."""
        firsts: dict[Hashable, int] = {}
        return tuple([firsts.setdefault(self.find(slot), slot) for slot in range(count)])


class _Wiring:
    """Ties only spare us cases that cannot match: running a case checks each type again."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.sites: dict[Node, Site] = {}
        self.operands: dict[Node, tuple[int, ...]] = {}
        self.names: list[str] = []
        self.elements, self.shapes = _Classes(), _Classes()
        self.tests: list[tuple[int, Admits]] = []
        self.fixed_elements: list[tuple[int, Type]] = []
        self.fixed_shapes: list[tuple[int, Type]] = []

    def add(self, node: OperationNode, meaning: OpMeaning, count: int) -> bool:
        """False if no op can match so."""
        words, places = meaning.operand_elements(count), split(node.operands, count)
        groups = split(node.types, len(meaning.results))
        if words is None or places is None or groups is None:
            return False
        entries = tuple(map(self.slots_of, node.operands, map(len, places)))
        if list(map(len, entries)) != list(map(len, places)):
            return False
        operands = tuple(itertools.chain(*entries))
        labels = [it.label for _, it in node.attributes if meaning.is_constant] + [node.label]
        results = self.new_slots(labels[0], meaning.name.rpartition(".")[2], len(meaning.results))
        self.sites[node] = Site(node, meaning, operands, results, entries)
        for entry, group in zip(node.types, groups, strict=True):
            self.tie_types(entry, results[group.start : group.stop])
        for word, slot in zip(words + meaning.results, operands + results, strict=True):
            if word in meaning.admits:
                self.elements.join(slot, (node, word))
                self.tests.append((slot, meaning.admits[word]))
            else:
                self.fixed_elements.append((slot, parse_type(word)))
        for place, slot in enumerate(operands + results):
            if meaning.is_elementwise and place not in meaning.may_be_scalar:
                self.shapes.join(slot, results[0])
        if meaning.first_scalar is not None:
            self.fixed_shapes += [
                (it, scalar_like(meaning)) for it in operands[meaning.first_scalar :]
            ]
        if meaning.is_constant:
            for _, value in node.attributes:
                self.tie_types(value, results)
        return True

    def new_slots(self, label: str | None, default: str, count: int) -> tuple[int, ...]:
        if not label or label == "_" or not (label.isascii() and label.isidentifier()):
            label = default
        for _ in range(count):
            numbered = (f"{label}{number}" for number in itertools.count(1))
            names = itertools.chain([label], numbered)
            self.names.append(next(name for name in names if name not in self.names))
        return tuple(range(len(self.names) - count, len(self.names)))

    def slots_of(self, node: Node, count: int) -> tuple[int, ...]:
        if isinstance(node, ResultNode | ResultsNode) and node.parent in self.sites:
            results = self.sites[node.parent].results
            return results if node.index is None else results[node.index : node.index + 1]
        if not isinstance(node, OperandNode):
            raise UnsupportedError("an operand that a native gives has no meaning")
        if node not in self.operands:
            self.operands[node] = self.new_slots(node.label, "operand", count)
            if node.type is not None:
                self.tie_types(node.type, self.operands[node])
        return self.operands[node]

    def tie_types(self, node: Node, slots: Sequence[int]) -> None:
        """The node is the slots' types, or an attribute that has their type."""
        for place, slot in enumerate(slots):
            self.elements.join(slot, (node, place))
            self.shapes.join(slot, (node, place))
        if isinstance(node, AttributeNode) and node.type is not None:
            self.tie_types(node.type, slots)
        for slot, type_ in zip(slots, _literal_types(node), strict=False):
            self.fixed_elements.append((slot, element_type(type_)))
            self.fixed_shapes.append((slot, with_element(type_, I1)))

    def finish(self, written: Rule, meanings: tuple[OpMeaning, ...]) -> Plan:
        by_element = self.elements.numbered(len(self.names))
        by_shape = self.shapes.numbered(len(self.names))
        integers = [
            it for it in named_elements(self.rule) if isinstance(it, IntegerType) and it.width
        ]
        extra = [element for meaning in meanings for element in meaning.extra_elements]
        every = list(dict.fromkeys([*ELEMENTS, *integers, *_named_widths(self.rule), *extra]))
        elements = dict.fromkeys(by_element, every)
        elements |= {by_element[slot]: [element] for slot, element in self.fixed_elements}
        for slot, admits in self.tests:
            elements[by_element[slot]] = list(filter(admits, elements[by_element[slot]]))
        shapes = {by_shape[slot]: shape for slot, shape in self.fixed_shapes}
        shaped = [with_element(it, I1) for it in shapes.values() if isinstance(it, ShapedType)]
        return Plan(
            self.rule,
            written,
            tuple(self.sites.values()),
            tuple(self.names),
            by_element,
            by_shape,
            elements,
            shapes,
            tuple(dict.fromkeys(shaped)),
            meanings,
        )


def _literal_types(node: Node) -> Sequence[Type]:
    if isinstance(node, TypesNode):
        return node.constant or ()
    if isinstance(node, TypeNode) and node.constant is not None:
        return [node.constant]
    if isinstance(node, AttributeNode) and node.constant is not None and node.constant.type:
        return [node.constant.type]
    return ()


def named_elements(rule: Rule) -> list[Type]:
    nodes = (*rule.match, *rule.rewrite)
    return [element_type(type_) for node in nodes for type_ in _literal_types(node)]


def reads_sizes(rule: Rule) -> bool:
    return any(isinstance(node, CallNode) and node.name in _SIZE_NATIVES for node in rule.match)


def named_numbers(rule: Rule) -> list[int]:
    """The integers that the match spells, alone or in arrays."""
    literals = [node.constant for node in rule.match if isinstance(node, AttributeNode)]
    alone = [it.value for it in literals if isinstance(it, IntegerAttr)]
    return alone + [n for it in literals if isinstance(it, DenseArrayAttr) for n in it.values]


def _named_widths(rule: Rule) -> Iterator[Type]:
    """The integers whose width is, or is next to, a number that `BitWidth` is compared with."""
    for node in rule.match:
        args = node.args if isinstance(node, CallNode) else ()
        if any(isinstance(arg, CallResultNode) and arg.call.name == "BitWidth" for arg in args):
            for arg in args:
                if isinstance(arg, AttributeNode) and isinstance(arg.constant, IntegerAttr):
                    near = range(arg.constant.value - 1, arg.constant.value + 2)
                    yield from (IntegerType(it) for it in near if 0 < it <= _WIDEST_NAMED + 1)
