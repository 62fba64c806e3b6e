"""`RuleSet`: compiled rules with their natives and op tables, ready to be applied."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from interp.bytecode import pdlc
from interp.bytecode.program import Function, Instruction, Program
from interp.support.diagnostics import Diagnostic, PdlError, Source, error
from interp.support.files import write_file
from interp.tables.registry import Dialects
from interp.tables.table import Table
from pdl.loading.read import Compiled, compile_read, open_rules, read_rules

if TYPE_CHECKING:
    from interp.natives.binding import Natives
    from interp.natives.collect import NativeSource

Path = str | os.PathLike[str]

ONE_MATCHER = (
    "one output holds one matcher: either rules from source, or one .pdlc or pdl_interp file; "
    "'pdl rewrite' takes any mixture, each with its own -r"
)


class RuleSet:
    """Compiled rules, from `load_rules` or `parse_rules`.

    A rule set never changes, so it can be applied many times, shared by threads, and sent to
    worker processes. Natives travel as their file's path, or as `pickle` sends any function.
    """

    def __init__(
        self,
        compiled: Compiled,
        natives: Iterable[NativeSource] = (),
        tables: Iterable[Table] = (),
        sources: Iterable[Source] = (),
        include_dirs: Iterable[str] = (),
    ) -> None:
        self._include_dirs = tuple(include_dirs)
        self._programs = compiled.programs
        self._warnings = compiled.warnings
        self._dependencies = compiled.dependencies
        self._native_sources = tuple(natives)
        self._tables = tuple(tables)
        self._sources = {source.name: source for source in sources}
        self._dialects = Dialects([*self._tables, *[t for p in self._programs for t in p.tables]])
        self._natives: Natives | None = None
        self._is_checked = False
        if self._native_sources:
            self._all_natives()
        self._warnings += tuple(
            warning
            for name, warning in compiled.shadowed
            if self._natives is None or not self._natives.is_supplied(name)
        )

    @property
    def names(self) -> tuple[str, ...]:
        """The rules' names in order. An unnamed rule is called after its line."""
        return tuple({rule.name: None for program in self._programs for rule in program.rules})

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """What the compiler warned of."""
        return self._warnings

    def save(self, path: Path) -> None:
        """Write the rules as a `.pdlc` file. Natives are not part of it."""
        if len(self._programs) != 1:
            raise error(ONE_MATCHER)
        write_file(path, pdlc.dumps(self._programs[0]))

    def __repr__(self) -> str:
        return f"<RuleSet of {len(self.names)} rules>"

    def __reduce__(self) -> tuple[Any, ...]:
        programs = [(pdlc.dumps(program), program.files) for program in self._programs]
        natives = [(s.__name__,) if isinstance(s, ModuleType) else s for s in self._native_sources]
        sources = [(source.name, source.text) for source in self._sources.values()]
        tables = [table.data for table in self._tables]
        compiled = programs, self._warnings, self._dependencies
        return _restore, (*compiled, natives, tables, sources, self._include_dirs)

    def _all_natives(self) -> Natives:
        if self._natives is None:
            from interp.natives.binding import Natives
            from interp.natives.collect import collect

            self._natives = Natives(collect(self._native_sources), self._dialects.tables)
        return self._natives

    def _checked_natives(self) -> Natives | None:
        """The natives, once it is known that each call has one that fits. None without calls."""
        if not self._is_checked:
            faults: dict[str, Diagnostic] = {}
            for program, function, instruction in native_calls(self._programs):
                if fault := self._all_natives().fault(program, function, instruction):
                    faults.setdefault(fault.message, fault)
            if faults:
                with self._with_excerpts():
                    raise PdlError(*faults.values())
            self._is_checked = True
        return self._natives

    @contextmanager
    def _with_excerpts(self) -> Iterator[None]:
        """Bytecode keeps only the places in rules; give errors the source lines too."""
        try:
            yield
        except PdlError as problem:
            problem.args = problem.diagnostics = tuple(map(self._excerpted, problem.diagnostics))
            raise

    def _excerpted(self, diagnostic: Diagnostic) -> Diagnostic:
        place = diagnostic.place
        if place is not None and not place.excerpt:
            source = self._sources.get(place.file)
            if source is None and place.file in self._dependencies:
                with suppress(PdlError):
                    source = Source.read(place.file)
            if source is not None:
                place = source.place(source.offset(place.line, place.column))
        return diagnostic._replace(place=place, notes=tuple(map(self._excerpted, diagnostic.notes)))


