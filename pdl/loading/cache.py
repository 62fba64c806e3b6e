"""The cache of compiled rules, with which a second run skips the compiler and pyparsing.

An entry is named by a hash of this installation, the rule files and the settings. It lists
each included file with its real path and a hash of its content, each place where an include was
looked for in vain, and the tools that could read a `.td` file. It counts only while all of that
still holds. Entries are written atomically and carry a checksum. Whatever goes wrong here costs
only time.
"""

from __future__ import annotations

import json
import os
import re
import time
from _blake2 import blake2b  # as in hashlib, which takes 5 ms more to load OpenSSL
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

import interp
from interp.bytecode import pdlc
from interp.support.diagnostics import Diagnostic, PdlError, Place, Source, read_bytes
from interp.support.files import write_file
from interp.version import __version__
from pdl.loading.read import Compiled, Shadowed

_MOST_ENTRIES = 256
_SUFFIX = ".rules"
# Layers that cannot change what the compiler makes.
_NOT_OF_THE_COMPILER = ("cli", "running", "tools", "driver", "passes", "symbolic", "vm")
_TICK = 20_000_000  # nanoseconds by which the clock that stamps files may lag behind ours
_FAULTS = (OSError, PdlError, ValueError, TypeError, LookupError, RuntimeError)


def folder() -> str:
    if chosen := os.environ.get("PDL_CACHE_DIR"):
        return chosen
    from platformdirs import user_cache_dir

    return user_cache_dir("pdl-rewrite", appauthor=False)


def cached(
    sources: Sequence[Source], settings: object, compile_now: Callable[[], Compiled]
) -> Compiled:
    """`settings` is whatever else the result depends on, as JSON data."""
    path = None
    with suppress(*_FAULTS):
        path = os.path.join(folder(), _key(sources, settings) + _SUFFIX)
        if (found := _load(read_bytes(path))) is not None:
            return found
    began = time.time_ns() - _TICK
    compiled = compile_now()
    if path is not None:
        with suppress(*_FAULTS):
            _store(path, compiled, began)
    return compiled


def _digest(data: bytes) -> str:
    return blake2b(data, digest_size=32).hexdigest()


def _key(sources: Sequence[Source], settings: object) -> str:
    files = [(s.name, _real_file(s.name), _digest(s.text.encode())) for s in sources]
    return _digest(json.dumps([_installation(), os.getcwd(), files, settings]).encode())


def _real_file(path: str) -> str | None:
    """What decides whether two names are one file. A pipe has a new real path in each run."""
    return os.path.realpath(path) if os.path.isfile(path) else None


def _state(dependencies: Sequence[str]) -> list[object]:
    """All that the compiler may have learned from the included files."""
    state: list[object] = [[_real_file(path), _digest(read_bytes(path))] for path in dependencies]
    if any(path.endswith(".td") for path in dependencies):
        from interp.tables.tblgen.run import installed_tools

        state += [[_real_file(tool), os.stat(tool).st_mtime_ns] for tool in installed_tools()]
    return state


def _last_change(path: str) -> int:
    """A file that is moved or copied into place may keep its time of modification."""
    return max(max(one.st_mtime_ns, one.st_ctime_ns) for one in (os.stat(path), os.lstat(path)))


def _installation() -> list[object]:
    """The version, and since a checkout changes within one, the size and age of our files."""
    stamps: list[object] = [__version__, __file__]
    stamps += _stamps(os.path.dirname(os.path.dirname(__file__)), _NOT_OF_THE_COMPILER)
    stamps += _stamps(os.path.dirname(interp.__file__), _NOT_OF_THE_COMPILER)
    return stamps


def _stamps(folder: str, left_out: Collection[str] = ()) -> list[tuple[int, int]]:
    stamps = []
    for entry in sorted(os.scandir(folder), key=attrgetter("name")):
        if not entry.is_dir():
            status = entry.stat()
            stamps.append((status.st_size, status.st_mtime_ns))
        elif entry.name != "__pycache__" and entry.name not in left_out:
            stamps += _stamps(entry.path)
    return stamps


def _load(data: bytes) -> Compiled | None:
    checksum, _, rest = data.partition(b"\n")
    if checksum.decode() != _digest(rest):
        return None
    line, _, rest = rest.partition(b"\n")
    index = json.loads(line)
    dependencies = tuple(index["dependencies"])
    if _state(dependencies) != index["state"]:
        return None
    if any(map(os.path.isfile, index["absent"])):
        return None
    programs = []
    for size, files in index["programs"]:
        programs.append(pdlc.loads(rest[:size], "cache")._replace(files=tuple(files)))
        rest = rest[size:]
    warnings = tuple(map(_diagnostic, index["warnings"]))
    shadowed = tuple([Shadowed(name, _diagnostic(fields)) for name, fields in index["shadowed"]])
    return Compiled(tuple(programs), warnings, dependencies, tuple(index["absent"]), shadowed)


def _diagnostic(fields: list[Any]) -> Diagnostic:
    message, place, rule, notes, severity = fields
    return Diagnostic(
        message, place and Place(*place), rule, tuple(map(_diagnostic, notes)), severity
    )


def _store(path: str, compiled: Compiled, began: int) -> None:
    state = _state(compiled.dependencies)
    if any(_last_change(file) >= began for file in compiled.dependencies):
        return  # it may have changed since the compiler read it
    blobs = [pdlc.dumps(program) for program in compiled.programs]
    index = {
        "dependencies": compiled.dependencies,
        "state": state,
        "absent": compiled.absent,
        "warnings": compiled.warnings,
        "shadowed": compiled.shadowed,
        "programs": [(len(b), p.files) for b, p in zip(blobs, compiled.programs, strict=True)],
    }
    body = b"".join([json.dumps(index).encode(), b"\n", *blobs])
    os.makedirs(os.path.dirname(path), exist_ok=True)
    write_file(path, _digest(body).encode() + b"\n" + body)
    is_entry = re.compile(f"[0-9a-f]{{64}}{re.escape(_SUFFIX)}").fullmatch
    entries = [entry for entry in os.scandir(os.path.dirname(path)) if is_entry(entry.name)]
    for entry in sorted(entries, key=lambda entry: entry.stat().st_mtime_ns)[:-_MOST_ENTRIES]:
        os.unlink(entry.path)
