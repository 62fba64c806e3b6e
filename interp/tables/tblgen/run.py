"""Making a table from a `.td` file, with the user's own `llvm-tblgen`."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from interp.support import processes
from interp.support.diagnostics import PdlError, Place, Source, Span, error, note, shorten
from interp.tables.table import Table
from interp.tables.tblgen.definitions import with_definitions
from interp.tables.tblgen.records import Record, table_data

OLDEST_VERSION = 19
TIME_LIMIT = 120  # seconds

_TESTED_VERSION = 22
_INSTALL = (
    f"install LLVM and MLIR's .td files (on Debian, llvm-{_TESTED_VERSION} and "
    f"libmlir-{_TESTED_VERSION}-dev), or include a table that `pdl dialect` saved elsewhere"
)


def installed_tools() -> list[str]:
    """The path of each tool: the version that we test with, and then the newest first."""
    versions = [_TESTED_VERSION, *range(_TESTED_VERSION + 12, OLDEST_VERSION - 1, -1)]
    names = dict.fromkeys([*(f"llvm-tblgen-{version}" for version in versions), "llvm-tblgen"])
    return list(filter(None, map(shutil.which, names)))


def find_tblgen(where: Place | Span | None = None) -> str:
    """The path of the first tool that is recent enough."""
    refused = ""
    for tool in installed_tools():
        found = re.search(rb"version (\d+)", _run([tool, "--version"], where).stdout)
        if found and int(found[1]) >= OLDEST_VERSION:
            return tool
        version = f"version {found[1].decode()}" if found else "of no known version"
        refused = f" ({tool} is {version})"
    message = f"reading a .td file needs llvm-tblgen {OLDEST_VERSION} or later{refused}"
    raise error(f"{message}; {_INSTALL}", where)


def include_folder(tool: str) -> str | None:
    """Where MLIR's `.td` files are, if they were installed with the tool."""
    folder = os.path.join(os.path.dirname(os.path.dirname(os.path.realpath(tool))), "include")
    return folder if os.path.isdir(os.path.join(folder, "mlir")) else None


class Definitions(NamedTuple):
    """What a `.td` file defines."""

    table: Table
    files: tuple[str, ...]  # that file, and all that it includes
    patterns: int  # how many rewrite rules (`Pat<>`) they hold, which no table keeps


def run_tblgen(
    path: str, include_dirs: Iterable[str] = (), where: Place | Span | None = None
) -> Definitions:
    """A path that does not exist is looked for among MLIR's files. `where` is what asked for it."""
    place = where or Place(path, 1, 1)
    tool = find_tblgen(place)
    installed = include_folder(tool)
    if installed and not os.path.exists(path) and os.path.isfile(os.path.join(installed, path)):
        path = os.path.join(installed, path)
    if not os.path.isfile(path):
        raise error(f"unable to open include file `{path}`" if where else "no such file", place)
    folders = [*include_dirs, os.path.dirname(path) or ".", *filter(None, [installed])]
    dump, included = dump_records(tool, path, folders, place)
    try:
        data = with_definitions(table_data(dump, os.path.basename(path)), dump)
    except (KeyError, TypeError, AttributeError, IndexError, RecursionError) as problem:
        raise error(f"{path} has records that are not MLIR's ODS ({problem!r})", place) from None
    patterns = len(dump["!instanceof"].get("Pattern", ()))
    return Definitions(Table.from_data(data, path), (path, *included), patterns)


def dump_records(
    tool: str, path: str, folders: Sequence[str], where: Place | Span | None = None
) -> tuple[Record, list[str]]:
    """TableGen's records for a file, and the files that it includes."""
    with tempfile.TemporaryDirectory() as scratch:
        output, listing = os.path.join(scratch, "records"), os.path.join(scratch, "includes")
        flags = [word for folder in folders for word in ("-I", folder)]
        command = [tool, "--dump-json", "-o", output, "-d", listing, *flags, "--", path]
        result = _run(command, where)
        if result.returncode != 0:
            raise _failure(
                path, result.stderr.decode(errors="replace").replace("\r\n", "\n"), where
            )
        try:
            with open(output, encoding="utf-8", errors="replace") as file:
                dump = json.load(file)
            with open(listing, encoding="utf-8", errors="surrogateescape") as file:
                return dump, _paths(file.read().removeprefix(f"{output}:"))
        except (OSError, ValueError):
            raise error(f"{tool} gave no records for {path}", where) from None


def _paths(listing: str) -> list[str]:
    """Split the list of includes, in which a space within a path is not escaped."""
    paths: list[str] = []
    pending: list[str] = []
    for word in listing.strip().split(" "):
        pending.append(word)
        if os.path.isfile(" ".join(pending)):
            paths.append(" ".join(pending))
            pending = []
    return paths


def _run(command: list[str], where: Place | Span | None) -> subprocess.CompletedProcess[bytes]:
    try:
        return processes.run(command, TIME_LIMIT)
    except subprocess.TimeoutExpired:
        raise error(f"{command[0]} gave no answer in {TIME_LIMIT} seconds", where) from None
    except OSError as problem:
        raise error(f"cannot run {command[0]}: {problem.strerror}", where) from None


def _failure(path: str, output: str, where: Place | Span | None) -> PdlError:
    found = re.search(r"^(.+?):(\d+):(\d+): error: (.*)", output, re.MULTILINE)
    if found is None:
        return error(f"llvm-tblgen failed on {path}: {shorten(output.strip(), 400)}", where)
    message, place = found[4], Place(found[1], int(found[2]), int(found[3]))
    if "include file 'mlir/" in message:
        message += f"; name its folder with -I, or {_INSTALL}"
    try:
        source = Source.read(place.file)
        place = source.place(source.offset(place.line, place.column))
    except PdlError:
        pass  # the place stands without its excerpt
    if isinstance(where, Span):
        summary = f"error while processing include file `{path}`: {message}"
        return error(summary, where, notes=[note("TableGen stopped here", place)])
    return error(message, place)
