"""Limiting the rules to some functions of a module."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase

from interp.driver.control import Policy
from interp.ir.core import Module, Op
from interp.ir.symbols import is_function, symbol_name
from interp.support.diagnostics import Diagnostic, Place, shorten, suggestion


class InFunctions(Policy):
    """A match's root must be in, or be, a function whose name fits one of these shell patterns."""

    def __init__(self, globs: str | Sequence[str]) -> None:
        several = [globs] if isinstance(globs, str) else globs
        self._globs = [glob.removeprefix("@") for glob in several]
        self._is_chosen: dict[str | None, bool] = {None: False}

    def sweep_order(self, ops: list[Op]) -> list[Op]:
        return list(filter(self.may_rewrite, ops))

    def may_rewrite(self, root: Op) -> bool:
        op: Op | None = root
        while op is not None:
            if op.regions:
                name = _function_name(op)
                if name is not None and name not in self._is_chosen:
                    self._is_chosen[name] = any(_fits(name, glob) for glob in self._globs)
                if self._is_chosen[name]:
                    return True
            op = op.parent
        return False

    def warnings(self, module: Module) -> list[Diagnostic]:
        """One for each pattern that no function fits."""
        names = [name for op in module.ops() if op.regions and (name := _function_name(op))]
        return [
            Diagnostic(
                f"no function's name fits '{shorten(glob)}'{suggestion(glob, names)}",
                Place(module.source.name, module.source.first_line, 1),
                severity="warning",
            )
            for glob in self._globs
            if not any(_fits(name, glob) for name in names)
        ]


def _fits(name: str, glob: str) -> bool:
    return name == glob or fnmatchcase(name, glob)


def _function_name(op: Op) -> str | None:
    """A function of a dialect that we have no table for is known by its attributes."""
    return symbol_name(op) if is_function(op) or "function_type" in op.attributes else None
