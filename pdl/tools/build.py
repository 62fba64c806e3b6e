"""The work of `pdl compile`: rule files in, and bytecode, stubs or a view of the compiler out."""

from __future__ import annotations

import re
from collections.abc import Sequence

from interp.bytecode import pdlc
from interp.bytecode.program import Program
from interp.support.diagnostics import Diagnostic, error
from interp.support.limits import headroom
from interp.tables.table import Table
from pdl.loading.contents import Contents
from pdl.loading.read import (
    Compiled,
    compile_read,
    open_rules,
    read_rules,
    resolve,
    shadowed_natives,
)
from pdl.loading.ruleset import ONE_MATCHER

FORMS = ("bytecode", "asm", "pdl", "pdl-interp", "predicates", "tree", "dot", "stubs")


class Build:
    """Reads the rules at once. All arguments are paths, or for `rules` also libraries' names."""

    def __init__(
        self,
        rules: Sequence[str],
        include_dirs: Sequence[str],
        tables: Sequence[str],
        natives: Sequence[str],
        profile: str | None,
    ) -> None:
        paths = [resolve(one) for one in rules]
        loaded = [Table.load(path) for path in tables]
        self._rules, *others = read_rules(open_rules(paths), include_dirs, loaded)
        if others:
            raise error(ONE_MATCHER)
        included = () if isinstance(self._rules, Program) else self._rules.dependencies
        self._prerequisites = [*paths, *included, *tables]
        if profile:
            self._prerequisites.append(profile)
        self._natives = natives
        self._profile = profile

    def inputs(self) -> list[str]:
        return [*self._prerequisites, *self._natives]

    def warnings(self, form: str) -> tuple[Diagnostic, ...]:
        """What the front end warned of."""
        if isinstance(self._rules, Program):
            return ()
        # Bytecode keeps no C++ bodies, so this is the last chance to say that one is shadowed.
        shadowed = shadowed_natives(self._rules) if form == "bytecode" else []
        if not shadowed:
            return self._rules.warnings
        compiled = Compiled((), self._rules.warnings, shadowed=tuple(shadowed))
        return Contents(compiled, self._natives).warnings

    def emit(self, form: str, generic: bool) -> tuple[str | bytes, list[Diagnostic]]:
        """One of `FORMS`, and any warnings about it. Each form imports only what it needs."""
        rules = self._rules
        with headroom:
            profile = None
            if self._profile:
                if isinstance(rules, Program):
                    raise error("--profile needs rules from source; this matcher is already built")
                from pdl.compiler.profiles.model import Profile

                profile = Profile.load(self._profile)
            if form == "bytecode":
                return pdlc.dumps(compile_read([rules], profile).programs[0]), []
            if form == "stubs":
                from pdl.loading.missing import stubs_for_missing

                return stubs_for_missing(rules, self._natives), []
            from pdl.tools.emit import emit

            if profile is None or isinstance(rules, Program):
                return emit(form, rules, generic)
            from pdl.compiler.profiles import guide

            return emit(form, rules, generic, guide.priority(rules, profile))

    def make_rule(self, target: str) -> str:
        return make_rule(target, self._prerequisites)


def make_rule(target: str, prerequisites: Sequence[str]) -> str:
    """The line that tells Make which files `target` depends on.

    No escape for `=` is read by Make, Ninja and CMake alike. Make takes it for an assignment only
    up to the first prerequisite, so one without it goes first: if need be, a file of our own.
    """
    first = next((path for path in prerequisites if "=" not in path), __file__)
    escaped = [_escaped_for_make(path, "|") for path in dict.fromkeys([first, *prerequisites])]
    return f"{_escaped_for_make(target, '%')}: {' '.join(escaped)}\n"


def _escaped_for_make(path: str, special: str) -> str:
    """`special` is the character that needs a backslash only on this side of the colon."""
    if "\n" in path or path.endswith("\\"):
        raise error(f"Make cannot name the file {path!r}")

    def quoted(characters: str, text: str) -> str:
        """Backslashes stand for themselves, except just before such a character."""
        return re.sub(rf"(\\*)([{characters}])", r"\1\1\\\2", text)

    path = quoted(";", quoted(f" \t#:;{special}", path))  # Make unquotes a semicolon twice
    return path.replace("$", "$$")
