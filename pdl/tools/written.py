"""Rules as their author wrote them, before `AnyOrder` made variants of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from attrs import frozen

from interp.bytecode.program import Program
from interp.support.diagnostics import Source, Span, error
from interp.tables.table import Table
from pdl.loading.contents import Contents
from pdl.loading.read import compile_read, open_rules, read_rules
from pdl.loading.ruleset import Path, RuleSet, contents_of, listed_paths
from pdl.rules.model import Rule, RuleFile


@frozen(eq=False)
class Written:
    """One rule of a file. `AnyOrder` gives it several variants; the first is the written order."""

    variants: tuple[Rule, ...]

    @property
    def name(self) -> str:
        return self.variants[0].title

    @property
    def benefit(self) -> int:
        return self.variants[0].benefit

    @property
    def size(self) -> int:
        return self.variants[0].size

    @property
    def span(self) -> Span:
        return self.variants[0].span


def as_written(rules: Iterable[Rule]) -> list[Written]:
    groups: list[list[Rule]] = []
    for rule in rules:
        if rule.variant:
            groups[-1].append(rule)
        else:
            groups.append([rule])
    return [Written(tuple(group)) for group in groups]


def read_sources(
    rules: Sequence[RuleSet | Path], include_dirs: Iterable[Path], tables: Iterable[Path], done: str
) -> tuple[list[RuleFile], list[Table]]:
    """Valid rules from source, and the tables that the user named. `done` is such as "linted"."""
    folders = listed_paths(include_dirs)
    known = [Table.load(path) for path in listed_paths(tables)]
    inputs: list[Source | Program] = []
    for given in rules:
        if isinstance(given, RuleSet):
            contents = contents_of(given)
            inputs += contents.sources.values()
            folders += contents.include_dirs
            known += contents.tables
        else:
            inputs += open_rules(listed_paths(given))
    read = read_rules(inputs, folders)
    sets = [given for given in rules if isinstance(given, RuleSet)]
    files = [one for one in read if isinstance(one, RuleFile)]
    names = {rule.title for file in files for rule in file.rules}
    if len(files) < len(read) or any(name not in names for one in sets for name in one.names):
        raise error(
            f".pdlc and pdl_interp files hold a matcher and no rules, so they cannot be {done}; "
            "give the .pdll or pdl source instead"
        )
    compile_read(files)
    return files, known


def by_name_and_place(contents: Contents) -> dict[tuple[str, tuple[str, int, int]], Written]:
    """The rules that came from source, by what bytecode keeps of them."""
    read = read_rules([*contents.sources.values()], contents.include_dirs, contents.tables)
    return {
        (written.name, written.span.place[:3]): written
        for file in read
        if not isinstance(file, Program)
        for written in as_written(file.rules)
    }
