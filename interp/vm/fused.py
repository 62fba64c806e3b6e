"""The fused steps of specialised matchers, where nearly all matching time goes.

A fused step returns the step to take next, or `done`. Each is a method of a small object and not a
closure: a closure keeps every variable in a cell of its own, and with thousands of steps, fetching
those from memory took longer than the step.
"""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from interp.bytecode.program import Instruction
from interp.ir.core import Op
from interp.ir.layouts import Outline
from interp.ir.variants import UnreadSignature
from interp.vm.matching import END, UNKNOWN, Fused, Jump, Registers, Step, done
from interp.vm.partial import PartialEvaluator, Sample
from interp.vm.rewriting import Found

Link = Callable[[int], Fused]
"""Gives the step to take from a place. It is asked only when an op goes there."""

_Key = TypeVar("_Key", int, str)


class Argument(NamedTuple):
    """Where an argument of a rewriter is: in a register, or in a part of the op there."""

    source: int
    operand: int | None = None
    result_type: int | None = None


_MOST_JUMPS = 1024  # remembered at one place; beyond this, the outlines there are unique


class General:
    """A step of the general matcher, after the deferred loads that it needs."""

    __slots__ = ("following", "last", "link", "loads")

    def __init__(self, link: Link, loads: Sequence[Step], last: Step) -> None:
        self.link = link
        self.loads = loads
        self.last = last
        self.following: dict[int, Fused] = {}

    def step(self, registers: Registers) -> Fused:
        for load in self.loads:
            load(registers)
        at = self.last(registers)
        return self.following.get(at) or self.following.setdefault(at, self.link(at))


def type_load(value: Instruction, result: int, inspected: set[Op]) -> Step:
    """Loads the type of an operand or of a result, without the value."""
    (source,), index, is_operand = value.args, value.as_index, value.opcode == "get_operand"

    def step(registers: Registers) -> int:
        op = registers[source]
        if source and is_operand:
            inspected.add(op)
        values = () if op is None else op.operands if is_operand else op.results
        registers[result] = values[index].type if index < len(values) else None
        return END

    return step


class _Jumps:
    """The tests from `start` on that the outline of the op in `owner` decides, as one look-up."""

    __slots__ = ("evaluator", "jumps", "link", "owner", "start")

    def __init__(self, link: Link, evaluator: PartialEvaluator, start: int, owner: int) -> None:
        self.link = link
        self.evaluator = evaluator
        self.start = start
        self.owner = owner
        self.jumps: dict[Outline, Jump] = {}

    def remember(self, op: Op, following: Fused) -> Fused:
        if len(self.jumps) < _MOST_JUMPS:
            count = len(op.operands)
            is_shared = following is done and count < len(_ENDS)
            self.jumps[op.signature.outline] = _ENDS[count] if is_shared else (following, count)
        return following


# Most jumps lead to the end. Sharing those keeps them in the CPU's cache.
_ENDS: list[Jump] = [(done, count) for count in range(4)]


class OutlineTests(_Jumps):
    """Takes the tests of an op that is already in its register."""

    __slots__ = ("otherwise",)
    otherwise: Fused  # for an op that is missing, or whose outline does not decide

    def step(self, registers: Registers) -> Fused:
        op = registers[self.owner]
        if op is None:
            return self.otherwise
        following, count = self.jumps.get(op.signature.outline, UNKNOWN)
        if count == len(op.operands):
            return following
        at = self.evaluator.skip(self.start, Sample(op, self.owner))
        return self.remember(op, self.otherwise if at == self.start else self.link(at))


class Producer(_Jumps):
    """Loads the producer of operand `index` of the op in `source`, and takes its tests."""

    __slots__ = ("absent", "index", "inspected", "source")
    source: int
    index: int
    absent: int
    inspected: set[Op] | None  # unless `source` is the root

    def step(self, registers: Registers) -> Fused:
        user = registers[self.source]
        if self.inspected is not None:
            self.inspected.add(user)
        try:
            op = registers[self.owner] = user.operands[self.index].op
        except (AttributeError, IndexError):
            op = registers[self.owner] = None
        if op is None:
            return self.link(self.absent)
        following, count = self.jumps.get(op.signature.outline, UNKNOWN)
        if count == len(op.operands):
            return following
        return self.remember(op, self.link(self.evaluator.skip(self.start, Sample(op, self.owner))))


