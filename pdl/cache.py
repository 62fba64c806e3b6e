"""The cache of compiled rules, with which a second run skips the compiler and pyparsing.

An entry is named by a hash of this installation, the rule files and the settings. It lists
each included file with a hash of its content, and each place where an include was looked for in
vain, and counts only while all of that still holds. Entries are written atomically and carry a
checksum. Whatever goes wrong here costs only time.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any

import interp
from interp import pdlc
from interp.diagnostics import Diagnostic, PdlError, Place, Source, read_bytes
from interp.files import write_file
from interp.version import __version__
from pdl.loading import Compiled, Shadowed

_MOST_ENTRIES = 256
_SUFFIX = ".rules"
_FAULTS = (OSError, PdlError, ValueError, TypeError, LookupError)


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
    began = time.time_ns()
    compiled = compile_now()
    if path is not None:
        with suppress(*_FAULTS):
            _store(path, compiled, began)
    return compiled


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def _key(sources: Sequence[Source], settings: object) -> str:
    files = [(source.name, _digest(source.text.encode())) for source in sources]
    return _digest(json.dumps([_installation(), os.getcwd(), files, settings]).encode())


def _installation() -> list[object]:
    """The version, and since a checkout changes within one, the size and age of our files."""
    stamps: list[object] = [__version__]
    for package in (os.path.dirname(__file__), os.path.dirname(interp.__file__)):
        for parent, folders, names in os.walk(package):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            found = [os.stat(os.path.join(parent, name)) for name in sorted(names)]
            stamps += [(status.st_size, status.st_mtime_ns) for status in found]
    return stamps


def _load(data: bytes) -> Compiled | None:
    checksum, _, rest = data.partition(b"\n")
    if checksum.decode() != _digest(rest):
        return None
    line, _, rest = rest.partition(b"\n")
    index = json.loads(line)
    if any(_digest(read_bytes(path)) != digest for path, digest in index["dependencies"]):
        return None
    if any(map(os.path.isfile, index["absent"])):
        return None
    programs = []
    for size, files in index["programs"]:
        programs.append(pdlc.loads(rest[:size], "cache")._replace(files=tuple(files)))
        rest = rest[size:]
    dependencies = tuple([path for path, _ in index["dependencies"]])
    warnings = tuple(map(_diagnostic, index["warnings"]))
    shadowed = tuple([Shadowed(name, _diagnostic(fields)) for name, fields in index["shadowed"]])
    return Compiled(tuple(programs), warnings, dependencies, tuple(index["absent"]), shadowed)


def _diagnostic(fields: list[Any]) -> Diagnostic:
    message, place, rule, notes, severity = fields
    return Diagnostic(
        message, place and Place(*place), rule, tuple(map(_diagnostic, notes)), severity
    )


def _store(path: str, compiled: Compiled, began: int) -> None:
    dependencies = [(file, _digest(read_bytes(file))) for file in compiled.dependencies]
    if any(os.stat(file).st_mtime_ns >= began for file in compiled.dependencies):
        return  # it may have changed since the compiler read it
    blobs = [pdlc.dumps(program) for program in compiled.programs]
    index = {
        "dependencies": dependencies,
        "absent": compiled.absent,
        "warnings": compiled.warnings,
        "shadowed": compiled.shadowed,
        "programs": [(len(b), p.files) for b, p in zip(blobs, compiled.programs, strict=True)],
    }
    body = b"".join([json.dumps(index).encode(), b"\n", *blobs])
    os.makedirs(os.path.dirname(path), exist_ok=True)
    write_file(path, _digest(body).encode() + b"\n" + body)
    entries = [e for e in os.scandir(os.path.dirname(path)) if e.name.endswith(_SUFFIX)]
    for entry in sorted(entries, key=lambda entry: entry.stat().st_mtime_ns)[:-_MOST_ENTRIES]:
        os.unlink(entry.path)
