"""Collecting the natives that a user supplies. This is the one place that runs a user's file."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType

from interp.natives.binding import describe_exception, raised_at
from interp.natives.declare import Native, native_of
from interp.support.diagnostics import Place, error, file_error, read_bytes
from interp.tables.literals import IN_FORCE

NativeSource = str | os.PathLike[str] | ModuleType | Callable[..., object]

RAN_WITH = "__pdl_dialects__"
"""A global of each natives file: the tables that were in force while it ran, or None."""


class NativesFile:
    """The path of a file that several rule sets share. It is run once in each process."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __fspath__(self) -> str:
        return self._path

    def __reduce__(self) -> tuple[object, ...]:
        return NativesFile, (self._path,)

    @cached_property
    def module(self) -> ModuleType:
        return _run_file(self._path)


def collect(sources: Iterable[NativeSource]) -> list[Native]:
    """The natives among functions, in modules, and in Python files, which are run."""
    natives: dict[tuple[str, bool], Native] = {}
    for source in modules_for_files(sources):
        for native in _natives_in(source):
            if natives.setdefault((native.name, native.is_rewrite), native) != native:
                raise error(f"the native '{native.name}' is supplied twice")
    return list(natives.values())


def modules_for_files(sources: Iterable[NativeSource]) -> list[NativeSource]:
    """The same sources, with each Python file run and replaced by its module."""
    return [_module_of(it) if isinstance(it, str | os.PathLike) else it for it in sources]


def _module_of(path: str | os.PathLike[str]) -> ModuleType:
    return path.module if isinstance(path, NativesFile) else _run_file(os.fspath(path))


def natives_in_module(module: ModuleType) -> list[Native]:
    return [native for value in vars(module).values() if (native := native_of(value))]


def _natives_in(source: NativeSource) -> list[Native]:
    if isinstance(source, ModuleType):
        return natives_in_module(source)
    native = native_of(source)
    if native is None:
        raise TypeError(f"{source!r} is not marked with @constraint or @rewrite")
    return [native]


class _Loader(SourceFileLoader):
    """Neither reads nor leaves cached bytecode, which can be stale within a second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(read_bytes(self.path), self.path)


def _run_file(path: str) -> ModuleType:
    from importlib.util import module_from_spec, spec_from_loader

    read_bytes(path)
    name = "pdl_natives_" + "".join(c if c.isalnum() else "_" for c in os.path.abspath(path))
    loader = _Loader(name, path)
    spec = spec_from_loader(name, loader)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    setattr(module, RAN_WITH, IN_FORCE.get())
    folder = os.path.dirname(os.path.abspath(path))
    sys.path.insert(0, folder)  # as for a script, so that it can import the files beside it
    try:
        loader.exec_module(module)
    except SyntaxError as problem:
        place = Place(problem.filename or path, problem.lineno or 1, problem.offset or 1)
        raise error(f"invalid Python: {problem.msg}", place) from None
    except (Exception, SystemExit) as problem:
        message = f"running the natives file raised {describe_exception(problem)}"
        notes = raised_at(problem, path)
        raise (error(message, notes[0].place) if notes else file_error(path, message)) from problem
    finally:
        sys.path.remove(folder)
    return module