class _Choice(Generic[_Key]):
    """A test or a switch, of something that `key` finds in the op in register `source`."""

    __slots__ = ("cases", "default", "following", "key", "link", "source")

    def __init__(
        self, link: Link, source: int, key: _Key, cases: dict[object, int], default: int
    ) -> None:
        self.link = link
        self.source = source
        self.key: _Key = key
        self.cases = cases
        self.default = default
        self.following: dict[int, Fused] = {}

    def link_target(self, at: int) -> Fused:
        following = self.following[at] = self.link(at)
        return following


class ByAttribute(_Choice[str]):
    """By an attribute, whose name is the key."""

    __slots__ = ()

    def step(self, registers: Registers) -> Fused:
        op, at = registers[self.source], self.default
        if op is not None:
            signature = op.signature
            slot = signature.outline.layout.slots.get(self.key)
            if slot is not None:
                is_unread = type(signature) is UnreadSignature
                value = signature.value_at(slot) if is_unread else signature.attributes.values[slot]
                at = self.cases.get(value, at)
        return self.following.get(at) or self.link_target(at)


class BySlot(_Choice[int]):
    """By an attribute of the root, whose slot in the layout is the key."""

    __slots__ = ()

    def step(self, registers: Registers) -> Fused:
        signature, slot = registers[0].signature, self.key
        is_unread = type(signature) is UnreadSignature
        value = signature.value_at(slot) if is_unread else signature.attributes.values[slot]
        at = self.cases.get(value, self.default)
        return self.following.get(at) or self.link_target(at)


class ByResultType(_Choice[int]):
    """By the type of a result, whose index is the key."""

    __slots__ = ()

    def step(self, registers: Registers) -> Fused:
        at = self.default
        try:
            type_ = registers[self.source].signature.result_types[self.key]
        except (AttributeError, IndexError):
            pass
        else:
            at = self.cases.get(type_, at)
        return self.following.get(at) or self.link_target(at)


class SameOperands:
    """Whether two operands are one value."""

    __slots__ = ("inspected", "link", "no", "otherwise", "places", "targets", "yes")
    otherwise: Fused  # for when one is missing

    def __init__(
        self,
        link: Link,
        test: Instruction,
        one: Instruction,
        other: Instruction,
        inspected: set[Op],
    ) -> None:
        self.link = link
        self.targets = test.targets
        self.places = one.args[0], one.as_index, other.args[0], other.as_index
        self.inspected = inspected
        self.yes: Fused | None = None
        self.no: Fused | None = None

    def step(self, registers: Registers) -> Fused:
        first, i, second, j = self.places
        one, other = registers[first], registers[second]
        if first:
            self.inspected.add(one)
        if second:
            self.inspected.add(other)
        try:
            same = one.operands[i] is other.operands[j]
        except (AttributeError, IndexError):
            return self.otherwise
        if same:
            if self.yes is None:
                self.yes = self.link(self.targets[0])
            return self.yes
        if self.no is None:
            self.no = self.link(self.targets[1])
        return self.no


class Record:
    """Records a match whose rewriter takes only parts that can be fetched in place.

    No test depends on those, so their ops do not count as inspected.
    """

    __slots__ = ("following", "found", "link", "ops", "otherwise", "parts", "rule", "target")
    otherwise: Fused  # for when a part is missing

    def __init__(
        self, link: Link, record: Instruction, parts: Sequence[Argument], found: list[Found]
    ) -> None:
        self.link = link
        self.rule = record.as_match.rule
        (self.target,) = record.targets
        # As plain tuples, which unpack more quickly.
        self.parts = tuple([(one.source, one.operand, one.result_type) for one in parts])
        self.ops = record.args[len(parts) :]
        self.found = found
        self.following: Fused | None = None

    def step(self, registers: Registers) -> Fused:
        args, ops = [], []
        try:
            for source, operand, result in self.parts:
                if operand is not None:
                    args.append(registers[source].operands[operand])
                elif result is not None:
                    args.append(registers[source].signature.result_types[result])
                else:
                    args.append(registers[source])
        except (AttributeError, IndexError):
            return self.otherwise
        for source in self.ops:
            if registers[source] is not None:
                ops.append(registers[source])
        one = Found()
        one.rule = self.rule
        one.args = args
        one.ops = ops
        self.found.append(one)
        if self.following is None:
            self.following = self.link(self.target)
        return self.following
