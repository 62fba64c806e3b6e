"""The logging variant of the machine, for profiles. The plain machine does no bookkeeping."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from interp.bytecode.program import TESTS, Program
from interp.ir.attributes import Attribute, DictAttr
from interp.ir.core import Op
from interp.ir.layouts import Layout
from interp.rewrite.rewriter import Rewriter
from interp.vm.machine import Machine
from interp.vm.matching import Fused, Registers, Step, Steps

if TYPE_CHECKING:
    from interp.natives.binding import Natives

_TESTS = TESTS | {"apply_constraint"}


class LoggingMachine(Machine):
    """Runs every instruction on its own, unspecialised, and counts.

    A fetch counts against the layout of the op's dictionary, and against that of every dictionary
    reachable from it; those have no op name. `outcomes` is by a test's place and its target's.
    """

    def __init__(self, program: Program, rewriter: Rewriter, natives: Natives | None) -> None:
        super().__init__(program, rewriter, natives, hot_after=None)
        self.roots: Counter[tuple[str, Layout]] = Counter()
        self.fetches: Counter[tuple[str | None, Layout]] = Counter()
        self.outcomes: Counter[tuple[int, int]] = Counter()
        self.plain = self.decoder(program.matcher, fuse=False)
        self.general = Steps(self._logged)
        self._nested: dict[int, tuple[Attribute, list[Layout]]] = {}

    def _first_step(self, op: Op) -> Fused:
        self.roots[op.name, op.attributes.layout] += 1
        return self._run_general

    def _logged(self, at: int) -> Step:
        step, instruction = self.plain.decode(at), self.plain.code[at]

        def test(registers: Registers) -> int:
            target = step(registers)
            self.outcomes[at, target] += 1
            return target

        def fetch(registers: Registers) -> int:
            op = registers[instruction.args[0]]
            if op is not None:
                self.fetches[op.name, op.attributes.layout] += 1
                self.fetches.update((None, layout) for layout in self._inside(op.attributes))
            return step(registers)

        if instruction.opcode == "get_attribute":
            return fetch
        return test if instruction.opcode in _TESTS else step

    def _inside(self, attribute: Attribute) -> list[Layout]:
        """The layout of each distinct dictionary that is reachable from an attribute."""
        if id(attribute) not in self._nested:  # by identity, so that no constant is decoded
            reached: dict[int, Attribute] = {}
            pending = list(attribute.children())
            while pending:
                inner = pending.pop()
                if id(inner) not in reached:
                    reached[id(inner)] = inner
                    pending += inner.children()
            layouts = [inner.layout for inner in reached.values() if isinstance(inner, DictAttr)]
            self._nested[id(attribute)] = attribute, layouts
        return self._nested[id(attribute)][1]
