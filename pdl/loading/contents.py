"""What a `RuleSet` holds. This is the interface of our own tools; users see only the `RuleSet`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from interp.bytecode.program import SWITCHES, Function, Instruction, Program
from interp.support.diagnostics import Diagnostic, PdlError, Place, Source
from interp.tables.registry import Dialects
from interp.tables.table import Table
from pdl.loading.read import Compiled

if TYPE_CHECKING:
    from interp.natives.binding import Natives
    from interp.natives.collect import NativeSource


class Contents:
    """Compiled programs, with the natives, op tables and sources that they were loaded with."""

    def __init__(
        self,
        compiled: Compiled,
        natives: Iterable[NativeSource] = (),
        tables: Iterable[Table] = (),
        sources: Iterable[Source] = (),
        include_dirs: Iterable[str] = (),
    ) -> None:
        self.programs = compiled.programs
        self.dependencies = compiled.dependencies
        self.native_sources = tuple(natives)
        self.tables = tuple(tables)  # those that the user named; `dialects` has the rules' own too
        self.sources = {source.name: source for source in sources}
        self.include_dirs = tuple(include_dirs)
        included = [table for program in self.programs for table in program.tables]
        self.dialects = Dialects([*self.tables, *included])
        # The user's natives are loaded now, to report their faults. Built-in ones can wait.
        self._natives = self._load_natives() if self.native_sources else None
        self._is_checked = False
        self.warnings = compiled.warnings + tuple(
            warning
            for name, warning in compiled.shadowed
            if self._natives is None or not self._natives.is_supplied(name)
        )

    def checked_natives(self) -> Natives | None:
        """The natives, or None if none are needed. Raises if a call has no native that fits."""
        if not self._is_checked:
            self._check(self.programs)
            self._is_checked = True
        return self._natives

    def checked_constraints(self) -> Natives | None:
        """As `checked_natives`, for a tool that only matches."""
        self._check([program._replace(rewriters=()) for program in self.programs])
        return self._natives

    def _check(self, programs: Iterable[Program]) -> None:
        faults: dict[str, Diagnostic] = {}
        for program, function, instruction in native_calls(programs):
            if self._natives is None:
                self._natives = self._load_natives()
            if fault := self._natives.fault(program, function, instruction):
                faults.setdefault(fault.message, fault)
        if faults:
            raise PdlError(*map(self.with_excerpts, faults.values()))

    def matches_dialect(self, dialect: str) -> bool:
        """Whether a rule's match names an op of this dialect."""
        return any(
            str(name).startswith(f"{dialect}.")
            for program in self.programs
            for one in program.matcher.code
            if one.opcode in ("check_operation_name", "switch_operation_name")
            for name in (one.as_cases if one.opcode in SWITCHES else [one.as_name])
        )

    def _load_natives(self) -> Natives:
        from interp.natives.binding import Natives
        from interp.natives.collect import collect
        from interp.tables.literals import running_user_code

        with running_user_code(self.dialects):
            return Natives(collect(self.native_sources), self.dialects.tables)

    @contextmanager
    def adding_excerpts(self) -> Iterator[None]:
        """Add the rules' source lines to an error raised inside. Bytecode keeps only places."""
        try:
            yield
        except PdlError as problem:
            problem.diagnostics = tuple(map(self.with_excerpts, problem.diagnostics))
            problem.args = problem.diagnostics
            raise

    def with_excerpt(self, place: Place) -> Place:
        """The place with its source line, if it is in a rule file that we can still read."""
        if place.excerpt:
            return place
        source = self.sources.get(place.file)
        if source is None and place.file in self.dependencies:
            with suppress(PdlError):
                source = Source.read(place.file)
        return place if source is None else source.place(source.offset(place.line, place.column))

    def with_excerpts(self, diagnostic: Diagnostic) -> Diagnostic:
        place = diagnostic.place and self.with_excerpt(diagnostic.place)
        notes = tuple(map(self.with_excerpts, diagnostic.notes))
        return diagnostic._replace(place=place, notes=notes)

    def __reduce__(self) -> tuple[object, ...]:
        from pdl.loading.pickling import Pickled, unpickle

        return unpickle, (Pickled.of(self),)


def native_calls(programs: Iterable[Program]) -> Iterator[tuple[Program, Function, Instruction]]:
    for program in programs:
        for function in (program.matcher, *program.rewriters):
            for instruction in function.code:
                if instruction.opcode in ("apply_constraint", "apply_rewrite"):
                    yield program, function, instruction
