"""The natives that `std.pdll` and the rule libraries declare.

A matcher may call a constraint before it has checked the names of the ops that the arguments come
from. So each of these takes anything of the right kind, and answers "no match" to nonsense.
"""

import os
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from types import ModuleType

from interp.natives.declare import Native, native_of
from interp.tables.packages import dialect_info, dialects_with, import_part


def _natives_in(home: ModuleType) -> dict[str, Native]:
    """Those that a module declares, or all the modules of a package."""
    modules = [home]
    for folder in getattr(home, "__path__", ()):
        files = sorted(name for name in os.listdir(folder) if not name.startswith(("_", ".")))
        names = [name.removesuffix(".py") for name in files if name.endswith(".py")]
        modules += [import_module(f"{home.__name__}.{name}") for name in names]
    found = [native_of(value) for module in modules for value in vars(module).values()]
    return {native.name: native for native in found if native}


@cache
def _standard_natives() -> dict[str, Native]:
    return _natives_in(import_module(__name__))


@cache
def _dialect_natives(dialect: str) -> dict[str, Native]:
    home = import_part(dialect, "natives")
    return _natives_in(home) if home else {}


@cache
def _prefixes() -> dict[str, str]:
    """Of the natives of each dialect that has any."""
    return {dialect: dialect_info(dialect).native_prefix for dialect in dialects_with("natives")}


class _Natives(Mapping[str, Native]):
    """Imports a dialect's natives only when a name with their prefix is asked for."""

    def __getitem__(self, name: str) -> Native:
        if native := _standard_natives().get(name):
            return native
        for dialect, prefix in _prefixes().items():
            if name.startswith(prefix) and name in _dialect_natives(dialect):
                return _dialect_natives(dialect)[name]
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        homes = [_standard_natives(), *map(_dialect_natives, _prefixes())]
        return iter({name: None for natives in homes for name in natives})

    def __len__(self) -> int:
        return sum(1 for _ in self)


NATIVES: Mapping[str, Native] = _Natives()
