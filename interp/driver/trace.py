"""Tracing: each rewrite as a small before and after."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from interp.driver.control import Listener, Match
from interp.ir.core import CREATED, Module, Op, Region, Value
from interp.ir.structure import sources_of
from interp.ir.symbols import is_function
from interp.support.diagnostics import Place, counted, printable, shorten
from interp.text.printer import Printer

_MOST_USERS = 3
_MOST_IN_BODY = 12
_LONGEST_LINE = 240


class TraceStep(NamedTuple):
    """One rewrite. `before` has the matched ops; `after` what is left of them, the new ops, and
    the first few users whose operands changed. `more_users` counts the other such users.
    """

    rule: str
    place: Place
    before: tuple[str, ...]
    after: tuple[str, ...]
    more_users: int = 0

    def __str__(self) -> str:
        lines = [f"{self.place}: {self.rule}"]
        lines += [f"{' ' if line in self.after else '-'} {line}" for line in self.before]
        lines += [f"+ {line}" for line in self.after if line not in self.before]
        if self.more_users:
            lines.append(f"  and {counted(self.more_users, 'more user')}")
        return printable("\n".join(lines))


class OutlinePrinter(Printer):
    """Prints an op on one line, without its regions and its location."""

    def __init__(self, module: Module) -> None:
        super().__init__(module, custom='"builtin.module"' not in module.source.text[:100_000])

    def line(self, op: Op) -> str:
        return shorten(self.op(op).replace("\n", " "), _LONGEST_LINE)

    def region(
        self, region: Region, entry_label: bool = True, terminator: str | None = None
    ) -> str:
        return super().region(region, entry_label, terminator) if self._probing else "{...}"

    def location(self, location: tuple[str, ...]) -> str:
        return super().location(location) if self._probing else ""


class Tracer(Listener):
    """Reports each rewrite as a `TraceStep`."""

    def __init__(self, module: Module, report: Callable[[TraceStep], object]) -> None:
        self._module = module
        self._report = report
        self._printer = OutlinePrinter(module)
        self._matched: list[Op] = []
        self._before: tuple[str, ...] = ()
        self._skippable: dict[object, set[str]] = {}  # by machine

    def _lines(self, ops: Iterable[Op]) -> tuple[str, ...]:
        alive = [op for op in dict.fromkeys(ops) if op.block is not None]
        alive.sort(key=lambda op: (op.start, op.rank))
        return tuple([line for op in alive for line in (self._printer.line(op), *self._body(op))])

    def _body(self, op: Op) -> list[str]:
        """The first ops inside an op that a rule has made, as the input does not show them."""
        inner = op.walk()[1:] if op.origin == CREATED else []
        depths = {op: 0}
        lines = []
        for one in inner[:_MOST_IN_BODY]:
            depths[one] = depths[one.parent or op] + 1
            lines.append("  " * depths[one] + self._printer.line(one))
        if len(inner) > _MOST_IN_BODY:
            lines.append(f"  and {counted(len(inner) - _MOST_IN_BODY, 'more op')}")
        return lines

    def before(self, match: Match, root: Op) -> None:
        self._matched = [root, *match.found.ops, *self._skipped(match)]
        self._before = self._lines(self._matched)

    def _skipped(self, match: Match) -> list[Op]:
        """The ops that a `Through` passed on its way to another part of the match."""
        machine, found = match.machine, match.found
        if machine not in self._skippable:
            chains = [one for one in machine.program.matcher.code if one.opcode == "get_chains"]
            self._skippable[machine] = {name for one in chains for name in one.as_chain.names}
        reached = {arg for arg in found.args if isinstance(arg, Value)}
        reached.update([result for op in found.ops for result in op.results])
        skipped: list[Op] = []
        for operand in [operand for op in found.ops for operand in op.operands]:
            sources = sources_of(operand, self._skippable[machine])
            length = next((at for at, source in enumerate(sources) if source in reached), 0)
            skipped += [source.op for source in sources[:length] if source.op]
        return skipped

    def after(self, match: Match, root: Op) -> None:
        touched = list(dict.fromkeys(match.machine.rewriter.touched))
        holders = [op for op in touched if op.origin == CREATED and op.regions]
        inside = {op for holder in holders for op in holder.walk()[1:]}
        touched = [op for op in touched if op not in inside]
        functions = [op for op in touched if op.origin == CREATED and is_function(op)]
        touched = [op for op in touched if op not in functions]
        users = [op for op in touched if op.origin != CREATED or op.start != root.start]
        created = [op for op in touched if op.origin == CREATED and op.start == root.start]
        if any(value.name and value.uses for op in created for value in op.results):
            users = []  # the new values took over the old names, so the users read as before
        after = self._lines([*self._matched, *functions, *created, *users[:_MOST_USERS]])
        place = self._module.place(root)
        more_users = len(users[_MOST_USERS:])
        self._report(TraceStep(match.rule.name, place, self._before, after, more_users))
