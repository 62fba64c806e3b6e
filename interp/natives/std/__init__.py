"""The natives that `std.pdll` and the rule libraries declare.

A matcher may call a constraint before it has checked the names of the ops that the arguments come
from. So each of these takes anything of the right kind, and answers "no match" to nonsense.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from interp.natives.declare import Native, native_of

# The modules that hold the natives whose names start with each prefix.
_MODULES = {
    "Hlo": [
        f"interp.dialects.stablehlo.natives.{name}"
        for name in ("elements", "dimensions", "slices", "dots")
    ],
    "Arith": ["interp.dialects.arith.natives"],
    "": [f"{__name__}.{name}" for name in ("ops", "constants", "arithmetic", "lists", "types")],
}


@cache
def _natives(prefix: str) -> dict[str, Native]:
    modules = [import_module(name) for name in _MODULES[prefix]]
    found = [native_of(value) for module in modules for value in vars(module).values()]
    return {native.name: native for native in found if native and native.name.startswith(prefix)}


class _Natives(Mapping[str, Native]):
    """Imports a library's natives only when one of them is asked for."""

    def __getitem__(self, name: str) -> Native:
        return _natives(next(prefix for prefix in _MODULES if name.startswith(prefix)))[name]

    def __iter__(self) -> Iterator[str]:
        return (name for prefix in _MODULES for name in _natives(prefix))

    def __len__(self) -> int:
        return sum(1 for _ in self)


NATIVES: Mapping[str, Native] = _Natives()
