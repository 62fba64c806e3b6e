"""The fused steps of specialised matchers, where nearly all matching time goes.

Each is a method of a small object and not a closure. A closure keeps every variable in a cell of
its own, and with thousands of steps, fetching those from memory took longer than the step.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from interp.bytecode import Instruction
from interp.ir.core import Op, Signature
from interp.ir.layouts import Outline
from interp.vm.matching import Registers, Step
from interp.vm.shapes import Shapes

_MOST_JUMPS = 1024  # remembered at one place; beyond this, the signatures there are unique


class ShapeTests:
    """The tests from `start` on that the op in register `owner` decides, as one look-up."""

    __slots__ = ("by_signature", "jumps", "owner", "shapes", "start")

    def __init__(self, shapes: Shapes, start: int, owner: int, by_signature: bool) -> None:
        self.shapes = shapes
        self.start = start
        self.owner = owner
        self.by_signature = by_signature
        # Where the tests lead, and for how many operands that holds.
        self.jumps: dict[Outline | Signature, tuple[int, int]] = {}

    def step(self, registers: Registers) -> int:
        op = registers[self.owner]
        if op is not None:
            jump = self.jumps.get(op.signature if self.by_signature else op.signature.outline)
            if jump is not None and jump[1] == len(op.operands):
                return jump[0]
        return self.learn(registers)

    def learn(self, registers: Registers) -> int:
        shapes, owner, by_signature = self.shapes, self.owner, self.by_signature
        op, at = registers[owner], shapes.skip(self.start, owner, by_signature, registers)
        if op is None:
            return at
        while len(op.results) == 1 and (at, owner) in shapes.own_results:
            at = shapes.skip(shapes.own_results[at, owner], owner, by_signature, registers)
        if len(self.jumps) < _MOST_JUMPS:
            key = op.signature if by_signature else op.signature.outline
            self.jumps[key] = at, len(op.operands)
        return at


class Producer(ShapeTests):
    """Loads an operand's producer into `owner`, and takes the tests of its outline."""

    __slots__ = ("absent", "index", "inspected", "source")

    def __init__(
        self, shapes: Shapes, operand: Instruction, owner: int, present: int, absent: int
    ) -> None:
        super().__init__(shapes, present, owner, False)
        (self.source,), self.index = operand.args, operand.data
        self.absent = absent
        self.inspected = shapes.inspected

    def step(self, registers: Registers) -> int:
        user = registers[self.source]
        if self.source and user is not None:
            self.inspected.add(user)
        try:
            op = registers[self.owner] = user.operands[self.index].op
        except (AttributeError, IndexError):
            op = registers[self.owner] = None
        if op is None:
            return self.absent
        jump = self.jumps.get(op.signature.outline)
        if jump is not None and jump[1] == len(op.operands):
            return jump[0]
        return self.learn(registers)


class SameOperands:
    """Whether two operands are one value. `otherwise` is the step for when one is missing."""

    __slots__ = ("inspected", "otherwise", "places")

    def __init__(
        self,
        inspected: set[Op],
        loads: Sequence[Instruction],
        targets: Sequence[int],
        otherwise: Step,
    ) -> None:
        self.inspected = inspected
        self.places = (*[number for load in loads for number in (*load.args, load.data)], *targets)
        self.otherwise = otherwise

    def step(self, registers: Registers) -> int:
        first, i, second, j, yes, no = self.places
        one, other = registers[first], registers[second]
        try:
            same = one.operands[i] is other.operands[j]
        except (AttributeError, IndexError):
            return self.otherwise(registers)
        if first:
            self.inspected.add(one)
        if second:
            self.inspected.add(other)
        return int(yes if same else no)


class AfterLoads:
    """A step, after the loads that have waited for it. Those of operands and of results' types,
    which most are, are made in place.
    """

    __slots__ = ("inspected", "last", "loads", "operands", "others", "result_types")

    def __init__(self, shapes: Shapes, sources: Sequence[int], last: Step) -> None:
        operands, result_types, others = [], [], []
        for source in dict.fromkeys(sources):
            typed = shapes.only_load(source, "get_value_type")
            if load := shapes.only_load(source, "get_operand"):
                operands.append((source, *load.args, load.data))
            elif load := typed and shapes.only_load(typed.args[0], "get_result"):
                result_types.append((source, *load.args, load.data))
            else:
                others.append(source)
        self.operands, self.result_types = tuple(operands), tuple(result_types)
        self.others = tuple([shapes.plain[at] for at in shapes.loads(others)])
        self.loads: Callable[[], list[Step]] = lambda: [
            shapes.plain[at] for at in shapes.loads(sources)
        ]
        self.inspected = shapes.inspected
        self.last = last

    def step(self, registers: Registers) -> int:
        loads: Sequence[Step] = self.others
        try:
            for result, source, index in self.operands:
                op = registers[source]
                registers[result] = op.operands[index]
                if source:
                    self.inspected.add(op)
            for result, source, index in self.result_types:
                registers[result] = registers[source].signature.result_types[index]
        except (AttributeError, IndexError):
            loads = self.loads()  # something is missing, for which the plain loads give None
        for load in loads:
            load(registers)
        return self.last(registers)
