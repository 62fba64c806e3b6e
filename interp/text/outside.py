"""The user's own MLIR, which converts to and from generic form what we cannot read ourselves."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from typing import NamedTuple

from interp.support import processes
from interp.support.diagnostics import Diagnostic, PdlError, error, note, shorten

_BASE_SECONDS = 20
_BYTES_PER_SECOND = 200_000
_WAYS_OUT = (
    "put the file in generic form (mlir-opt --mlir-print-op-generic), name a tool that knows the "
    "dialect with --opt-tool, or pass the dialect's table with --table (see 'pdl dialect')"
)


class ToolError(Exception):
    """An outside tool could not be run, failed, or gave no answer in time."""


class Tool(NamedTuple):
    """A command that takes `mlir-opt`'s flags, reads standard input and writes standard output."""

    name: str
    command: tuple[str, ...]
    timeout: float | None = None

    def convert(self, data: bytes, *flags: str) -> bytes:
        seconds = self.timeout or _BASE_SECONDS + len(data) // _BYTES_PER_SECOND
        command = [*self.command, "--allow-unregistered-dialect", *flags]
        try:
            result = processes.run(command, seconds, data)
        except OSError as problem:
            raise ToolError(f"cannot run {self.name}: {problem.strerror}") from None
        except subprocess.TimeoutExpired:
            message = f"{self.name} gave no answer in {seconds:g} s (see --opt-timeout)"
            raise ToolError(message) from None
        reason = _reason(result.stderr)
        if result.returncode:
            raise ToolError(f"{self.name} failed with status {result.returncode}{reason}")
        if not result.stdout:
            raise ToolError(f"{self.name} gave no output{reason}")
        return result.stdout


def _reason(errors: bytes) -> str:
    """The end of a message: the tool's first error, or else its last line."""
    lines = errors.decode(errors="replace").strip().splitlines()
    if not lines:
        return ""
    line = next((line for line in lines if "error" in line), lines[-1])
    return f": {shorten(line, 400)}"


def find_tools(named: str | None, timeout: float | None = None) -> list[Tool]:
    """The tools to try, in order."""
    if named == "none":
        return []
    if named is not None:
        try:
            words = processes.command_words(named)
        except ValueError as problem:
            raise error(f"cannot read the command {named!r}: {problem}") from None
        return [Tool(named, tuple(words), timeout)] if words else []
    names = [*_on_path("mlir-opt"), *_on_path("iree-opt")]
    tools = [Tool(name, (path,), timeout) for name in names if (path := shutil.which(name))]
    if find_spec("jaxlib") is not None:
        script = os.path.join(os.path.dirname(__file__), "jaxlib_opt.py")
        tools.append(Tool("jaxlib", (sys.executable, "-P", script), timeout))
    return tools


def _on_path(stem: str) -> list[str]:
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
    """The first tool that can read `data`, and what it makes of it. Else raises `unreadable`."""
    notes = []
    for tool in tools:
        try:
            return tool, tool.convert(data, "--mlir-print-op-generic", *flags)
        except ToolError as problem:
            name = unreadable.place.file if unreadable.place else "<stdin>"
            notes.append(note(str(problem).replace("<stdin>:", f"{name}:")))
    raise PdlError(unreadable._replace(notes=(*notes, note(_WAYS_OUT))))
