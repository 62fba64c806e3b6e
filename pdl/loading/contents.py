"""What a `RuleSet` holds. This is the interface of our own tools; users see only the `RuleSet`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from interp.bytecode import pdlc
from interp.bytecode.program import Function, Instruction, Program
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
            faults: dict[str, Diagnostic] = {}
            for program, function, instruction in native_calls(self.programs):
                if self._natives is None:
                    self._natives = self._load_natives()
                if fault := self._natives.fault(program, function, instruction):
                    faults.setdefault(fault.message, fault)
            if faults:
                raise PdlError(*map(self._with_excerpts, faults.values()))
            self._is_checked = True
        return self._natives

    def _load_natives(self) -> Natives:
        from interp.natives.binding import Natives
        from interp.natives.collect import collect

        return Natives(collect(self.native_sources), self.dialects.tables)

    @contextmanager
    def adding_excerpts(self) -> Iterator[None]:
        """Add the rules' source lines to an error raised inside. Bytecode keeps only places."""
        try:
            yield
        except PdlError as problem:
            problem.diagnostics = tuple(map(self._with_excerpts, problem.diagnostics))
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

    def _with_excerpts(self, diagnostic: Diagnostic) -> Diagnostic:
        place = diagnostic.place and self.with_excerpt(diagnostic.place)
        notes = tuple(map(self._with_excerpts, diagnostic.notes))
        return diagnostic._replace(place=place, notes=notes)

    def __reduce__(self) -> tuple[Callable[[_Pickled], Contents], tuple[_Pickled]]:
        pickled = _Pickled(
            programs=[(pdlc.dumps(program), program.files) for program in self.programs],
            warnings=self.warnings,
            dependencies=self.dependencies,
            natives=[
                _ModuleName(source.__name__) if isinstance(source, ModuleType) else source
                for source in self.native_sources
            ],
            tables=[table.data for table in self.tables],
            sources=[(source.name, source.text) for source in self.sources.values()],
            include_dirs=self.include_dirs,
        )
        return _unpickle, (pickled,)


def native_calls(programs: Iterable[Program]) -> Iterator[tuple[Program, Function, Instruction]]:
    for program in programs:
        for function in (program.matcher, *program.rewriters):
            for instruction in function.code:
                if instruction.opcode in ("apply_constraint", "apply_rewrite"):
                    yield program, function, instruction


class _ModuleName(NamedTuple):
    """Stands for a module of natives, which cannot be pickled."""

    name: str


class _Pickled(NamedTuple):
    """`Contents` on its way to a worker process."""

    programs: list[tuple[bytes, tuple[str, ...]]]  # each with the full paths of its rule files
    warnings: tuple[Diagnostic, ...]
    dependencies: tuple[str, ...]
    natives: list[NativeSource | _ModuleName]
    tables: list[dict[str, object]]
    sources: list[tuple[str, str]]
    include_dirs: tuple[str, ...]


def _unpickle(pickled: _Pickled) -> Contents:
    programs = [pdlc.loads(data, "rules")._replace(files=files) for data, files in pickled.programs]
    return Contents(
        Compiled(tuple(programs), pickled.warnings, pickled.dependencies),
        [import_module(n.name) if isinstance(n, _ModuleName) else n for n in pickled.natives],
        map(Table, pickled.tables),
        [Source(name, text) for name, text in pickled.sources],
        pickled.include_dirs,
    )
