"""The natives that `std.pdll` and the rule libraries declare.

A matcher may call a constraint before it has checked the names of the ops that the arguments come
from. So each of these takes anything of the right kind, and answers "no match" to nonsense.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from itertools import product
from types import ModuleType

from interp.natives.declare import Native, native_of
from interp.tables.packages import dialect_info, dialects_with, import_part

SELDOM_USED = ("axes", "bodies", "building", "conversion", "fields", "parameters")
"""Modules that are imported only if no other has the native. Any package of natives may say so."""


@cache
def _natives_in(home: ModuleType, seldom_used: bool) -> dict[str, Native]:
    """Those that a module declares, or the modules of a package."""
    modules = [home]
    for folder in getattr(home, "__path__", ()):
        files = sorted(name for name in os.listdir(folder) if not name.startswith(("_", ".")))
        names = [name.removesuffix(".py") for name in files if name.endswith(".py")]
        names = [n for n in names if (n in getattr(home, "SELDOM_USED", ())) == seldom_used]
        modules += [import_module(f"{home.__name__}.{name}") for name in names]
    found = [native_of(value) for module in modules for value in vars(module).values()]
    return {native.name: native for native in found if native}


@cache
def _prefixes() -> dict[str, str]:
    """Of the natives of each dialect that has any."""
    return {dialect: dialect_info(dialect).native_prefix for dialect in dialects_with("natives")}


def _homes(dialects: Iterable[str]) -> list[ModuleType]:
    """The natives of these dialects, and the standard ones."""
    parts = [import_part(dialect, "natives") for dialect in dialects]
    return [*filter(None, parts), import_module(__name__)]


class _Natives(Mapping[str, Native]):
    """Imports a dialect's natives only when a name with their prefix is asked for."""

    def __init__(self) -> None:
        self._found: dict[str, Native] = {}

    def __getitem__(self, name: str) -> Native:
        if name in self._found:
            return self._found[name]
        dialects = [dialect for dialect, prefix in _prefixes().items() if name.startswith(prefix)]
        for home, seldom_used in product(_homes(dialects), (False, True)):
            if native := _natives_in(home, seldom_used).get(name):
                return self._found.setdefault(name, native)
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        places = product(_homes(_prefixes()), (False, True))
        return iter({name: None for place in places for name in _natives_in(*place)})

    def __len__(self) -> int:
        return sum(1 for _ in self)


NATIVES: Mapping[str, Native] = _Natives()
