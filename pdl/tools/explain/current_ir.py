"""Showing the IR as it stands in the middle of a run, when its text may be out of date."""

from __future__ import annotations

from typing import cast

from interp.bytecode.program import Constant
from interp.driver.trace import OutlinePrinter
from interp.ir.core import Module, Op, Value
from interp.support.diagnostics import Diagnostic, Place, note, printable, shorten
from pdl.rules.misses import Entity
from pdl.tools.quoting import listing, spell


class CurrentIr:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.names = {op.name for op in module.ops()}  # and those that rules have built since
        self.builders: dict[Op, str] = {}  # the rule that built each new op
        self._printer = OutlinePrinter(module)

    def place(self, op: Op) -> Place:
        """An op that is new or changed is shown as it is now."""
        place = self.module.place(op)
        if op.block is None or op not in self.module.modified:
            return place
        origin = f"as {shorten(self.builders[op])} built it" if op in self.builders else "by now"
        excerpt = printable(f"{shorten(self._printer.line(op), 120)}  // {origin}")
        return place._replace(excerpt=excerpt, caret=0)

    def note(self, message: str, op: Op) -> Diagnostic:
        return note(message, self.place(op))

    def spell(self, entity: Entity) -> str:
        """What a variable of a rule stands for."""
        if entity is None:
            return "nothing"
        if isinstance(entity, Value):
            return shorten(self._printer.value(entity))
        if isinstance(entity, Op):
            name = f"'{shorten(entity.name)}'"
            return f"{name} {self.spell(entity.results[0])}" if entity.results else name
        if isinstance(entity, tuple) and entity and isinstance(entity[0], Value):
            return f"({listing(map(self.spell, entity))})"
        return spell(cast("Constant", entity))
