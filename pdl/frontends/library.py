"""The bundled rule files: `std.pdll` and the libraries."""

from __future__ import annotations

import os

_INCLUDES = ("std", "match", "build", "fields", "convert")


def folder() -> str:
    """`patterns/`, which lies inside the package when installed, and beside it in a checkout."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    installed = os.path.join(package, "patterns")
    return (
        installed
        if os.path.isdir(installed)
        else os.path.join(os.path.dirname(package), "patterns")
    )


def holds(file: str) -> bool:
    return os.path.realpath(file).startswith(os.path.realpath(folder()) + os.sep)


def names() -> list[str]:
    files = map(os.path.splitext, sorted(os.listdir(folder())))
    return [stem for stem, suffix in files if suffix == ".pdll" and stem not in _INCLUDES]


def path(name: str) -> str | None:
    """The file of the library with this name."""
    return os.path.join(folder(), f"{name}.pdll") if name in names() else None
