"""Warnings about references to symbols that are missing once the rules have run.

This is no error, since another tool may add the symbol later. A run in which no rule makes a
reference or removes a symbol does not search the module.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING

from interp.bytecode.program import Call, Program, place_of
from interp.driver.control import Match
from interp.ir.attributes import Attribute, StringAttr, SymbolRefAttr
from interp.ir.core import CREATED, Changes, Module, Op, Signature
from interp.support.diagnostics import Diagnostic, note, shorten, suggestion
from interp.tables.hooks import is_executable

if TYPE_CHECKING:
    from interp.ir.references import References
    from interp.natives.binding import Natives

_MOST_SUGGESTIONS = 10  # each is a search of all names


def spelled_references(programs: Sequence[Program]) -> list[SymbolRefAttr]:
    """Those in the constants of the rules' rewrites."""
    code = [step for program in programs for f in program.rewriters for step in f.code]
    constants = [step.data for step in code if isinstance(step.data, Attribute)]
    return [reference for constant in constants for reference in _references_in(constant)]


def may_make_references(programs: Sequence[Program], natives: Natives | None) -> bool:
    """Whether the rules spell one, or call a user's native, which may make any."""
    functions = [f for program in programs for f in (program.matcher, *program.rewriters)]
    calls = {step.data.name for f in functions for step in f.code if isinstance(step.data, Call)}
    calls_user = natives is not None and any(map(natives.is_supplied, calls))
    return calls_user or bool(spelled_references(programs))


def _references_in(attribute: Attribute) -> Iterator[SymbolRefAttr]:
    if isinstance(attribute, SymbolRefAttr):
        yield attribute
    for child in attribute.children():
        yield from _references_in(child)


class MissingSymbols:
    """Remembers which match first made each reference, and which removed each symbol."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._made: dict[SymbolRefAttr, Match] = {}
        self._removed: dict[str | None, Match] = {}
        self._searched: set[Signature] = set()

    def note(self, changes: Changes, match: Match) -> None:
        from interp.ir.symbols import symbol_name

        for op in changes.erased:
            if not op.results and (name := symbol_name(op)) is not None:
                self._removed[name] = match
        for op in changes.touched:
            if op.signature not in self._searched:
                self._note_attributes(op, match)

    def _note_attributes(self, op: Op, match: Match) -> None:
        written: set[SymbolRefAttr] = set()
        if op.origin != CREATED:
            old = self._module.modified.get(op)
            if old is None or old[0] is op.signature:
                return  # only its operands changed
            written.update(_references_in(old[0].attributes))
            name = old[0].attributes.get("sym_name")
            if isinstance(name, StringAttr) and name != op.attributes.get("sym_name"):
                self._removed[name.value] = match
        else:
            self._searched.add(op.signature)
        for reference in _references_in(op.attributes):
            if reference not in written:
                self._made.setdefault(reference, match)

    def warnings(self) -> list[Diagnostic]:
        """One for each missing symbol, at the first op that refers to it."""
        if not (self._made or self._removed):
            return []
        from interp.ir.symbols import Symbols, symbol_name

        symbols = Symbols(self._module, is_executable)
        missing: dict[SymbolRefAttr, Op] = {}
        seen: dict[Hashable, References] = {}
        for op in symbols.ops:
            for reference in [one for group in symbols.unseen(op, seen) for one in group.parsed]:
                meaning = symbols.meaning(op, reference)
                named = [*meaning.found, *[guess[0] for guess in meaning.guesses]]
                if reference.path[-1] not in map(symbol_name, named):
                    missing.setdefault(reference, op)
        names = {symbol_name(op) or "" for op in symbols.ops} if missing else set()
        warnings: list[Diagnostic] = []
        for reference, op in missing.items():
            to_suggest = names if len(warnings) < _MOST_SUGGESTIONS else ()
            if warning := self._warning(reference, op, to_suggest):
                warnings.append(warning)
        return warnings

    def _warning(
        self, reference: SymbolRefAttr, op: Op, names: Collection[str]
    ) -> Diagnostic | None:
        """None for a symbol that the input lacked too."""
        removers = [self._removed[name] for name in reference.path if name in self._removed]
        message = f"'{shorten(op.name)}' refers to {shorten(reference.text)}"
        if removers:
            match = removers[0]
            message += ", which was removed or renamed"
        elif reference in self._made:
            match = self._made[reference]
            message += f", but there is no such symbol{suggestion(reference.path[-1], names)}"
        else:
            return None
        rule = match.rule
        notes = (note(f"in rule {rule.name}", place_of(match.machine.program, rule.origin)),)
        return Diagnostic(message, self._module.place(op), rule.name, notes, "warning")
