"""The user's own MLIR, which converts to and from generic form what we cannot read ourselves."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from typing import NamedTuple

from interp.support import processes
from interp.support.diagnostics import Diagnostic, PdlError, error, note, shorten
from interp.text.binary_header import read_header

_BASE_SECONDS = 20
_BYTES_PER_SECOND = 200_000
_GENERIC = "--mlir-print-op-generic"
_WAYS_OUT = (
    "put the file in generic form (mlir-opt --mlir-print-op-generic), name a tool that knows the "
    "dialect with --opt-tool, or pass the dialect's table with --table (see 'pdl dialect')"
)


class ToolError(Exception):
    """An outside tool could not be run, failed, or gave no answer in time."""


class _RefusalError(ToolError):
    """It ran, and failed."""


class Tool(NamedTuple):
    """A command that takes `mlir-opt`'s flags, reads standard input and writes standard output."""

    name: str
    command: tuple[str, ...]
    timeout: float | None = None

    def convert(self, data: bytes, *flags: str) -> bytes:
        """Of text."""
        return self.run(data, "--allow-unregistered-dialect", *flags)

    def convert_binary(self, data: bytes, *flags: str) -> bytes:
        """Only if it knows each dialect that the file's producer knew."""
        needed = read_header(data).dialects
        try:
            listing = self.run(" ".join(needed).encode(), "--show-dialects")
        except _RefusalError:
            return self.run(data, *flags)  # without the flag, it refuses a dialect that it lacks
        known = re.findall(r"[\w.$]++", listing.decode(errors="replace"))
        if missing := [f"'{shorten(name)}'" for name in needed if name not in known]:
            raise ToolError(f"{self.name} does not know the dialect {', '.join(missing)}")
        return self.convert(data, *flags)

    def release(self) -> str | None:
        """What it calls itself in the binary files that it writes, if it can write any."""
        try:
            return read_header(self.convert(b"module {}", "--emit-bytecode")).release
        except (ToolError, ValueError):
            return None

    def run(self, data: bytes, *flags: str) -> bytes:
        seconds = self.timeout or _BASE_SECONDS + len(data) // _BYTES_PER_SECOND
        command = [*self.command, *flags]
        try:
            result = processes.run(command, seconds, data)
        except OSError as problem:
            raise ToolError(f"cannot run {self.name}: {problem.strerror}") from None
        except subprocess.TimeoutExpired:
            message = f"{self.name} gave no answer in {seconds:g} s (see --opt-timeout)"
            raise ToolError(message) from None
        reason = _reason(result.stderr)
        if result.returncode:
            raise _RefusalError(f"{self.name} failed with status {result.returncode}{reason}")
        if not result.stdout:
            raise ToolError(f"{self.name} gave no output{reason}")
        return result.stdout


def _reason(errors: bytes) -> str:
    """The end of a message."""
    complaint = complaint_in(errors)
    return complaint and f": {complaint}"


def complaint_in(errors: bytes) -> str:
    """A tool's first error, or else its last line."""
    lines = errors.decode(errors="replace").strip().splitlines()
    if not lines:
        return ""
    line = next((line for line in lines if "error" in line), lines[-1])
    return shorten(line, 400)


def find_tools(named: str | None, timeout: float | None = None) -> list[Tool]:
    """The tools to try, in order."""
    if named == "none":
        return []
    if named == "jaxlib":
        if not (found := find_jaxlib(timeout)):
            raise error("--opt-tool jaxlib needs JAX in the same Python: pip install jax")
        return found
    if named is not None:
        try:
            words = processes.command_words(named)
        except ValueError as problem:
            raise error(f"cannot read the command {named!r}: {problem}") from None
        return [Tool(named, tuple(words), timeout)] if words else []
    names = [*on_path("mlir-opt"), *on_path("iree-opt")]
    tools = [Tool(name, (path,), timeout) for name in names if (path := shutil.which(name))]
    return [*tools, *find_jaxlib(timeout)]


