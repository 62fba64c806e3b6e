"""`RuleSet`: compiled rules with their natives and op tables, ready to be applied."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar, cast

from interp.bytecode import pdlc
from interp.bytecode.program import Program
from interp.support.diagnostics import Diagnostic, Source, error
from interp.support.files import write_file
from interp.support.limits import with_headroom
from interp.tables.table import Table
from pdl.loading.contents import Contents
from pdl.loading.read import Compiled, compile_read, open_rules, read_rules

if TYPE_CHECKING:
    from interp.natives.collect import NativeSource
    from pdl.compiler.profiles.model import Profile

Path = str | os.PathLike[str]
_Item = TypeVar("_Item")

ONE_MATCHER = (
    "one output holds one matcher: either rules from source, or one .pdlc or pdl_interp file; "
    "'pdl rewrite' takes any mixture, each with its own -r"
)


class RuleSet:
    """Compiled rules, from `load_rules` or `parse_rules`.

    A rule set never changes, so it can be applied many times, shared by threads, and sent to
    worker processes. Natives travel as their file's path, or as `pickle` sends any function.
    """

    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    @property
    def names(self) -> tuple[str, ...]:
        """The rules' names in order. An unnamed rule is called after its line."""
        programs = self._contents.programs
        return tuple({rule.name: None for program in programs for rule in program.rules})

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """What the compiler warned of."""
        return self._contents.warnings

    @with_headroom
    def save(self, path: Path) -> None:
        """Write the rules as a `.pdlc` file. Natives are not part of it."""
        programs = self._contents.programs
        if len(programs) != 1:
            raise error(ONE_MATCHER)
        write_file(path, pdlc.dumps(programs[0]))

    def __repr__(self) -> str:
        return f"<RuleSet of {len(self.names)} rules>"


def contents_of(rules: RuleSet) -> Contents:
    """The inside of a rule set, for our own tools. It is no part of the public API."""
    return rules._contents  # noqa: SLF001


def load_rules(
    *rules: Path,
    include_dirs: Iterable[Path] = (),
    natives: Iterable[NativeSource] = (),
    tables: Iterable[Path] = (),
    profile: Path | Profile | None = None,
    cache: bool = True,
) -> RuleSet:
    """Load `.pdll`, `.mlir` and `.pdlc` files, and libraries by name, such as "stablehlo".

    `natives` holds decorated functions, modules of them, and Python files, which are run.
    `tables` are op tables saved by `pdl dialect`, and `profile` is a `Profile` or its file.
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


def listed(items: Iterable[_Item]) -> list[_Item]:
    """Accept one item where several are expected. A string is one item, not its characters."""
    if isinstance(items, str | os.PathLike | ModuleType) or callable(items):
        return [cast("_Item", items)]
    return list(items)


def listed_paths(paths: Path | Iterable[Path]) -> list[str]:
    """One path or several, as strings."""
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [os.fspath(path) for path in several]


def _build(
    inputs: Sequence[Source | Program],
    include_dirs: Iterable[Path],
    natives: Iterable[NativeSource],
    tables: Iterable[Path],
    profile: Path | Profile | None,
    cache: bool,
) -> RuleSet:
    folders = listed_paths(include_dirs)
    sources = [one for one in inputs if isinstance(one, Source)]
    loaded = [Table.load(path) for path in listed_paths(tables)]
    guide = None
    if profile is not None:
        from pdl.compiler.profiles.model import Profile

        guide = profile if isinstance(profile, Profile) else Profile.load(profile)

    def compile_now() -> Compiled:
        return compile_read(read_rules(inputs, folders, loaded), guide)

    if cache and sources and len(sources) == len(inputs):
        from pdl.loading.cache import cached

        settings = [folders, [table.data for table in loaded], guide]
        compiled = cached(sources, settings, compile_now)
    else:
        compiled = compile_now()
    return RuleSet(Contents(compiled, listed(natives), loaded, sources, folders))
