"""Writing files so that a failure, or a reader at the wrong moment, never sees half of one."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from interp.support.diagnostics import Diagnostic, file_error, note
from interp.support.spliced import Spliced

Content = str | bytes | Spliced

_CHUNK = 1 << 16
_WRITE = os.O_WRONLY | getattr(os, "O_BINARY", 0)
_MOST_LINKS = 40  # in a chain, as on Linux


def encoded(content: Content) -> Iterator[bytes]:
    """In pieces, so that a large text is not held twice."""
    if isinstance(content, Spliced):
        yield from (text.encode(errors="surrogateescape") for text in content.pieces())
        return
    for start in range(0, len(content), _CHUNK):
        piece = content[start : start + _CHUNK]
        yield piece.encode(errors="surrogateescape") if isinstance(piece, str) else piece


def write_file(path: str | os.PathLike[str], content: Content) -> None:
    """Replace a file at once, keeping its permissions and the links to it."""
    try:
        if is_replaceable(path):
            _replace(os.path.realpath(path), content)
        else:
            descriptor = _descriptor_named(os.fspath(path))
            with open(path if descriptor is None else os.dup(descriptor), "wb") as device:
                device.writelines(encoded(content))
    except BrokenPipeError:
        raise
    except OSError as problem:
        raise file_error(path, f"cannot write the file: {problem.strerror}") from None


def is_replaceable(path: str | os.PathLike[str]) -> bool:
    """Whether it names a plain or a new file: not a device, nor a stream such as `/dev/stdout`."""
    is_plain = os.path.isfile(path) or not os.path.exists(path)
    return is_plain and _descriptor_named(os.fspath(path)) is None


def _descriptor_named(path: str) -> int | None:
    """Such a name leads on to the file behind a redirection, which is not ours to replace."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def keep_original(path: str) -> Diagnostic:
    """Copy a file to `PATH.orig`, or to a numbered name if that is taken. The note says where."""
    import shutil

    names = (f"{path}.orig{f'.{number}' if number else ''}" for number in count())
    try:
        descriptor, name = _create_first(names, stat.S_IMODE(os.stat(path).st_mode))
        with open(descriptor, "wb") as copy, _removed_on_failure(name), open(path, "rb") as file:
            shutil.copyfileobj(file, copy)
            copy.flush()
    except OSError as problem:
        raise file_error(path, f"cannot keep a copy of the file: {problem.strerror}") from None
    return note(f"the original of {path} is kept as {name}")


def _replace(path: str, content: Content) -> None:
    old = os.stat(path) if os.path.exists(path) else None
    folder = os.path.dirname(path)
    names = (os.path.join(folder, f".pdl-{os.getpid()}-{number}.tmp") for number in count())
    descriptor, temporary = _create_first(names, stat.S_IMODE(old.st_mode) if old else 0o666)
    with _removed_on_failure(temporary):
        with open(descriptor, "wb") as file:
            file.writelines(encoded(content))
        if old is not None:
            if hasattr(os, "chown"):
                with suppress(OSError):
                    os.chown(temporary, old.st_uid, old.st_gid)
            os.chmod(temporary, stat.S_IMODE(old.st_mode))
        if old is None or old.st_nlink == 1:
            os.replace(temporary, path)
            return
        linked = os.open(path, _WRITE)
    _copy_over(temporary, linked, path)


def _copy_over(temporary: str, descriptor: int, path: str) -> None:
    """Renaming would part a file from its hard links. If copying fails, the whole text stays."""
    import shutil

    try:
        with open(descriptor, "wb") as file, open(temporary, "rb") as source:
            shutil.copyfileobj(source, file)
            file.truncate()
    except (OSError, KeyboardInterrupt) as problem:
        reason = problem.strerror if isinstance(problem, OSError) else "interrupted"
        message = f"the file is half written ({reason}); its new content is in {temporary}"
        raise file_error(path, message) from None
    os.unlink(temporary)


def _create_first(names: Iterator[str], mode: int) -> tuple[int, str]:
    """Open the first of these that does not exist."""
    while True:
        name = next(names)
        with suppress(FileExistsError):
            return os.open(name, _WRITE | os.O_CREAT | os.O_EXCL, mode), name


@contextmanager
def _removed_on_failure(path: str) -> Iterator[None]:
    try:
        yield
    except BaseException:
        with suppress(OSError):
            os.unlink(path)
        raise
