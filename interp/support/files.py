"""Writing files so that a failure, or a reader at the wrong moment, never sees half of one."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from interp.support.diagnostics import file_error
from interp.support.spliced import Spliced

Content = str | bytes | Spliced

_CHUNK = 1 << 16


def encoded(content: Content) -> Iterator[bytes]:
    """In pieces, so that a large text is not held twice."""
    if isinstance(content, Spliced):
        yield from (text.encode(errors="surrogateescape") for text in content.pieces())
        return
    for start in range(0, len(content), _CHUNK):
        piece = content[start : start + _CHUNK]
        yield piece.encode(errors="surrogateescape") if isinstance(piece, str) else piece


def write_file(path: str | os.PathLike[str], content: Content) -> None:
    """Replace a file at once, keeping its permissions and any symbolic link to it."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:
                device.writelines(encoded(content))
        else:
            _replace(os.path.realpath(path), content)
    except BrokenPipeError:
        raise
    except OSError as problem:
        raise file_error(path, f"cannot write the file: {problem.strerror}") from None


def _replace(path: str, content: Content) -> None:
    old = os.stat(path) if os.path.exists(path) else None
    descriptor, temporary = _create_beside(path, stat.S_IMODE(old.st_mode) if old else 0o666)
    try:
        with open(descriptor, "wb") as file:
            file.writelines(encoded(content))
        if old is not None:
            if hasattr(os, "chown"):
                with suppress(OSError):
                    os.chown(temporary, old.st_uid, old.st_gid)
            os.chmod(temporary, stat.S_IMODE(old.st_mode))
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def _create_beside(path: str, mode: int) -> tuple[int, str]:
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    attempts = count()
    while True:
        name = os.path.join(os.path.dirname(path), f".pdl-{os.getpid()}-{next(attempts)}.tmp")
        with suppress(FileExistsError):
            return os.open(name, flags, mode), name