def find_jaxlib(timeout: float | None) -> list[Tool]:
    if find_spec("jaxlib") is None:
        return []
    script = os.path.join(os.path.dirname(__file__), "jaxlib_opt.py")
    return [Tool("jaxlib", (sys.executable, "-P", script), timeout)]


def on_path(stem: str) -> list[str]:
    """The plain name, then the newest of the versioned ones."""
    versions = set()
    for folder in os.get_exec_path():
        with suppress(OSError):
            matches = (
                re.fullmatch(rf"{stem}-([0-9]+)", name) for name in os.listdir(folder or ".")
            )
            versions |= {int(found[1]) for found in matches if found}
    return [stem, *[f"{stem}-{version}" for version in sorted(versions)[-1:]]]


def to_generic(
    data: bytes, flags: list[str], tools: list[Tool], unreadable: Diagnostic
) -> tuple[Tool, bytes]:
    """The first tool that can read a text, and what it makes of it. Else raises `unreadable`."""
    return _first_to_read(lambda tool: tool.convert(data, _GENERIC, *flags), tools, unreadable)


def binary_to_generic(
    data: bytes, flags: list[str], tools: list[Tool], unreadable: Diagnostic
) -> tuple[Tool, bytes]:
    """As `to_generic`. The tools of the release that wrote the file are tried first."""
    try:
        release = read_header(data).release
    except ValueError as problem:
        message = f"cannot read this file in MLIR's binary format: {problem}"
        raise error(message, unreadable.place) from None

    def in_order() -> Iterator[Tool]:
        others = []
        for tool in tools:
            if len(tools) == 1 or tool.release() == release:
                yield tool
            else:
                others.append(tool)
        yield from others

    return _first_to_read(
        lambda tool: tool.convert_binary(data, _GENERIC, *flags), in_order(), unreadable
    )


def _first_to_read(
    read: Callable[[Tool], bytes], tools: Iterable[Tool], unreadable: Diagnostic
) -> tuple[Tool, bytes]:
    notes = []
    for tool in tools:
        try:
            return tool, read(tool)
        except ToolError as problem:
            name = unreadable.place.file if unreadable.place else "<stdin>"
            notes.append(note(str(problem).replace("<stdin>:", f"{name}:")))
    raise PdlError(unreadable._replace(notes=(*notes, note(_WAYS_OUT))))


def to_binary(text: bytes, original: bytes, tools: Sequence[Tool]) -> bytes:
    """`text` in a binary form that the producer of `original` can read. Raises `ToolError`.

    Any tool of that release that reads the original may be the producer, so each must read the
    result.
    """
    header = read_header(original)
    peers = [tool for tool in tools if _may_have_written(tool, original)]
    failure = ToolError(
        f"it was written by {shorten(header.producer)}, which may not read what another release "
        "writes; name a tool of that release with --opt-tool"
    )
    for writer in peers:
        try:
            data = writer.convert(
                text, "--emit-bytecode", f"--emit-bytecode-version={header.version}"
            )
            for reader in peers:
                if reader is not writer:
                    reader.convert_binary(data, "--emit-bytecode")
        except ToolError as problem:
            failure = problem
        else:
            return data
    raise failure


def text_to_binary(generic: bytes, tools: Sequence[Tool]) -> bytes:
    """By the first tool that knows all the text's dialects, or else by the first that reads it."""
    failure = ToolError("this needs mlir-opt or jaxlib (pip install jax); see --opt-tool")
    for flags in ([], ["--allow-unregistered-dialect"]):
        for tool in tools:
            try:
                return tool.run(generic, "--emit-bytecode", *flags)
            except ToolError as problem:
                failure = problem
    raise failure


def _may_have_written(tool: Tool, data: bytes) -> bool:
    try:
        again = tool.convert_binary(data, "--emit-bytecode")
        return read_header(again).release == read_header(data).release
    except (ToolError, ValueError):
        return False
