"""What the variables of a rule stand for in one of its matches, as text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import cast

from interp.bytecode.program import Constant, place_of
from interp.driver.control import Match
from interp.ir.core import Module, Op, Value
from interp.natives.binding import Natives
from interp.support.diagnostics import Diagnostic, note
from interp.text.printer import Printer
from pdl.loading.contents import Contents
from pdl.rules.misses import Entity
from pdl.rules.model import Node, Rule
from pdl.tools.explain.near_misses import MissFinder
from pdl.tools.quoting import spell
from pdl.tools.written import by_name_and_place

Texts = dict[str, str | list[str]]


class Variables:
    def __init__(self, contents: Contents, natives: Natives | None) -> None:
        self._written = by_name_and_place(contents)
        self._reference = MissFinder(natives)
        self._named = cache(_named_nodes)
        self._lacks_source = False

    def describer(self, module: Module) -> Callable[[Match, Op], Texts]:
        """A function of a match in this module, and of its root."""
        return partial(self._describe, Printer(module, custom=True))

    def notes(self) -> list[Diagnostic]:
        message = ".pdlc and pdl_interp files do not keep the names of their rules' variables"
        return [note(message)] if self._lacks_source else []

    def _describe(self, printer: Printer, match: Match, root: Op) -> Texts:
        place = place_of(match.machine.program, match.rule.origin)
        written = self._written.get((match.rule.name, place[:3]))
        if written is None:
            self._lacks_source = True
            return {}
        ops = set(match.found.ops)
        for rule in written.variants:
            for one in self._reference.matches(rule, root):
                if set(one.ops) == ops:
                    bound = {name: one.bindings.get(n) for name, n in self._named(rule).items()}
                    return {k: _text(printer, v) for k, v in bound.items() if v is not None}
        return {}  # a constraint has changed its answer


def _named_nodes(rule: Rule) -> dict[str, Node]:
    """Helpers in the rule's file bring their variables, but an ambiguous name is left out."""
    by_name: defaultdict[str, list[Node]] = defaultdict(list)
    for node in rule.match:
        if node.label is not None:
            by_name[node.label].append(node)
    named = {}
    for name, nodes in by_name.items():
        own = [node for node in nodes if rule.span.start <= node.span.start < rule.span.end]
        if len(own or nodes) == 1:
            named[name] = (own or nodes)[0]
    return named


def _text(printer: Printer, entity: Entity) -> str | list[str]:
    if isinstance(entity, tuple):
        return [str(_text(printer, item)) for item in entity]
    if isinstance(entity, Value):
        return printer.value(entity)
    if isinstance(entity, Op):
        results = printer.values(entity.results)
        return f"{results} = {entity.name}" if results else entity.name
    return spell(cast("Constant", entity))
