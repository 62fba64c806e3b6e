"""From what the user names as rules (files, libraries, text) to programs."""

import os
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from interp.bytecode.program import Program
from interp.support.diagnostics import (
    Diagnostic,
    PdlError,
    Source,
    file_error,
    read_bytes,
    suggestion,
)
from interp.support.limits import headroom, with_headroom
from interp.tables.registry import Dialects
from interp.tables.table import Table
from pdl.frontends import decode, read_source

if TYPE_CHECKING:
    from pdl.compiler.profiles.model import Profile
    from pdl.rules.model import RuleFile


class Shadowed(NamedTuple):
    """A warning that holds unless the user supplies the native of this name."""

    name: str
    warning: Diagnostic


class Compiled(NamedTuple):
    programs: tuple[Program, ...]
    warnings: tuple[Diagnostic, ...] = ()
    dependencies: tuple[str, ...] = ()  # the files that were included
    absent: tuple[str, ...] = ()  # where includes were looked for in vain
    shadowed: tuple[Shadowed, ...] = ()


def resolve(rules: str | os.PathLike[str]) -> str:
    """The path of a rule file, or of the library with this name."""
    name = os.fspath(rules)
    if os.path.exists(name) and not os.path.isdir(name):
        return name
    from pdl.frontends import library

    if (path := library.path(name)) is not None:
        return path
    if "." in name or os.sep in name:
        return name  # reading it says what is wrong
    known = library.names()
    hint = suggestion(name, known) or f"; the libraries are {', '.join(known)}"
    raise file_error(name, f"there is no such rule file or library{hint}")


def open_rules(rules: Iterable[str | os.PathLike[str]]) -> list[Source | Program]:
    """The text of each rule file, or its program if it is bytecode. A file counts once."""
    paths: dict[str, str] = {}
    for path in map(resolve, rules):
        paths.setdefault(os.path.realpath(path), path)
    return [decode(path, read_bytes(path)) for path in paths.values()]


@with_headroom
def read_rules(
    inputs: Sequence[Source | Program],
    include_dirs: Sequence[str] = (),
    tables: Sequence[Table] = (),
) -> "list[RuleFile | Program]":
    """Read each input. Rules that follow each other are merged, to share one matcher.

    A literal must be spelled as the IR will be, by all tables of the run. Those that the rules
    bring are known only afterwards, so where they make a difference the rules are read again.
    """
    read = _read_all(inputs, include_dirs, tables)
    brought = [table for one in read for table in one.tables if table not in tables]
    if any(table.decides_spelling for table in brought):
        from pdl.loading.respell import is_spelled_otherwise

        dialects = Dialects([*tables, *brought])
        with headroom:
            if any(is_spelled_otherwise(one, dialects) for one in read):
                return _read_all(inputs, include_dirs, dialects.tables)
    return read


def _read_all(
    inputs: Iterable[Source | Program], include_dirs: Sequence[str], tables: Sequence[Table]
) -> "list[RuleFile | Program]":
    read: list[RuleFile | Program] = []
    faults: list[Diagnostic] = []
    for one in inputs:
        try:
            with headroom:
                read.append(_read(one, include_dirs, tables))
        except PdlError as problem:
            faults += problem.diagnostics
    if faults:
        raise PdlError(*faults)
    merged: list[RuleFile | Program] = []
    for is_program, neighbours in groupby(read, lambda one: isinstance(one, Program)):
        if is_program:
            merged += neighbours
        else:
            merged.append(_merge([one for one in neighbours if not isinstance(one, Program)]))
    return merged


def _read(
    source: Source | Program, include_dirs: Sequence[str], tables: Sequence[Table]
) -> "RuleFile | Program":
    if isinstance(source, Source):
        return read_source(source, include_dirs, tables)
    if not any(table.decides_spelling for table in tables):
        return source
    from pdl.loading.respell import respelled

    return respelled(source, tables)


def _merge(files: "Sequence[RuleFile]") -> "RuleFile":
    """A rule that two files both include counts once."""
    from pdl.rules.model import Rule, RuleFile

    if len(files) == 1:
        return files[0]
    natives = {(one.name, one.code): one for file in files for one in file.natives}
    rules: list[Rule] = []
    seen: set[object] = set()
    for file in files:
        places = [(os.path.realpath(r.span.source.name), r.span.start) for r in file.rules]
        rules += [r for r, place in zip(file.rules, places, strict=True) if place not in seen]
        seen.update(places)
    return RuleFile(
        tuple(rules),
        tuple(natives.values()),
        tuple(table for file in files for table in file.tables),
        tuple({path: None for file in files for path in file.dependencies}),
        tuple({path: None for file in files for path in file.absent}),
        tuple(entry for file in files for entry in file.unused),
        tuple(warning for file in files for warning in file.warnings),
    )


@with_headroom
def compile_read(
    read: "Sequence[RuleFile | Program]", profile: "Profile | None" = None
) -> Compiled:
    files = [one for one in read if not isinstance(one, Program)]
    with headroom:
        programs = [one if isinstance(one, Program) else _compile(one, profile) for one in read]
    return Compiled(
        tuple(programs),
        tuple(warning for file in files for warning in file.warnings),
        tuple(path for file in files for path in file.dependencies),
        tuple(path for file in files for path in file.absent),
        tuple(one for file in files for one in shadowed_natives(file)),
    )


def shadowed_natives(file: "RuleFile") -> list[Shadowed]:
    if all(native.code is None for native in file.natives):
        return []  # the usual case needs no natives imported
    from pdl.loading.missing import find_shadowed

    return list(find_shadowed(file))


def _compile(file: "RuleFile", profile: "Profile | None") -> Program:
    from pdl.compiler.pipeline import compile_rules

    if profile is None:
        return compile_rules(file)
    from pdl.compiler.profiles.guide import compile_guided

    return compile_guided(file, profile)
