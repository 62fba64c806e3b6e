"""Finding a dialect's package, and the files in it, by the dialect's name.

Nothing lists the dialects: each is a folder of `interp/dialects`, and a module in it is imported
only when something asks for it. `docs/adding-a-dialect.md` says what a folder may hold.
"""

import os
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "dialects")


class DialectInfo(NamedTuple):
    """What a dialect's `__init__.py` may say of it, as `INFO`."""

    td_files: tuple[str, ...] = ()  # that define its ops, as a rule file would include them
    replaceable: bool = False  # a user's table overrides ours
    yields_to_file: bool = False  # so does a file of the user's that has the path of a `td_files`
    native_prefix: str = ""  # with which the names of its natives start


@cache
def _dialects() -> frozenset[str]:
    return frozenset(name for name in os.listdir(FOLDER) if not name.startswith(("_", ".")))


@cache
def _parts(dialect: str) -> frozenset[str]:
    return frozenset(name.removesuffix(".py") for name in os.listdir(os.path.join(FOLDER, dialect)))


def has_part(dialect: str, part: str) -> bool:
    """`part` is the name of a module, such as `hooks`, or of a data file, such as `table.json`."""
    return dialect in _dialects() and part in _parts(dialect)


def dialects_with(part: str) -> list[str]:
    return [dialect for dialect in sorted(_dialects()) if has_part(dialect, part)]


def import_part(dialect: str, part: str) -> ModuleType | None:
    """A module of the dialect's package; None if there is no such dialect or module."""
    return import_module(f"interp.dialects.{dialect}.{part}") if has_part(dialect, part) else None


def dialect_info(dialect: str) -> DialectInfo:
    package = import_module(f"interp.dialects.{dialect}") if dialect in _dialects() else None
    info: DialectInfo = getattr(package, "INFO", DialectInfo())
    return info