def native_calls(programs: Iterable[Program]) -> Iterator[tuple[Program, Function, Instruction]]:
    for program in programs:
        for function in (program.matcher, *program.rewriters):
            for instruction in function.code:
                if instruction.opcode in ("apply_constraint", "apply_rewrite"):
                    yield program, function, instruction


def _restore(
    programs: list[tuple[bytes, tuple[str, ...]]],
    warnings: tuple[Diagnostic, ...],
    dependencies: tuple[str, ...],
    natives: list[Any],
    tables: list[dict[str, Any]],
    sources: list[tuple[str, str]],
    include_dirs: tuple[str, ...],
) -> RuleSet:
    loaded = tuple([pdlc.loads(data, "rules")._replace(files=files) for data, files in programs])
    return RuleSet(
        Compiled(loaded, warnings, dependencies),
        [import_module(source[0]) if isinstance(source, tuple) else source for source in natives],
        map(Table, tables),
        [Source(*source) for source in sources],
        include_dirs,
    )


def load_rules(
    *rules: Path,
    include_dirs: Iterable[Path] = (),
    natives: Iterable[NativeSource] = (),
    tables: Iterable[Path] = (),
    profile: Path | None = None,
    cache: bool = True,
) -> RuleSet:
    """Load `.pdll`, `.mlir` and `.pdlc` files, and libraries by name, such as "stablehlo".

    `natives` holds decorated functions, modules of them, and Python files, which are run.
    `tables` are op tables saved by `pdl dialect`, and `profile` is one saved by `pdl profile`.
    """
    return _build(open_rules(rules), include_dirs, natives, tables, profile, cache)


def parse_rules(
    text: str,
    *,
    name: str = "rules.pdll",
    include_dirs: Iterable[Path] = (),
    natives: Iterable[NativeSource] = (),
    tables: Iterable[Path] = (),
) -> RuleSet:
    """Compile rules from text: PDLL, or if `name` ends in `.mlir`, `pdl` or `pdl_interp` ops."""
    return _build([Source(name, text)], include_dirs, natives, tables, None, False)


def listed(items: Any) -> list[Any]:
    """One item where several are expected is a list of one, and never a list of characters."""
    is_one = isinstance(items, str | os.PathLike | ModuleType) or callable(items)
    return [items] if is_one else list(items)


def _build(
    inputs: Sequence[Source | Program],
    include_dirs: Iterable[Path],
    natives: Iterable[NativeSource],
    tables: Iterable[Path],
    profile: Path | None,
    cache: bool,
) -> RuleSet:
    folders = list(map(os.fspath, listed(include_dirs)))
    sources = [one for one in inputs if isinstance(one, Source)]
    loaded = [Table.load(os.fspath(path)) for path in listed(tables)]
    guide = None
    if profile is not None:
        from pdl.tools.profile import Profile

        guide = Profile.load(profile)

    def compile_now() -> Compiled:
        return compile_read(read_rules(inputs, folders, loaded), guide)

    if cache and sources and len(sources) == len(inputs):
        from pdl.loading.cache import cached

        settings = [folders, [table.data for table in loaded], guide]
        compiled = cached(sources, settings, compile_now)
    else:
        compiled = compile_now()
    return RuleSet(compiled, listed(natives), loaded, sources, folders)
