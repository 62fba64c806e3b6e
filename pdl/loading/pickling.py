"""Sending a rule set to a worker process. Few runs do, so this is not imported at start-up."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from interp.bytecode import pdlc
from interp.support.diagnostics import Diagnostic, Source
from interp.tables.table import Table
from pdl.loading.contents import Contents
from pdl.loading.read import Compiled

if TYPE_CHECKING:
    from interp.ir.table_json import TableData

if TYPE_CHECKING:
    from interp.natives.collect import NativeSource


class _ModuleName(NamedTuple):
    """Stands for a module of natives, which cannot be pickled."""

    name: str


class Pickled(NamedTuple):
    """`Contents` on its way to a worker process."""

    programs: list[tuple[bytes, tuple[str, ...]]]  # each with the full paths of its rule files
    warnings: tuple[Diagnostic, ...]
    dependencies: tuple[str, ...]
    natives: list[NativeSource | _ModuleName]
    tables: list[TableData]
    sources: list[tuple[str, str]]
    include_dirs: tuple[str, ...]

    @staticmethod
    def of(contents: Contents) -> Pickled:
        return Pickled(
            programs=[(pdlc.dumps(program), program.files) for program in contents.programs],
            warnings=contents.warnings,
            dependencies=contents.dependencies,
            natives=[
                _ModuleName(source.__name__) if isinstance(source, ModuleType) else source
                for source in contents.native_sources
            ],
            tables=[table.data for table in contents.tables],
            sources=[(source.name, source.text) for source in contents.sources.values()],
            include_dirs=contents.include_dirs,
        )


def unpickle(pickled: Pickled) -> Contents:
    programs = [pdlc.loads(data, "rules")._replace(files=files) for data, files in pickled.programs]
    return Contents(
        Compiled(tuple(programs), pickled.warnings, pickled.dependencies),
        [import_module(n.name) if isinstance(n, _ModuleName) else n for n in pickled.natives],
        map(Table, pickled.tables),
        [Source(name, text) for name, text in pickled.sources],
        pickled.include_dirs,
    )
